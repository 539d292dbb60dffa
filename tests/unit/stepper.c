/*
 * stepper OUTPUT little|big PROGRAM: stands in for branch hardware on x86-64. It single-steps the
 * program from its SIGTRAP on, and feeds the taken branches to the product as records of that byte
 * order.
 */
#include "capture/branch.h"
#include "output/pprof_write.h"
#include "profile/branches.h"
#include "symbolize/symbolize.h"

#include <signal.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>

#define DEPTH 32
#define INTERRUPT_EVERY 101
#define KERNEL_ADDRESS 0xffffffff81000000

struct hardware {
    struct builder builder;
    struct process_view view;
    bool big_endian;
    uint64_t entries[DEPTH][3];
    size_t count;
};

static void note(struct hardware *hardware, uint64_t from, uint64_t to, uint64_t type,
                 uint64_t is_mispredicted)
{
    uint64_t *entry = hardware->entries[DEPTH - ++hardware->count];
    uint64_t words[] = {from, to,
                        hardware->big_endian ? is_mispredicted << 63 | type << 40
                                             : is_mispredicted | type << 20};
    for (int i = 0; i < 3; i++)
        entry[i] = hardware->big_endian ? htobe64(words[i]) : words[i];
    if (hardware->count < DEPTH)
        return;
    hardware->count = 0;
    struct bytes entries = {(uint8_t *)hardware->entries, sizeof(hardware->entries),
                            hardware->big_endian};
    branches_count(&hardware->builder, &hardware->view, entries, PERF_SAMPLE_BRANCH_ANY);
}

static uint64_t pc_of(pid_t child)
{
    return (uint64_t)ptrace(PTRACE_PEEKUSER, child, offsetof(struct user_regs_struct, rip), 0);
}

static void follow(struct hardware *hardware, pid_t child)
{
    static const uint8_t types[] = {[FLOW_BRANCH] = PERF_BR_COND,
                                    [FLOW_JUMP] = PERF_BR_UNCOND,
                                    [FLOW_CALL] = PERF_BR_CALL,
                                    [FLOW_RETURN] = PERF_BR_RET,
                                    [FLOW_UNKNOWN] = PERF_BR_IND};
    int status;
    for (uint64_t step = 1, pc = pc_of(child);; step++) {
        long code[] = {ptrace(PTRACE_PEEKTEXT, child, pc, 0),
                       ptrace(PTRACE_PEEKTEXT, child, pc + 8, 0)};
        struct instruction instruction = {0};
        arch_x86_64.decode((struct bytes){(uint8_t *)code, sizeof(code)}, 0, &instruction);
        ptrace(PTRACE_SINGLESTEP, child, 0, 0);
        if (waitpid(child, &status, 0) < 0 || !WIFSTOPPED(status))
            return;
        uint64_t next = pc_of(child);
        if (instruction.flow != FLOW_NEXT && next != pc + instruction.size)
            note(hardware, pc, next, types[instruction.flow],
                 instruction.flow == FLOW_BRANCH && step % 4 == 0);
        /* Recorded for user mode alone, an interrupt's way back can follow any instruction. */
        if (step % INTERRUPT_EVERY == 0) {
            note(hardware, next, KERNEL_ADDRESS, PERF_BR_IRQ, 0);
            note(hardware, KERNEL_ADDRESS + 64, next, PERF_BR_ERET, 0);
        }
        pc = next;
    }
}

int main(int argc, char **argv)
{
    pid_t child = argc == 4 ? fork() : -1;
    if (child == 0 && ptrace(PTRACE_TRACEME, 0, 0, 0) == 0)
        execv(argv[3], argv + 3);
    FILE *output = child > 0 ? fopen(argv[1], "w") : NULL;
    if (!output)
        return 1;
    waitpid(child, NULL, 0);
    ptrace(PTRACE_CONT, child, 0, 0);
    waitpid(child, NULL, 0);

    struct processes processes = {0};
    AUTO_PROFILE struct profile *profile = profile_create();
    struct hardware hardware = {
        .view = {&processes, processes_attach(&processes, child), child, .has_found_site = true},
        .big_endian = strcmp(argv[2], "big") == 0};
    profile_add_type(profile, "samples", "count");
    profile_add_type(profile, "cycles", "count");
    branches_add_types(profile);
    builder_start(&hardware.builder, profile, true);
    profile->main_mapping = builder_mapping(&hardware.builder, hardware.view.process->program);
    follow(&hardware, child);
    symbolize(profile, &(struct symbolizer){SYMBOLS_LINES});
    pprof_write(profile, output);
    builder_free(&hardware.builder);
    processes_free(&processes);
    return fclose(output);
}
