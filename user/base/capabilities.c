#include "base/capabilities.h"

#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool transfer(long call, struct __user_cap_data_struct sets[2])
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    return syscall(call, &header, sets) == 0;
}

bool has_capability(unsigned number)
{
    struct __user_cap_data_struct sets[2] = {0};
    return transfer(SYS_capget, sets) && sets[number / 32].effective >> number % 32 & 1;
}

bool keep_only_capabilities(uint64_t kept)
{
    struct __user_cap_data_struct sets[2] = {0};
    if (!transfer(SYS_capget, sets))
        return false;
    for (int i = 0; i < 2; i++) {
        sets[i].permitted &= (uint32_t)(kept >> 32 * i);
        sets[i].effective = sets[i].permitted;
        sets[i].inheritable = 0;
    }
    /* Without this, root regains them all at its next exec. */
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && transfer(SYS_capset, sets);
}
