#include "profile/held.h"

#include "base/alloc.h"

#define HELD_LIMIT 8192

bool held_add(struct held_samples *held, const struct sample_record *record)
{
    if (held->count == HELD_LIMIT)
        return false;
    size_t frame_bytes = record->kernel_frames * sizeof(__u64);
    struct held_sample *sample = xcalloc(1, sizeof(*sample) + frame_bytes);
    sample->earlier = map_get(&held->by_thread, record->tid);
    sample->record = *record;
    memcpy(sample->kernel_frames, record + 1, frame_bytes);
    map_put(&held->by_thread, record->tid, sample);
    held->count++;
    return true;
}

struct held_sample *held_take(struct held_samples *held, uint32_t thread)
{
    size_t cursor = 0;
    struct held_sample *latest =
        thread ? map_get(&held->by_thread, thread) : map_next(&held->by_thread, &cursor);
    if (latest)
        map_remove(&held->by_thread, latest->record.tid);
    for (const struct held_sample *sample = latest; sample; sample = sample->earlier)
        held->count--;
    return latest;
}
