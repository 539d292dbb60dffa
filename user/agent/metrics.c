#include "agent/metrics.h"

#include "base/text.h"
#include "base/usage.h"

struct writer {
    struct evbuffer *output;
    const char *name;
};

static void begin(struct writer *writer, const char *name, const char *help)
{
    writer->name = name;
    evbuffer_add_printf(writer->output, "# HELP bpfprof_%s %s\n# TYPE bpfprof_%s %s\n", name, help,
                        name, ends_with(name, "_total") ? "counter" : "gauge");
}

static void labelled(struct writer *writer, const char *key, const char *text, uint64_t value)
{
    evbuffer_add_printf(writer->output, "bpfprof_%s{%s=\"%s\"} %.15g\n", writer->name, key, text,
                        (double)value);
}

static void single(struct writer *writer, const char *name, const char *help, uint64_t value)
{
    begin(writer, name, help);
    evbuffer_add_printf(writer->output, "bpfprof_%s %.15g\n", name,
                        (double)value / (strstr(name, "_seconds") ? (double)NS_PER_SECOND : 1));
}

void metrics_write(const struct agent *agent, struct evbuffer *output)
{
    static const char *const interval_results[] = {"done", "not_stored", "lost"};
    static const char *const push_results[] = {"accepted", "retried", "refused", "dropped"};
    struct counters counters = recorder_counters(agent->recorder);
    struct writer *writer = &(struct writer){output};
    single(writer, "samples_taken_total", "Samples that the kernel took.", counters.taken);
    begin(writer, "samples_total", "Samples unwound, by why their stacks end.");
    for (int stop = 0; stop < STOP_REASON_COUNT; stop++)
        labelled(writer, "stop", stop_descriptions[stop].key, counters.stops[stop]);
    begin(writer, "samples_lost_total", "Samples lost, before or after unwinding.");
    labelled(writer, "reason", "ring_full", counters.lost_ring_full);
    labelled(writer, "reason", "too_many_waits", counters.lost_too_many_waits);
    labelled(writer, "reason", "interval_lost", agent->lost_samples);
    single(writer, "samples_filtered_total", "Samples of namespaces and pods that are left out.",
           agent->filtered_samples);
    single(writer, "wait_ends_lost_total", "Waits whose time was lost to a full ring.",
           counters.lost_wait_ends);
    single(writer, "mapping_records_lost_total",
           "Records of mappings lost, and made up for from /proc.", counters.lost_changes);
    begin(writer, "intervals_total", "Intervals closed for the store or for pushing.");
    for (int result = 0; result < INTERVAL_RESULTS; result++)
        labelled(writer, "result", interval_results[result], agent->intervals[result]);
    begin(writer, "pushes_total", "Push requests.");
    for (int result = 0; result < PUSH_RESULTS; result++)
        labelled(writer, "result", push_results[result], agent->pusher.results[result]);
    single(writer, "push_queue_bytes", "Push requests that wait.", agent->pusher.queued_bytes);
    single(writer, "store_bytes", "The size of the stored profiles.", agent->archive.bytes);
    single(writer, "kubernetes_up", "1 while the API answers.", agent->kubernetes.is_in_touch);
    single(writer, "kubernetes_errors_total", "Failed requests to the API.",
           agent->kubernetes.total_failures);
    single(writer, "pods", "Pods known.", agent->pods.by_uid.count);
    single(writer, "processes", "Processes followed.", agent->recorder->processes.by_pid.count);
    single(writer, "objects", "Mapped files followed.", agent->recorder->processes.objects.count);
    single(writer, "cpu_seconds_total", "The agent's CPU time, with its helpers'.", own_cpu_ns());
    single(writer, "bpf_seconds_total", "Time in the BPF programs that take samples.",
           counters.bpf_ns);
    single(writer, "resident_memory_bytes", "The agent's resident memory.",
           own_memory_bytes("VmRSS"));
}
