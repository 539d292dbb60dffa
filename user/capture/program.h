/* The embedded BPF object: loading it, and its maps. */
#pragma once

#include "capture/options.h"
#include "capture/ring.h"

#include <sys/types.h>

#define PROGRAM_LINKS 8

struct program {
    struct bpf_object *object;
    struct bpf_link *links[PROGRAM_LINKS], *switch_link;
    size_t link_count;
    int sample_fd, ring_fd, counters_fd, name_fd;
    int namer_fd; /* negative where the kernel lacks bpf_snprintf() */
    int cpu_count;
    uint64_t *targets;
    struct shortcut_set *shortcuts;
    struct ring ring;
};

/* Also attaches the programs that follow processes. Unload after a failure too. */
bool program_load(struct program *program, const struct capture_options *options,
                  struct error *error);
void program_unload(struct program *program);

void program_follow_waits(struct program *program, bool is_on);
bool program_is_waiting(const struct program *program, uint64_t key, uint64_t began_at);
void program_add_target(struct program *program, pid_t pid);
bool program_is_target(const struct program *program, pid_t pid);
uint64_t program_counter(const struct program *program, enum counter counter);
/* Writes "name+0x10/0x80 [module]", or the bare address. */
bool program_name_address(const struct program *program, uint64_t address,
                          char name[KERNEL_NAME_BYTES]);
