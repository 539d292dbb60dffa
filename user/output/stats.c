#include "output/stats.h"

#include <jansson.h>

static void put(json_t *object, const char *key, uint64_t value)
{
    json_object_set_new(object, key, json_integer((json_int_t)value));
}

void stats_write(const struct run_stats *stats, FILE *stream)
{
    const struct counters *counters = &stats->counters;
    json_t *root = json_object(), *lost = json_object(), *incomplete = json_object();
    put(root, "taken", counters->taken);
    put(root, "written", counters->written);
    put(root, "left_out", counters->left_out);
    put(lost, "ring_full", counters->lost_ring_full);
    put(lost, "too_many_waits", counters->lost_too_many_waits);
    json_object_set_new(root, "lost", lost);
    put(root, "whole", counters->stops[STOP_WHOLE]);
    for (int stop = STOP_WHOLE + 1; stop < STOP_REASON_COUNT; stop++)
        put(incomplete, stop_descriptions[stop].key, counters->stops[stop]);
    json_object_set_new(root, "incomplete", incomplete);
    put(root, "lost_mapping_records", counters->lost_changes);
    put(root, "lost_wait_ends", counters->lost_wait_ends);
    put(root, "ring_bytes", counters->bytes);
    put(root, "duration_ns", stats->duration);
    put(root, "start_up_ns", stats->start_up);
    put(root, "bpf_ns", counters->bpf_ns);
    put(root, "cpu_ns", stats->cpu);
    put(root, "peak_memory_bytes", stats->peak_bytes);
    json_dumpf(root, stream, JSON_INDENT(2));
    fputc('\n', stream);
    json_decref(root);
}
