/* Decides whether a task is a target, from kernel data alone. */
#pragma once

#include "bpf/maps.bpf.h"

#define PID_NAMESPACE_DEPTH 33
#define CGROUP_HIERARCHIES 24
#define CGROUP_DEPTH 32

/*
 * A task's id in bpfprof's PID namespace, or 0 if that cannot see it.
 * bpf_get_ns_current_pid_tgid() would refuse the tasks of nested namespaces.
 */
__noinline int visible_id(__u64 task_address)
{
    struct task_struct *task = (void *)task_address;
    struct pid *pid = BPF_CORE_READ(task, thread_pid);
    __u32 deepest = BPF_CORE_READ(pid, level);
    for (__u32 level = 0; pid && level < PID_NAMESPACE_DEPTH && level <= deepest; level++) {
        struct upid *upid = (void *)&pid->numbers[0] + level * bpf_core_type_size(struct upid);
        if (BPF_CORE_READ(upid, ns, ns.inum) == settings.pid_namespace)
            return BPF_CORE_READ(upid, nr);
    }
    return 0;
}

static __always_inline __u32 visible_pid(struct task_struct *task)
{
    return visible_id((__u64)BPF_CORE_READ(task, group_leader));
}

static __always_inline __u64 *target_word(__u32 pid)
{
    __u32 index = pid / 64;
    return bpf_map_lookup_elem(&targets, &index);
}

static __always_inline bool is_marked(__u32 pid)
{
    __u64 *word = target_word(pid);
    return word && *word >> pid % 64 & 1;
}

/* Linux 5.10 has no atomic OR. Adding will do: only the fork of a PID changes its bit. */
static __always_inline void set_mark(__u32 pid, bool marked)
{
    __u64 *word = target_word(pid), bit = 1ULL << pid % 64;
    if (word && !!(*word & bit) != marked)
        __sync_fetch_and_add(word, marked ? bit : -bit);
}

__noinline int is_within_target_cgroup(__u64 cgroup_address)
{
    struct cgroup *cgroup = (void *)cgroup_address;
    if (settings.target_kind != TARGET_CGROUP)
        return false;
    for (int depth = 0; depth < CGROUP_DEPTH && cgroup; depth++) {
        if (BPF_CORE_READ(cgroup, kn, id) == settings.cgroup_id)
            return true;
        struct cgroup_subsys_state *parent = BPF_CORE_READ(cgroup, self.parent);
        cgroup = parent ? BPF_CORE_READ(parent, cgroup) : NULL;
    }
    return false;
}

/* The list of links covers v2, each v1 controller, and named hierarchies, which have none. */
__noinline int is_in_target_cgroup(__u64 task_address)
{
    struct task_struct *task = (void *)task_address;
    /* A global function is verified even if nothing calls it, and the kernel may lack cgroups. */
    if (settings.target_kind != TARGET_CGROUP)
        return false;
    struct css_set *set = BPF_CORE_READ(task, cgroups);
    struct list_head *head = &set->cgrp_links, *node = head;
    for (int i = 0; i < CGROUP_HIERARCHIES; i++) {
        node = BPF_CORE_READ(node, next);
        if (!node || node == head)
            break;
        struct cgrp_cset_link *link =
            (void *)node - bpf_core_field_offset(struct cgrp_cset_link, cgrp_link);
        struct cgroup *cgroup = BPF_CORE_READ(link, cgrp);
        if ((__u32)BPF_CORE_READ(cgroup, root, hierarchy_id) == settings.cgroup_hierarchy)
            return is_within_target_cgroup((__u64)cgroup);
    }
    return false;
}

/* The task's PID if it is a target, else 0. The idle task's PID is 0. */
static __always_inline __u32 target_pid(struct task_struct *task)
{
    __u32 pid = visible_pid(task);
    if (!pid || settings.target_kind == TARGET_ALL)
        return pid;
    if (settings.target_kind == TARGET_CGROUP)
        return is_in_target_cgroup((__u64)task) ? pid : 0;
    return is_marked(pid) ? pid : 0;
}
