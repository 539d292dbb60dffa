#include "capture/event.h"

#include "base/alloc.h"
#include "base/files.h"

#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>

#define SOFTWARE(name) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##name
#define HARDWARE(name) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name

static const struct named_event {
    const char *name, *alias;
    uint32_t type;
    uint64_t config;
} named_events[] = {
    {"cpu-clock", "task-clock", SOFTWARE(CPU_CLOCK)},
    {"page-faults", "faults", SOFTWARE(PAGE_FAULTS)},
    {"minor-faults", "", SOFTWARE(PAGE_FAULTS_MIN)},
    {"major-faults", "", SOFTWARE(PAGE_FAULTS_MAJ)},
    {"context-switches", "cs", SOFTWARE(CONTEXT_SWITCHES)},
    {"cpu-migrations", "migrations", SOFTWARE(CPU_MIGRATIONS)},
    {"alignment-faults", "", SOFTWARE(ALIGNMENT_FAULTS)},
    {"emulation-faults", "", SOFTWARE(EMULATION_FAULTS)},
    {"cycles", "cpu-cycles", HARDWARE(CPU_CYCLES)},
    {"instructions", "", HARDWARE(INSTRUCTIONS)},
    {"cache-references", "", HARDWARE(CACHE_REFERENCES)},
    {"cache-misses", "", HARDWARE(CACHE_MISSES)},
    {"branch-instructions", "branches", HARDWARE(BRANCH_INSTRUCTIONS)},
    {"branch-misses", "", HARDWARE(BRANCH_MISSES)},
    {"bus-cycles", "", HARDWARE(BUS_CYCLES)},
    {"stalled-cycles-frontend", "idle-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND)},
    {"stalled-cycles-backend", "idle-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND)},
    {"ref-cycles", "", HARDWARE(REF_CPU_CYCLES)},
};

static void set(struct sampled_event *event, uint32_t type, uint64_t config)
{
    event->type = type;
    event->config = config;
}

static bool find_named(struct sampled_event *event)
{
    for (const struct named_event *named = named_events;
         named < named_events + ARRAY_SIZE(named_events); named++) {
        if (!strcasecmp(event->name, named->name) || !strcasecmp(event->name, named->alias)) {
            set(event, named->type, named->config);
            snprintf(event->name, sizeof(event->name), "%s", named->name);
            return true;
        }
    }
    return false;
}

/* Such as L1-dcache-load-misses. The lists are in the order of the kernel's numbers. */
static bool find_cache(struct sampled_event *event)
{
    static const char *const caches[] = {"L1-dcache", "L1-icache", "LLC", "dTLB",
                                         "iTLB",      "branch",    "node"};
    static const char *const accesses[] = {"loads",        "load-misses", "stores",
                                           "store-misses", "prefetches",  "prefetch-misses"};
    for (size_t cache = 0; cache < ARRAY_SIZE(caches); cache++) {
        for (size_t access = 0; access < ARRAY_SIZE(accesses); access++) {
            AUTO_FREE char *name = xasprintf("%s-%s", caches[cache], accesses[access]);
            if (strcasecmp(name, event->name) == 0) {
                set(event, PERF_TYPE_HW_CACHE, cache | access / 2 << 8 | access % 2 << 16);
                return true;
            }
        }
    }
    return false;
}

static bool find_raw(struct sampled_event *event)
{
    size_t digits = strspn(event->name + 1, "0123456789abcdefABCDEFx");
    if (event->name[0] != 'r' || !digits || event->name[1 + digits])
        return false;
    set(event, PERF_TYPE_RAW, strtoull(event->name + 1, NULL, 16));
    return true;
}

static bool find_tracepoint(struct sampled_event *event, struct error *error)
{
    static const char *const mounts[] = {"/sys/kernel/tracing", "/sys/kernel/debug/tracing"};
    const char *colon = strchr(event->name, ':');
    for (size_t i = 0; i < ARRAY_SIZE(mounts); i++) {
        AUTO_FREE char *events = xasprintf("%s/events", mounts[i]);
        if (access(events, R_OK) != 0)
            continue;
        AUTO_FREE char *path =
            xasprintf("%s/%.*s/%s/id", events, (int)(colon - event->name), event->name, colon + 1);
        long id = read_number_file(path, -1);
        set(event, PERF_TYPE_TRACEPOINT, (uint64_t)id);
        return id >= 0 || fail(error,
                               "this kernel has no tracepoint %s; %s/available_events lists "
                               "them, and -e cpu-clock always works",
                               event->name, mounts[i]);
    }
    return fail(error, "tracepoints cannot be listed; as root, run `mount -t tracefs none %s`",
                mounts[0]);
}

static void take_modifiers(struct sampled_event *event)
{
    char *colon = strrchr(event->name, ':');
    if (!colon || colon[1 + strspn(colon + 1, "ukp")])
        return;
    event->user_only = strchr(colon, 'u') && !strchr(colon, 'k');
    event->kernel_only = strchr(colon, 'k') && !strchr(colon, 'u');
    for (const char *letter = colon; *letter && event->precision < 3; letter++)
        event->precision += *letter == 'p';
    *colon = '\0';
}

bool event_parse(const char *text, struct sampled_event *event, struct error *error)
{
    *event = (struct sampled_event){0};
    snprintf(event->name, sizeof(event->name), "%s", text);
    take_modifiers(event);
    if (strchr(event->name, ':')) {
        if (!find_tracepoint(event, error))
            return false;
    } else if (!event->name[0] || (!find_named(event) && !find_cache(event) && !find_raw(event))) {
        return fail(error,
                    "'%s' is no event; give one such as cpu-clock, page-faults, cycles, r01c4 or "
                    "sched:sched_switch",
                    text);
    }
    event->is_clock = strcmp(event->name, "cpu-clock") == 0;
    event->unit = event->is_clock ? "nanoseconds" : "count";
    snprintf(event->sample_type, sizeof(event->sample_type), "%s",
             event->is_clock ? "cpu" : event->name);
    /* Pyroscope refuses these characters in a sample type. */
    for (char *at = event->sample_type; (at = strpbrk(at, "-:"));)
        *at = '_';
    return true;
}

bool event_needs_pmu(const struct sampled_event *event)
{
    return event->type != PERF_TYPE_SOFTWARE && event->type != PERF_TYPE_TRACEPOINT;
}
