#include "profile/recorder.h"

#include "capture/trigger.h"
#include "profile/branches.h"
#include "unwind/shortcuts.h"

#include <sys/resource.h>

static void count_wait(void *context, const struct wait *wait, enum thread_state state,
                       int64_t samples, uint64_t time);

/* Each mapped file is held open, so that it can be read after it was deleted. */
static void raise_file_limit(void)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

struct recorder *recorder_create(const struct capture_options *options, enum unwind_mode mode,
                                 struct error *error)
{
    raise_file_limit();
    struct capture *capture = capture_create(options, error);
    if (!capture)
        return NULL;
    struct recorder *recorder = xcalloc(1, sizeof(*recorder));
    recorder->capture = capture;
    recorder->waits = (struct waits){&capture->program, count_wait, recorder};
    recorder->hides_kernel = host_hides_kernel_names();
    recorder->unwinder = (struct unwinder){
        .mode = mode,
        .signature_mask = arch_signature_mask(),
        .find_site = process_find_site,
    };
    return recorder;
}

void recorder_destroy(struct recorder *recorder)
{
    if (!recorder)
        return;
    while (recorder->recordings.count)
        profile_destroy(recording_end(recorder, recorder->recordings.items[0]));
    recorder_settle(recorder);
    map_free(&recorder->held.by_thread);
    waits_free(&recorder->waits);
    vec_free(&recorder->sleepers);
    vec_free(&recorder->recordings);
    capture_destroy(recorder->capture);
    object_release(recorder->main_program);
    processes_free(&recorder->processes);
    jit_table_free(&recorder->kernel_code);
    free(recorder);
}

void recorder_add_process(struct recorder *recorder, pid_t pid)
{
    program_add_target(&recorder->capture->program, pid);
    struct process *process = processes_attach(&recorder->processes, pid);
    if (follows_waits(&recorder->capture->options))
        sleepers_find(&recorder->sleepers, pid);
    recorder->sleepers_since = monotonic_ns();
    if (!recorder->main_program)
        recorder->main_program = object_hold(process->program);
}

void recorder_add_launcher(struct recorder *recorder, pid_t pid)
{
    program_add_target(&recorder->capture->program, pid);
    processes_get(&recorder->processes, pid)->ancestors[0] = getpid();
    recorder->launcher = pid;
}

struct recording *recording_begin(struct recorder *recorder)
{
    const struct capture_options *options = &recorder->capture->options;
    struct recording *recording = xcalloc(1, sizeof(*recording));
    struct profile *profile = recording->profile = profile_create();
    profile_add_type(profile, "samples", "count");
    profile_add_type(profile,
                     options->is_off_cpu ? "off_cpu"
                     : options->is_wall  ? "wall"
                                         : options->event.sample_type,
                     options->event.unit);
    if (options->branch_filter)
        branches_add_types(profile);
    profile->period_type = profile->types[1];
    profile->period = (int64_t)trigger_period(options);
    profile->start = wall_ns();
    recording->started = monotonic_ns();
    builder_start(&recording->builder, profile, recorder->hides_kernel);
    vec_push(&recorder->recordings, recording);
    return recording;
}

struct profile *recording_end(struct recorder *recorder, struct recording *recording)
{
    vec_foreach (each, &recorder->recordings)
        if (*each == recording)
            *each = recorder->recordings.items[--recorder->recordings.count];
    struct profile *profile = recording->profile;
    profile->duration = monotonic_ns() - recording->started;
    builder_free(&recording->builder);
    map_free(&recording->label_sets);
    free(recording);
    return profile;
}

static uint32_t make_labels(struct recorder *recorder, struct profile *profile,
                            struct process *process, const struct sample_record *record,
                            enum thread_state state)
{
    static const char *const states[] = {"running", "sleeping", "runnable"};
    struct label labels[LABELS_PER_SAMPLE_LIMIT];
    const struct labeller *labeller = &recorder->labeller;
    size_t count =
        labeller->label ? labeller->label(labeller->context, profile, process, labels) : 0;
    /* A name can be set to nothing, which pprof would take for the number 0. */
    const char *process_name = record->process_name[0] ? record->process_name : "[unnamed]";
    const char *thread_name = record->thread_name[0] ? record->thread_name : "[unnamed]";
    labels[count++] = (struct label){profile_string(profile, "process"),
                                     profile_bytes(profile, process_name, RECORD_NAME_BYTES)};
    labels[count++] = (struct label){profile_string(profile, "pid"), .number = record->header.pid};
    labels[count++] = (struct label){profile_string(profile, "thread"),
                                     profile_bytes(profile, thread_name, RECORD_NAME_BYTES)};
    labels[count++] = (struct label){profile_string(profile, "tid"), .number = record->tid};
    if (follows_waits(&recorder->capture->options))
        labels[count++] = (struct label){profile_string(profile, "state"),
                                         profile_string(profile, states[state])};
    return profile_labels(profile, labels, count);
}

