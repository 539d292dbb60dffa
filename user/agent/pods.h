/* This node's pods: from the Kubernetes API, or else from the kubelet's log folder. */
#pragma once

#include "agent/cgroup_path.h"
#include "base/hash.h"

#include <jansson.h>

struct pod {
    char *name, *namespace;
    json_t *labels;     /* NULL unless the API has told of it */
    json_t *containers; /* names by id */
    uint64_t gone_at;   /* or 0 */
};

struct pods {
    struct map by_uid;
};

void pods_free(struct pods *pods);
/* Takes in a Pod object of the API. */
void pods_update(struct pods *pods, const json_t *object, bool is_deleted);
/* Marks all as gone, before a fresh list brings back those that are not. */
void pods_doubt(struct pods *pods);
/* Forgets those that went long enough ago that no sample can be theirs. */
void pods_sweep(struct pods *pods);

/* NULL if it is not known. */
const struct pod *pods_find(struct pods *pods, const struct cgroup_identity *identity);
const char *pod_container_name(const struct pod *pod, const char *id);
