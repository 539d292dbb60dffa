#include "process/runtime.h"

#include "base/files.h"
#include "base/text.h"
#include "process/procfs.h"

static bool maps_file(const struct process *process, const char *prefix)
{
    vec_foreach (mapping, &process->mappings.list)
        if (mapping->object && starts_with(path_basename(mapping->object->path), prefix))
            return true;
    return false;
}

static bool was_started_with(pid_t task, const char *flag)
{
    static const char *const files[] = {"cmdline", "environ"};
    for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
        size_t size;
        AUTO_FREE char *text = read_proc_file(task, files[i], &size);
        if (text && memmem(text, size, flag, strlen(flag)))
            return true;
    }
    return false;
}

static void advise(struct jit *jit, const struct process *process, pid_t task)
{
    if (maps_file(process, "libjvm.so")) {
        jit->advice = "run `jcmd PID Compiler.perfmap` while profiling, or start java with "
                      "-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit";
        if (!was_started_with(task, "+PreserveFramePointer"))
            jit->warning = "start java with -XX:+PreserveFramePointer, or its stacks stop in "
                           "compiled code";
    } else if (maps_file(process, "node") || maps_file(process, "libnode")) {
        jit->advice = "start node with --perf-basic-prof --interpreted-frames-native-stack";
    } else if (maps_file(process, "libcoreclr.so")) {
        jit->advice = "start it with DOTNET_PerfMapEnabled=1";
    } else {
        jit->advice = "make its runtime write a perf map or a jitdump";
    }
}

struct object *runtime_object(struct process *process, pid_t task)
{
    if (process->generated)
        return process->generated;
    task = procfs_live_thread(process->pid, task);
    struct task_facts facts = {.inner_pid = process->pid};
    procfs_facts(task, &facts);
    struct jit *jit = jit_create(process->root, facts.inner_pid, facts.owner, facts.started);
    advise(jit, process, task);
    if (process->jitdump)
        jit_use_dump(jit, process->jitdump);
    process->generated = object_create(JIT_NAME);
    object_use_jit(process->generated, jit);
    return process->generated;
}
