/* Each address space as it was at the time of the sample in hand. */
#pragma once

#include "capture/sideband.h"
#include "object/site.h"
#include "process/mappings.h"

struct process {
    uint64_t serial; /* unlike the PID, never used again; new with each exec */
    pid_t pid;
    pid_t ancestors[4]; /* the parent first, as far as their forks were seen */
    struct mappings mappings;
    bool is_known;        /* the mappings are all there */
    uint64_t start_stack; /* of the address space that they belong to; 0 until a sample tells */
    uint64_t scanned_at;
    struct object *program;
    struct root *root;
    bool has_own_root; /* rather than its parent's */
    struct object *generated;
    char *jitdump;
    bool main_thread_ended, was_seen_gone;
    char *cgroup; /* the text of /proc/PID/cgroup, once asked for */
};

struct processes {
    struct map by_pid, objects;
    struct object *vdsos[2]; /* native and 32-bit */
    uint64_t serials, swept_at, sweeps;
};

void processes_free(struct processes *processes);
void processes_apply(struct processes *processes, const struct change *change);
/* Reads a live process's mappings from /proc and opens their files. */
struct process *processes_attach(struct processes *processes, pid_t pid);
/* Opens the files of a process that has just started a program. */
void processes_note_exec(struct processes *processes, pid_t pid);
/* Forgets those that have ended. Call it after each drain. */
void processes_sweep(struct processes *processes);
/* Drops what is cached about large programs, once it is too much. For between two samples. */
void processes_trim(struct processes *processes);
struct process *processes_get(struct processes *processes, pid_t pid);

/* A process, seen through one of its sampled threads. */
struct process_view {
    struct processes *processes;
    struct process *process;
    pid_t task;
    uint64_t start_stack;
    bool has_found_site;
};

struct process_view processes_view(struct processes *processes, pid_t pid, pid_t task,
                                   uint64_t start_stack);
/* The unwinder's look-up. `view` is a struct process_view. */
struct site *process_find_site(void *view, const struct arch *arch, uint64_t pc, enum pc_kind kind);
