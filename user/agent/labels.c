#include "agent/labels.h"

#include "base/files.h"
#include "base/text.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>

#define DROPPED UINT32_MAX

struct label_list {
    struct profile *profile;
    struct label *labels;
    size_t count;
};

/* The first value of a key stands. */
static void add(struct label_list *list, const char *key, const char *value)
{
    struct label label = {profile_string(list->profile, key), profile_string(list->profile, value)};
    for (size_t i = 0; i < list->count; i++)
        if (list->labels[i].key == label.key)
            return;
    if (label.text && list->count < LABELS_PER_SAMPLE_LIMIT)
        list->labels[list->count++] = label;
}

/* A process that has ended was most likely where its nearest living ancestor is. */
static const char *cgroup_of(struct process *process)
{
    if (!process->cgroup)
        process->cgroup = read_proc_file(process->pid, "cgroup", NULL);
    for (size_t i = 0;
         !process->cgroup && i < ARRAY_SIZE(process->ancestors) && process->ancestors[i]; i++)
        process->cgroup = read_proc_file(process->ancestors[i], "cgroup", NULL);
    return process->cgroup ? process->cgroup : "";
}

size_t label_process(void *context, struct profile *profile, struct process *process,
                     struct label *labels)
{
    (void)context;
    struct label_list list = {profile, labels};
    struct cgroup_identity identity = cgroup_identity_of(cgroup_of(process));
    add(&list, "executable", process->program ? process->program->path : NULL);
    add(&list, "systemd_unit", identity.unit);
    add(&list, "container_id", identity.container_id);
    add(&list, "pod_uid", identity.pod_uid);
    /* A runtime moves a container's first process into its cgroup after it has started. */
    if (!identity.container_id[0]) {
        free(process->cgroup);
        process->cgroup = NULL;
    }
    return list.count;
}

static bool matches_any(const text_list *patterns, const char *name)
{
    vec_foreach (pattern, patterns)
        if (name && fnmatch(*pattern, name, 0) == 0)
            return true;
    return false;
}

/* A pod whose name is not known cannot be shown to be outside those that are left out. */
static bool is_wanted(const struct agent_options *options, const struct pod *pod, bool is_in_pod)
{
    const char *namespace = pod ? pod->namespace : NULL, *name = pod ? pod->name : NULL;
    if (is_in_pod && !pod && (options->skipped_namespaces.count || options->skipped_pods.count))
        return false;
    return (!options->namespaces.count || matches_any(&options->namespaces, namespace)) &&
           (!options->pods.count || matches_any(&options->pods, name)) &&
           !matches_any(&options->skipped_namespaces, namespace) &&
           !matches_any(&options->skipped_pods, name);
}

static const char *text_of(const struct profile *profile, uint32_t labels, const char *key)
{
    const struct label *label = profile_find_label(profile, labels, key);
    return label ? profile_text(profile, label->text) : "";
}

static uint32_t complete(const struct labelling *labelling, struct profile *profile, uint32_t id)
{
    const struct agent_options *options = labelling->options;
    struct cgroup_identity identity;
    snprintf(identity.pod_uid, sizeof(identity.pod_uid), "%s", text_of(profile, id, "pod_uid"));
    snprintf(identity.container_id, sizeof(identity.container_id), "%s",
             text_of(profile, id, "container_id"));
    const struct pod *pod = pods_find(labelling->pods, &identity);
    if (!is_wanted(options, pod, identity.pod_uid[0]))
        return DROPPED;

    struct label labels[LABELS_PER_SAMPLE_LIMIT];
    struct label_set set = profile->label_sets.items[id];
    memcpy(labels, &profile->labels.items[set.first], set.count * sizeof(*labels));
    struct label_list list = {profile, labels, set.count};
    vec_foreach (added, &options->added.labels)
        add(&list, added->key, added->value);
    add(&list, "node", options->node);
    add(&list, "namespace", pod ? pod->namespace : NULL);
    add(&list, "pod", pod ? pod->name : NULL);
    add(&list, "container", pod_container_name(pod, identity.container_id));
    identity.container_id[12] = '\0'; /* as Docker shows it */
    add(&list, "container", identity.pod_uid[0] ? NULL : identity.container_id);
    vec_foreach (key, &options->pod_labels) {
        AUTO_FREE char *name = xstrdup(*key);
        for (char *letter = name; *letter; letter++)
            *letter = isalnum((unsigned char)*letter) ? *letter : '_';
        add(&list, name, pod ? json_string_value(json_object_get(pod->labels, *key)) : NULL);
    }
    return profile_labels(profile, labels, list.count);
}

uint64_t labels_complete(const struct labelling *labelling, struct profile *profile)
{
    AUTO_FREE uint32_t *completed = xcalloc(profile->label_sets.count, sizeof(*completed));
    uint64_t dropped = 0;
    for (size_t id = 1; id < profile->samples.count; id++) {
        uint32_t *labels = &profile->samples.items[id].labels;
        if (!completed[*labels])
            completed[*labels] = complete(labelling, profile, *labels);
        if (completed[*labels] == DROPPED) {
            dropped += (uint64_t)profile_values(profile, id)[0];
            memset(profile_values(profile, id), 0, profile->type_count * sizeof(int64_t));
        }
        *labels = completed[*labels] == DROPPED ? 0 : completed[*labels];
    }
    return dropped;
}