static uint32_t labels_of(struct recorder *recorder, struct recording *recording,
                          struct process *process, const struct sample_record *record,
                          enum thread_state state)
{
    uint64_t key = hash_mix(hash_bytes(record->process_name, RECORD_NAME_BYTES), process->serial);
    key = hash_mix(hash_mix(key, hash_bytes(record->thread_name, RECORD_NAME_BYTES)),
                   (uint64_t)state << 32 | record->tid);
    key = hash_mix(key, (uintptr_t)process->program); /* it has none in the middle of an exec */
    uintptr_t labels = (uintptr_t)map_get(&recording->label_sets, key);
    if (!labels) {
        labels = make_labels(recorder, recording->profile, process, record, state);
        map_put(&recording->label_sets, key, (void *)labels);
    }
    return (uint32_t)labels;
}

static struct process *unwind_sample(struct recorder *recorder, const struct sample_record *record)
{
    pid_t pid = (pid_t)record->header.pid;
    recorder->unwound.count = 0;
    recorder->unwound.stop = STOP_WHOLE;
    if (!(record->flags & SAMPLE_USER))
        return processes_get(&recorder->processes, pid);
    const struct arch *arch = record->flags & SAMPLE_COMPAT ? arch_host()->compat : arch_host();
    if (!arch) {
        recorder->unwound.stop = STOP_32_BIT;
        return processes_get(&recorder->processes, pid);
    }
    struct process_view view =
        processes_view(&recorder->processes, pid, (pid_t)record->tid, record->start_stack);
    recorder->unwinder.context = &view;
    unwind(&recorder->unwinder, arch, record, &recorder->unwound);
    if (!recorder->capture->options.copies_plainly && arch == arch_host())
        shortcuts_teach(recorder->capture->program.shortcuts, arch, record, &recorder->unwound);
    return view.process;
}

/* Adds to the record's kernel frames on the user stack that was last unwound. */
static void add(struct recorder *recorder, struct process *process,
                const struct sample_record *record, enum thread_state state, int64_t samples,
                uint64_t value)
{
    vec_foreach (each, &recorder->recordings) {
        struct recording *recording = *each;
        uint32_t labels = labels_of(recorder, recording, process, record, state);
        struct object *program = recorder->main_program ? recorder->main_program : process->program;
        /* In the middle of an exec, the program is mapped but its file is not open yet. */
        if (!recording->profile->main_mapping && program &&
            (program->was_reached || program->sites.count))
            recording->profile->main_mapping = builder_mapping(&recording->builder, program);
        uint32_t stack = builder_stack(&recording->builder, record, &recorder->unwound);
        if (state == STATE_RUNNABLE)
            stack = profile_stack(
                recording->profile, stack,
                profile_named_location(recording->profile, 0, 0, "[waiting for a CPU]"));
        int64_t *values = profile_sample(recording->profile, stack, labels);
        values[0] += samples;
        values[1] += (int64_t)value;
    }
    recorder->counters.written += (uint64_t)samples;
    recorder->counters.stops[recorder->unwound.stop] += (uint64_t)samples;
}

static void count_sample(struct recorder *recorder, struct process *process,
                         const struct sample_record *record)
{
    add(recorder, process, record, STATE_RUNNING, 1, record->weight);
}

static void count_branches(struct recorder *recorder, const struct sample_record *record)
{
    const uint8_t *entries = (const uint8_t *)(record + 1) + record->kernel_frames * sizeof(__u64) +
                             record->chain_links * sizeof(struct chain_link) + record->span_bytes;
    struct process_view view = {&recorder->processes,
                                processes_get(&recorder->processes, (pid_t)record->header.pid),
                                (pid_t)record->tid, .has_found_site = true};
    vec_foreach (each, &recorder->recordings)
        branches_count(&(*each)->builder, &view,
                       (struct bytes){entries, record->branch_bytes, HOST_IS_BIG_ENDIAN},
                       recorder->capture->options.branch_filter);
}

static void count_wait(void *context, const struct wait *wait, enum thread_state state,
                       int64_t samples, uint64_t time)
{
    struct recorder *recorder = context;
    wait_restore(wait, &recorder->unwound);
    add(recorder, processes_get(&recorder->processes, (pid_t)wait->record->header.pid),
        wait->record, state, samples, time);
}

