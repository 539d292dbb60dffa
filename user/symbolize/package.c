#include "symbolize/package.h"

#include "base/alloc.h"
#include "base/files.h"
#include "base/text.h"

#include <glob.h>

#define DPKG_LISTS "/var/lib/dpkg/info/"

/* Packages may list a file under /usr by its older path outside it. */
static bool lists(const char *list_path, const char *path)
{
    AUTO_FREE char *list = read_text_file(list_path, NULL);
    AUTO_FREE char *tail =
        xasprintf("%s\n", path + (starts_with(path, "/usr/") ? strlen("/usr") : 0));
    return list && strstr(list, tail);
}

static char *find_owner(const char *pattern, const char *path)
{
    glob_t found = {0};
    char *owner = NULL;
    glob(pattern, GLOB_NOSORT, NULL, &found);
    for (size_t i = 0; !owner && i < found.gl_pathc; i++) {
        const char *name = path_basename(found.gl_pathv[i]);
        if (lists(found.gl_pathv[i], path))
            owner = xstrndup(name, strchr(name, ':') ? strcspn(name, ":")
                                                     : strlen(name) - strlen(".list"));
    }
    globfree(&found);
    return owner;
}

char *package_advice(const char *path)
{
    bool is_packaged = (starts_with(path, "/usr/") && !starts_with(path, "/usr/local/")) ||
                       starts_with(path, "/lib") || starts_with(path, "/bin/") ||
                       starts_with(path, "/sbin/");
    if (!is_packaged)
        return xstrdup("keep its symbols, or put its debug file in /usr/lib/debug/.build-id");
    /* Reading every list is slow, and most packages begin like their files. */
    AUTO_FREE char *likely = xasprintf(DPKG_LISTS "%.4s*.list", path_basename(path));
    AUTO_FREE char *owner = find_owner(likely, path);
    if (!owner)
        owner = find_owner(DPKG_LISTS "*.list", path);
    if (!owner)
        return xstrdup("install its package's debug symbols, or set DEBUGINFOD_URLS");
    return xasprintf("install %s-%s, or set DEBUGINFOD_URLS", owner,
                     strcmp(owner, "libc6") == 0 ? "dbg" : "dbgsym");
}
