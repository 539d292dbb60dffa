#include "agent/pods.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/text.h"

#include <glob.h>

#define POD_LIMIT 8192
#define CONTAINERS_PER_POD_LIMIT 256
#define KEPT_AFTER_DELETION (600 * NS_PER_SECOND)

static void destroy(struct pod *pod)
{
    free(pod->name);
    free(pod->namespace);
    json_decref(pod->labels);
    json_decref(pod->containers);
    free(pod);
}

void pods_free(struct pods *pods)
{
    size_t cursor = 0;
    for (struct pod *pod; (pod = map_next(&pods->by_uid, &cursor));)
        destroy(pod);
    map_free(&pods->by_uid);
}

static struct pod *pod_of(struct pods *pods, const char *uid, const char *namespace,
                          const char *name)
{
    if (!uid || !namespace || !name)
        return NULL;
    struct pod *pod = map_get(&pods->by_uid, hash_bytes(uid, strlen(uid)));
    if (pod || pods->by_uid.count >= POD_LIMIT)
        return pod;
    pod = xcalloc(1, sizeof(*pod));
    *pod = (struct pod){xstrdup(name), xstrdup(namespace), NULL, json_object(), monotonic_ns()};
    map_put(&pods->by_uid, hash_bytes(uid, strlen(uid)), pod);
    return pod;
}

static void add_container(struct pod *pod, const char *id, const char *name)
{
    if (json_object_size(pod->containers) >= CONTAINERS_PER_POD_LIMIT)
        json_object_clear(pod->containers);
    if (id && name)
        json_object_set_new(pod->containers, path_basename(id), json_string(name));
}

static const char *text_in(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

void pods_update(struct pods *pods, const json_t *object, bool is_deleted)
{
    const json_t *metadata = json_object_get(object, "metadata");
    /* A static pod's cgroup bears the hash of its file, not its mirror's uid. */
    const char *uid =
        text_in(json_object_get(metadata, "annotations"), "kubernetes.io/config.mirror");
    struct pod *pod = pod_of(pods, uid ? uid : text_in(metadata, "uid"),
                             text_in(metadata, "namespace"), text_in(metadata, "name"));
    if (!pod)
        return;
    pod->gone_at = is_deleted ? monotonic_ns() : 0;
    json_decref(pod->labels);
    pod->labels = json_incref(json_object_get(metadata, "labels"));
    static const char *const lists[] = {"containerStatuses", "initContainerStatuses",
                                        "ephemeralContainerStatuses"};
    for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
        const json_t *statuses = json_object_get(json_object_get(object, "status"), lists[i]),
                     *status;
        for (size_t position = 0; (status = json_array_get(statuses, position)); position++)
            add_container(pod, text_in(status, "containerID"), text_in(status, "name"));
    }
}

void pods_doubt(struct pods *pods)
{
    size_t cursor = 0;
    for (struct pod *pod; (pod = map_next(&pods->by_uid, &cursor));)
        pod->gone_at = pod->gone_at ? pod->gone_at : monotonic_ns();
}

void pods_sweep(struct pods *pods)
{
    struct map kept = {0};
    for (size_t i = 0; pods->by_uid.slots && i <= pods->by_uid.mask; i++) {
        struct pod *pod = pods->by_uid.slots[i].value;
        if (pod && pod->gone_at && monotonic_ns() - pod->gone_at > KEPT_AFTER_DELETION)
            destroy(pod);
        else if (pod)
            map_put(&kept, pods->by_uid.slots[i].key, pod);
    }
    map_free(&pods->by_uid);
    pods->by_uid = kept;
}

/* The kubelet links /var/log/containers/POD_NAMESPACE_CONTAINER-ID.log to each container's log. */
static void read_log_folder(struct pods *pods, const struct cgroup_identity *identity)
{
    AUTO_FREE char *pattern = xasprintf("/var/log/containers/*_*_*-%s.log", identity->container_id);
    glob_t found = {0};
    if (glob(pattern, 0, NULL, &found) == 0) {
        char *rest = strrchr(found.gl_pathv[0], '/') + 1;
        const char *name = strsep(&rest, "_"), *namespace = strsep(&rest, "_");
        *strrchr(rest, '-') = '\0';
        struct pod *pod = pod_of(pods, identity->pod_uid, namespace, name);
        if (pod)
            add_container(pod, identity->container_id, rest);
    }
    globfree(&found);
}

const char *pod_container_name(const struct pod *pod, const char *id)
{
    return pod ? text_in(pod->containers, id) : NULL;
}

const struct pod *pods_find(struct pods *pods, const struct cgroup_identity *identity)
{
    uint64_t key = hash_bytes(identity->pod_uid, strlen(identity->pod_uid));
    if (identity->pod_uid[0] && identity->container_id[0] &&
        !pod_container_name(map_get(&pods->by_uid, key), identity->container_id))
        read_log_folder(pods, identity);
    return map_get(&pods->by_uid, key);
}