/* An exec, or the return from a signal handler, leaves a system call on another stack. */
static bool is_same_call(const struct sample_record *entry, const struct sample_record *exit)
{
    unsigned sp = arch_host()->sp;
    return exit && exit->start_stack == entry->start_stack &&
           exit->registers[sp] == entry->registers[sp] && exit->pc - entry->pc <= 4;
}

static void count_held(struct recorder *recorder, struct held_sample *held,
                       const struct sample_record *user_half)
{
    while (held) {
        AUTO_FREE struct held_sample *sample = held;
        const struct sample_record *record = &sample->record;
        struct process *process = NULL;
        if (is_same_call(record, user_half)) {
            process = unwind_sample(recorder, user_half);
        } else {
            /* Its address space may be gone by now, so not even its leaf is looked up. */
            process = processes_get(&recorder->processes, (pid_t)record->header.pid);
            recorder->unwound.count = 0;
            recorder->unwound.stop = STOP_USER_UNREADABLE;
        }
        count_sample(recorder, process, record);
        held = sample->earlier;
    }
}

void recorder_settle(struct recorder *recorder)
{
    for (struct held_sample *held; (held = held_take(&recorder->held, 0));)
        count_held(recorder, held, NULL);
    waits_settle(&recorder->waits);
}

static void take_sample(struct recorder *recorder, const struct sample_record *record)
{
    if ((pid_t)record->header.pid == recorder->launcher) {
        recorder->counters.left_out++;
    } else if (record->header.kind == RECORD_WAIT_BEGIN) {
        unwind_sample(recorder, record);
        waits_begin(&recorder->waits, record, &recorder->unwound);
    } else if (!(record->flags & SAMPLE_AWAITS_USER_HALF) || !held_add(&recorder->held, record)) {
        count_sample(recorder, unwind_sample(recorder, record), record);
        if (record->branch_bytes)
            count_branches(recorder, record);
    }
}

static void note_exec(struct recorder *recorder, pid_t pid)
{
    processes_note_exec(&recorder->processes, pid);
    if (!recorder->main_program && recorder->capture->options.target_kind == TARGET_PROCESSES)
        recorder->main_program = object_hold(processes_get(&recorder->processes, pid)->program);
}

static void on_record(void *context, const struct record_header *record)
{
    struct recorder *recorder = context;
    const struct sample_record *sample = (const void *)record;
    if (record->kind == RECORD_SAMPLE || record->kind == RECORD_WAIT_BEGIN)
        take_sample(recorder, sample);
    else if (record->kind == RECORD_WAIT_END)
        waits_end(&recorder->waits, (const void *)record);
    else if (record->kind == RECORD_USER_HALF)
        count_held(recorder, held_take(&recorder->held, sample->tid), sample);
    else
        note_exec(recorder, (pid_t)record->pid);
}

static void on_change(void *context, const struct change *change)
{
    struct recorder *recorder = context;
    if (change->kind == CHANGE_KERNEL_CODE)
        jit_table_add(&recorder->kernel_code, change->start, change->size, change->name,
                      strlen(change->name));
    if (change->kind == CHANGE_LOST)
        recorder->counters.lost_changes += change->size;
    if (change->kind == CHANGE_EXEC && change->pid == recorder->launcher)
        recorder->launcher = 0;
    processes_apply(&recorder->processes, change);
}

void recorder_drain(struct recorder *recorder)
{
    capture_drain(recorder->capture, &(struct capture_handler){recorder, on_change, on_record});
    processes_sweep(&recorder->processes);
}

static void count_sleepers(struct recorder *recorder)
{
    uint64_t time = monotonic_ns() - recorder->sleepers_since;
    vec_foreach (sleeper, &recorder->sleepers) {
        AUTO_FREE struct sample_record *record =
            sleeper_sample(sleeper, recorder->capture->options.stack_size);
        if (!record)
            continue;
        recorder->counters.taken++;
        add(recorder, unwind_sample(recorder, record), record, STATE_SLEEPING, 1, time);
    }
}

void recorder_stop(struct recorder *recorder)
{
    capture_set_sampling(recorder->capture, false);
    recorder_drain(recorder);
    recorder_settle(recorder);
    count_sleepers(recorder);
}

struct counters recorder_counters(const struct recorder *recorder)
{
    const struct program *program = &recorder->capture->program;
    struct counters counters = recorder->counters;
    counters.taken += program_counter(program, COUNTER_TAKEN);
    counters.lost_ring_full = program_counter(program, COUNTER_RING_FULL);
    counters.lost_too_many_waits = program_counter(program, COUNTER_TOO_MANY_WAITS);
    counters.lost_wait_ends = program_counter(program, COUNTER_WAIT_ENDS_LOST);
    counters.bpf_ns = program_counter(program, COUNTER_BPF_NS);
    counters.bytes = recorder->capture->bytes;
    return counters;
}
