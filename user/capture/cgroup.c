#include "capture/cgroup.h"

#include "base/alloc.h"
#include "base/files.h"

#include <linux/magic.h>
#include <mntent.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>

/* Lines of /proc/self/cgroup read "ID:CONTROLLER,...:PATH"; a mount has those as its options. */
static uint32_t hierarchy_of_mount(const struct mntent *mount)
{
    AUTO_FREE char *text = read_text_file("/proc/self/cgroup", NULL);
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        const char *id = strsep(&line, ":"), *controller = strsep(&line, ",:");
        if (controller && *controller && hasmntopt(mount, controller))
            return (uint32_t)strtoul(id, NULL, 10);
    }
    return 0;
}

static uint32_t hierarchy_of_device(dev_t device)
{
    FILE *mounts = setmntent("/proc/self/mounts", "re");
    uint32_t hierarchy = 0;
    struct stat status;
    for (struct mntent *mount; mounts && !hierarchy && (mount = getmntent(mounts));)
        if (strcmp(mount->mnt_type, "cgroup") == 0 && stat(mount->mnt_dir, &status) == 0 &&
            status.st_dev == device)
            hierarchy = hierarchy_of_mount(mount);
    if (mounts)
        endmntent(mounts);
    return hierarchy;
}

bool cgroup_identify(const char *path, struct cgroup_id *cgroup, struct error *error)
{
    static const char *const prefixes[] = {"", "/sys/fs/cgroup/", "/sys/fs/cgroup/unified/"};
    for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
        AUTO_FREE char *folder = xasprintf("%s%s", prefixes[i], path);
        struct statfs system;
        struct stat status;
        if (statfs(folder, &system) != 0 || stat(folder, &status) != 0 || !S_ISDIR(status.st_mode))
            continue;
        bool is_v1 = system.f_type == CGROUP_SUPER_MAGIC;
        *cgroup = (struct cgroup_id){is_v1 ? hierarchy_of_device(status.st_dev) : 0, status.st_ino};
        if (system.f_type == CGROUP2_SUPER_MAGIC || cgroup->hierarchy)
            return true;
    }
    return fail(error, "%s is not a cgroup; give a folder below /sys/fs/cgroup", path);
}
