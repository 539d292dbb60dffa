#include "process/sleepers.h"

#include "base/clock.h"
#include "base/files.h"
#include "process/procfs.h"

#include <dirent.h>
#include <fcntl.h>

/* How often it has left a CPU, or 0 if it is not blocked. */
static uint64_t switches_of(pid_t thread)
{
    AUTO_FREE char *status = read_proc_file(thread, "status", NULL);
    const char *state = status_field(status, "State");
    const char *voluntary = status_field(status, "voluntary_ctxt_switches");
    const char *forced = status_field(status, "nonvoluntary_ctxt_switches");
    if (!state || !voluntary || !forced || !strchr("SDTt", *state))
        return 0;
    return strtoull(voluntary, NULL, 10) + strtoull(forced, NULL, 10);
}

void sleepers_find(sleeper_list *sleepers, pid_t pid)
{
    AUTO_FREE char *path = xasprintf("/proc/%d/task", pid);
    DIR *threads = opendir(path);
    for (struct dirent *entry; threads && (entry = readdir(threads));) {
        struct sleeper sleeper = {pid, (pid_t)strtol(entry->d_name, NULL, 10)};
        sleeper.switches = sleeper.thread ? switches_of(sleeper.thread) : 0;
        if (sleeper.switches)
            vec_push(sleepers, sleeper);
    }
    if (threads)
        closedir(threads);
}

static void read_name(pid_t task, char name[RECORD_NAME_BYTES])
{
    size_t size = 0;
    AUTO_FREE char *text = read_proc_file(task, "comm", &size);
    if (text && size)
        memcpy(name, text, size < RECORD_NAME_BYTES ? size - 1 : RECORD_NAME_BYTES - 1);
}

/* /proc/TID/syscall ends with the two registers that can be had without stopping the thread. */
static bool read_registers(pid_t thread, struct sample_record *record)
{
    AUTO_FREE char *call = read_proc_file(thread, "syscall", NULL);
    char *pc = call ? strrchr(call, ' ') : NULL;
    const char *sp = pc ? memrchr(call, ' ', (size_t)(pc - call)) : NULL;
    if (!sp)
        return false;
    record->pc = strtoull(pc, NULL, 16);
    record->registers[arch_host()->sp] = strtoull(sp, NULL, 16);
    return record->pc;
}

struct sample_record *sleeper_sample(const struct sleeper *sleeper, size_t stack_size)
{
    struct task_facts facts;
    if (switches_of(sleeper->thread) != sleeper->switches || !procfs_facts(sleeper->thread, &facts))
        return NULL;
    struct sample_record *record =
        xcalloc(1, sizeof(*record) + sizeof(struct stack_span) + stack_size);
    *record = (struct sample_record){{monotonic_ns(), RECORD_SAMPLE, (uint32_t)sleeper->pid},
                                     (uint32_t)sleeper->thread,
                                     SAMPLE_USER | SAMPLE_ONLY_SP,
                                     .start_stack = facts.start_stack};
    read_name(sleeper->pid, record->process_name);
    read_name(sleeper->thread, record->thread_name);
    AUTO_FREE char *path = xasprintf("/proc/%d/mem", sleeper->thread);
    AUTO_CLOSE int memory = open(path, O_RDONLY | O_CLOEXEC);
    struct stack_span *span = (void *)(record + 1);
    ssize_t size = -1;
    if (memory >= 0 && read_registers(sleeper->thread, record)) {
        span->address = record->registers[arch_host()->sp] + (uint64_t)arch_host()->stack_bias;
        size = pread(memory, span + 1, stack_size, (off_t)span->address);
    }
    if (size <= 0 || switches_of(sleeper->thread) != sleeper->switches) {
        free(record);
        return NULL;
    }
    span->size = (uint64_t)size;
    record->span_bytes = (uint32_t)(sizeof(*span) + span->size);
    return record;
}
