#include "agent/cgroup_path.h"

#include "base/alloc.h"
#include "base/text.h"

#include <stdio.h>

#define HEX "0123456789abcdef"

/* ID, docker-ID.scope, cri-containerd-ID.scope, crio-ID.scope or NAME.slice:cri-containerd:ID */
static bool take_container(const char *part, struct cgroup_identity *identity)
{
    size_t length = strlen(part) - (ends_with(part, ".scope") ? strlen(".scope") : 0);
    if (length < CONTAINER_ID_DIGITS || strstr(part, "conmon"))
        return false;
    const char *id = part + length - CONTAINER_ID_DIGITS;
    if (strspn(id, HEX) != CONTAINER_ID_DIGITS || (id > part && !strchr("-:", id[-1])))
        return false;
    memcpy(identity->container_id, id, CONTAINER_ID_DIGITS);
    return true;
}

/* podUID, or kubepods-burstable-podUID.slice with _ for -. A static pod's has no dashes. */
static void take_pod(const char *part, struct cgroup_identity *identity)
{
    for (const char *at = part; (at = strstr(at, "pod")); at++) {
        size_t length = strspn(at + 3, HEX "-_");
        if ((at > part && at[-1] != '-') || (length != POD_UID_LIMIT && length != 32))
            continue;
        snprintf(identity->pod_uid, sizeof(identity->pod_uid), "%.*s", (int)length, at + 3);
        for (char *dash = identity->pod_uid; (dash = strchr(dash, '_'));)
            *dash = '-';
    }
}

/*
 * From a private cgroup namespace other pods read as /../../podUID/ID, so each part is judged
 * alone. Later parts win: a node may itself be a container.
 */
struct cgroup_identity cgroup_identity_of(const char *text)
{
    struct cgroup_identity identity = {0};
    AUTO_FREE char *copy = xstrdup(text);
    for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
        struct cgroup_identity found = {0};
        for (char *part; (part = strsep(&line, "/"));) {
            take_pod(part, &found);
            if (take_container(part, &found))
                found.unit[0] = '\0';
            else if (ends_with(part, ".service") || ends_with(part, ".scope"))
                snprintf(found.unit, sizeof(found.unit), "%s", part);
        }
        /* Under v1 not every hierarchy tells everything. */
        if (found.pod_uid[0] || (!identity.pod_uid[0] && found.container_id[0]) ||
            (!identity.pod_uid[0] && !identity.container_id[0] && found.unit[0]))
            identity = found;
    }
    return identity;
}
