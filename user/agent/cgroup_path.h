/* What a process's cgroups tell about it. */
#pragma once

#define CONTAINER_ID_DIGITS 64
#define POD_UID_LIMIT 36

/* A field is empty where the path does not tell. */
struct cgroup_identity {
    char container_id[CONTAINER_ID_DIGITS + 1];
    char pod_uid[POD_UID_LIMIT + 1];
    char unit[256];
};

/* `text` is that of /proc/PID/cgroup. Knows containerd, CRI-O, Docker and Podman, under both
 * drivers. */
struct cgroup_identity cgroup_identity_of(const char *text);
