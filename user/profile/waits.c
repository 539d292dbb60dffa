#include "profile/waits.h"

#include "base/clock.h"
#include "base/text.h"

enum {
    IS_TRACING = 1,
    IS_NOT_TRACING
};

static void forget(struct waits *waits, struct wait *wait)
{
    if (!wait)
        return;
    map_remove(&waits->by_thread, wait->record->tid);
    for (size_t i = 0; i < wait->frame_count; i++)
        object_release(wait->frames[i].site.object);
    free(wait->record);
    free(wait);
}

/* The stack of a tracepoint ends in the frames that ran our own program. */
static bool is_tracing(struct waits *waits, uint64_t address)
{
    uintptr_t verdict = (uintptr_t)map_get(&waits->tracing_addresses, address);
    if (!verdict) {
        char name[KERNEL_NAME_BYTES] = "";
        program_name_address(waits->program, address, name);
        verdict = starts_with(name, "bpf_") || starts_with(name, "__bpf_") ||
                          starts_with(name, "__traceiter_")
                      ? IS_TRACING
                      : IS_NOT_TRACING;
        map_put(&waits->tracing_addresses, address, (void *)verdict);
    }
    return verdict == IS_TRACING;
}

static enum thread_state first_state(const struct wait *wait)
{
    return wait->record->flags & SAMPLE_RUNNABLE ? STATE_RUNNABLE : STATE_SLEEPING;
}

void waits_begin(struct waits *waits, const struct sample_record *record,
                 const struct unwound *user)
{
    const __u64 *kernel = (const __u64 *)(record + 1);
    uint32_t count = record->kernel_frames;
    for (; count && is_tracing(waits, *kernel); kernel++)
        count--;
    struct wait *wait = xcalloc(1, sizeof(*wait) + user->count * sizeof(struct wait_frame));
    *wait = (struct wait){xcalloc(1, sizeof(*record) + count * sizeof(*kernel)),
                          record->header.time, .stop = user->stop, .frame_count = user->count};
    *wait->record = *record;
    wait->record->kernel_frames = count;
    memcpy(wait->record + 1, kernel, count * sizeof(*kernel));
    for (size_t i = 0; i < user->count; i++) {
        wait->frames[i] = (struct wait_frame){*user->frames[i].site, user->frames[i].address};
        object_hold(wait->frames[i].site.object);
    }
    forget(waits, map_get(&waits->by_thread, record->tid));
    map_put(&waits->by_thread, record->tid, wait);
    waits->count(waits->context, wait, first_state(wait), 1, 0);
}

static void count_until(struct waits *waits, struct wait *wait, enum thread_state state,
                        uint64_t time)
{
    if (time <= wait->counted_until)
        return;
    waits->count(waits->context, wait, state, 0,
                 (time - wait->counted_until) * wait->record->weight);
    wait->counted_until = time;
}

void waits_end(struct waits *waits, const struct wait_end_record *end)
{
    struct wait *wait = map_get(&waits->by_thread, end->tid);
    if (wait && wait->record->header.time == end->began_at) {
        if (wait->counted_until < end->left_at)
            wait->counted_until = end->left_at;
        /* A wake-up that came just before the switch was not seen. */
        count_until(waits, wait, STATE_SLEEPING, end->woken_at ? end->woken_at : end->header.time);
        count_until(waits, wait, STATE_RUNNABLE, end->header.time);
    }
    forget(waits, wait);
}

/* One that the kernel no longer has is over. Its end is either still in the ring, or lost. */
void waits_settle(struct waits *waits)
{
    VEC(struct wait *) lost = {0};
    uint64_t now = monotonic_ns();
    size_t cursor = 0;
    for (struct wait *wait; (wait = map_next(&waits->by_thread, &cursor));) {
        if (program_is_waiting(waits->program, wait->record->wait_key, wait->record->header.time))
            count_until(waits, wait, first_state(wait), now);
        else if (wait->seemed_over)
            vec_push(&lost, wait);
        else
            wait->seemed_over = true;
    }
    vec_foreach (wait, &lost)
        forget(waits, *wait);
    vec_free(&lost);
}

void waits_free(struct waits *waits)
{
    for (size_t cursor = 0; waits->by_thread.count;) {
        struct wait *wait = map_next(&waits->by_thread, &cursor);
        cursor = wait ? cursor : 0;
        forget(waits, wait);
    }
    map_free(&waits->by_thread);
    map_free(&waits->tracing_addresses);
}

void wait_restore(const struct wait *wait, struct unwound *user)
{
    user->stop = wait->stop;
    user->count = wait->frame_count;
    for (size_t i = 0; i < wait->frame_count; i++)
        user->frames[i] =
            (struct frame){(struct site *)&wait->frames[i].site, wait->frames[i].address};
}
