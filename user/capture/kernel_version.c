#include "capture/kernel_version.h"

#include <stdlib.h>
#include <string.h>

static struct kernel_version parse_dotted(const char *text)
{
    unsigned parts[3] = {0};
    for (int i = 0; i < 3; i++) {
        char *end;
        parts[i] = (unsigned)strtoul(text, &end, 10);
        if (*end != '.')
            break;
        text = end + 1;
    }
    return (struct kernel_version){parts[0], parts[1], parts[2]};
}

struct kernel_version kernel_version_parse(const char *release, const char *version)
{
    struct kernel_version stated = parse_dotted(release);
    const char *debian = strstr(version, "Debian ");
    struct kernel_version real = debian ? parse_dotted(debian + strlen("Debian ")) : stated;
    return real.major == stated.major && real.minor == stated.minor ? real : stated;
}

bool kernel_is_at_least(struct kernel_version version, unsigned major, unsigned minor)
{
    return version.major != major ? version.major > major : version.minor >= minor;
}

bool kernel_can_freeze(struct kernel_version version)
{
    if (!kernel_is_at_least(version, 5, 19) || kernel_is_at_least(version, 6, 4))
        return false;
    return !(version.minor == 1 && version.patch >= 36) &&
           !(version.minor == 3 && version.patch >= 10);
}
