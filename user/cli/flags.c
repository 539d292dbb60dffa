#include "cli/flags.h"

#include "base/text.h"
#include "base/units.h"
#include "capture/branch.h"

static bool read_switch(const char *text, void *field)
{
    (void)text;
    *(bool *)field = true;
    return true;
}

static bool read_text(const char *text, void *field)
{
    *(const char **)field = text;
    return *text;
}

static bool read_duration(const char *text, void *field)
{
    return parse_duration(text, field) && *(uint64_t *)field > 0;
}

static bool read_positive(const char *text, void *field)
{
    return parse_count(text, field) && *(uint64_t *)field > 0;
}

static bool read_stack_size(const char *text, void *field)
{
    uint64_t *size = field;
    return parse_size(text, size) && *size >= KIB && (*size -= *size % 8) <= STACK_SIZE_LIMIT;
}

static bool read_buffer_size(const char *text, void *field)
{
    return parse_size(text, field) && *(uint64_t *)field >= 64 * KIB && *(uint64_t *)field <= GIB;
}

/* Blanks and newlines also separate, as `pidof` and `pgrep` print them. */
static bool read_pids(const char *text, void *field)
{
    __typeof__(((struct options *)0)->pids) *pids = field;
    AUTO_FREE char *copy = xstrdup(text);
    size_t count_before = pids->count;
    for (char *rest = copy, *word; (word = strsep(&rest, ", \t\r\n"));) {
        uint64_t pid;
        if (!*word)
            continue;
        if (!read_positive(word, &pid) || pid > INT32_MAX)
            return false;
        vec_push(pids, (pid_t)pid);
    }
    return pids->count > count_before;
}

static bool read_output(const char *text, void *field)
{
    vec_push((output_list *)field, (struct output){text});
    return *text;
}

static bool read_format(const char *text, void *field)
{
    return (*(const struct format **)field = format_named(text));
}

/* `names` are in the order of an enum's values. */
static bool read_choice(const char *text, unsigned *choice, const char *const names[3])
{
    for (*choice = 0; *choice < 3; ++*choice)
        if (strcasecmp(text, names[*choice]) == 0)
            return true;
    return false;
}

static bool read_unwind(const char *text, void *field)
{
    return read_choice(text, field, (const char *const[]){"auto", "dwarf", "fp"});
}

static bool read_symbols(const char *text, void *field)
{
    return read_choice(text, field, (const char *const[]){"lines", "names", "none"});
}

static bool read_normalization(const char *text, void *field)
{
    return read_choice(text, field, (const char *const[]){"duration", "total", "none"});
}

static bool read_count(const char *text, void *field)
{
    return parse_count(text, field);
}

static bool read_moment(const char *text, void *field)
{
    return parse_moment(text, wall_ns(), field);
}

static bool read_percent(const char *text, void *field)
{
    char *end;
    *(double *)field = strtod(text, &end);
    return end > text && !end[strspn(end, "% ")] && *(double *)field >= 0;
}

static bool read_pattern(const char *text, void *field)
{
    regex_t **pattern = field;
    if (*pattern)
        return false;
    regex_t *compiled = xcalloc(1, sizeof(*compiled));
    if (regcomp(compiled, text, REG_EXTENDED | REG_NOSUB) == 0)
        *pattern = compiled;
    else
        free(compiled);
    return *pattern;
}

static bool read_label(const char *text, void *field)
{
    return selection_add_label(field, text);
}

static bool read_branch_filter(const char *text, void *field)
{
    return branch_filter_parse(text, field);
}

static bool read_size(const char *text, void *field)
{
    return parse_size(text, field) && *(uint64_t *)field >= KIB;
}

static bool read_interval(const char *text, void *field)
{
    return parse_duration(text, field) && *(uint64_t *)field >= NS_PER_SECOND / 10 &&
           *(uint64_t *)field <= 600 * NS_PER_SECOND;
}

static bool read_list(const char *text, void *field)
{
    AUTO_FREE char *copy = xstrdup(text);
    for (char *rest = copy, *word; (word = strsep(&rest, ", \t\r\n"));)
        if (*word)
            vec_push((text_list *)field, xstrdup(word));
    return true;
}

/* Pyroscope and Prometheus take only such keys. */
static bool read_added_labels(const char *text, void *field)
{
    AUTO_FREE char *copy = xstrdup(text);
    for (char *rest = copy, *pair; (pair = strsep(&rest, ","));) {
        pair += strspn(pair, " ");
        size_t length =
            strspn(pair, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789");
        if (pair[length] != '=' || strchr("0123456789_", pair[0]) ||
            !selection_add_label(field, pair))
            return false;
    }
    return true;
}

static bool read_address(const char *text, void *field)
{
    const char *colon = strrchr(text, ':');
    uint64_t port;
    return read_text(text, field) && (strcmp(text, "off") == 0 ||
                                      (colon && parse_count(colon + 1, &port) &&
                                       port <= UINT16_MAX && (text[0] != '[' || colon[-1] == ']')));
}

static bool read_header_value(const char *text, void *field)
{
    return read_text(text, field) && text_is_printable(text, strlen(text));
}

#define AT(field) offsetof(struct options, field)
#define TARGETED (COMMAND_RECORD | COMMAND_TOP)
#define SAMPLING (TARGETED | COMMAND_AGENT)
#define READING (COMMAND_REPORT | COMMAND_DIFF)
#define WRITING (COMMAND_RECORD | READING)
#define A_MOMENT "a time ago, such as 15m, or a date and time, such as '2026-01-31 14:00'"
#define A_DURATION "a time above zero, such as 30, 30s, 500ms, 1.5m or 1h"

// clang-format off
const struct flag flags[] = {
    {"pid", 'p', TARGETED, "PID[,PID...]", "these processes, and their children from now on",
     "process ids, such as 1234 or 1234,5678", read_pids, AT(pids)},
    {"cgroup", 0, TARGETED, "PATH", "a cgroup and those below it",
     "a folder below /sys/fs/cgroup", read_text, AT(capture.cgroup_path)},
    {"all", 'a', TARGETED, NULL, "all that this PID namespace can see",
     NULL, read_switch, AT(wants_all)},
    {"duration", 'd', TARGETED, "TIME", "30, 500ms, 1.5m, 1h (default: until Ctrl-C or the target's end)",
     A_DURATION, read_duration, AT(duration)},
    {"frequency", 'F', SAMPLING, "HZ", "samples a second (999; 99 for -a and --cgroup; 19 for the agent)",
     "a whole number of samples a second, such as 99", read_positive, AT(capture.frequency)},
    {"event", 'e', SAMPLING, "EVENT", "perf's name of what to sample (cpu-clock)",
     "an event, such as page-faults", read_text, AT(event_name)},
    {"period", 'c', SAMPLING, "COUNT", "sample once in so many events, in place of -F",
     "a whole number above zero", read_positive, AT(capture.period)},
    {"off-cpu", 0, SAMPLING, NULL, "time spent blocked, in place of time on CPU",
     NULL, read_switch, AT(capture.is_off_cpu)},
    {"wall", 0, SAMPLING, NULL, "time blocked and time on CPU together", NULL, read_switch, AT(capture.is_wall)},
    {"branches", 0, COMMAND_RECORD | COMMAND_REPORT, NULL, "hardware branch records: take them, or report on them",
     NULL, read_switch, AT(wants_branches)},
    {"branch-filter", 'j', COMMAND_RECORD, "KIND,...", "which branches, by perf's names (any)",
     "names such as any, any_call, any_ret, ind_call, cond, u and k", read_branch_filter, AT(capture.branch_filter)},
    {"output", 'o', WRITING, "FILE", "may repeat; - is standard output",
     "a path, or -", read_output, AT(outputs)},
    {"format", 0, WRITING, "FORMAT", "pprof, folded, html, svg, text, profgen or bolt (by the file's ending)",
     "pprof, folded, html, svg, text, profgen or bolt", read_format, AT(format)},
    {"unwind", 0, SAMPLING, "METHOD", "auto, dwarf, or fp for the frame chain (auto)",
     "auto, dwarf or fp", read_unwind, AT(unwind)},
    {"stack-size", 0, SAMPLING, "SIZE", "the most that is copied of a stack, up to 1M (256K)",
     "a size from 1K to 1M, such as 64K", read_stack_size, AT(capture.stack_size)},
    {"plain-copy", 0, SAMPLING, NULL, "copy all of a stack, even the frames that BPF could step over", NULL, read_switch, AT(capture.copies_plainly)},
{"buffer-size", 0, SAMPLING, "SIZE", "of the ring that carries samples (by rate and CPUs)",
     "a size from 64K to 1G, such as 32M", read_buffer_size, AT(capture.ring_size)},
    {"symbols", 0, SAMPLING, "LEVEL", "lines, names or none (lines; names for the agent)",
     "lines, names or none", read_symbols, AT(symbols)},
    {"stats", 0, COMMAND_RECORD, "FILE", "write the run's counters as JSON",
     "a path, or -", read_text, AT(stats_path)},
    {"btf", 0, SAMPLING | COMMAND_CHECK, "FILE", "kernel types, for a kernel that has none",
     "a path", read_text, AT(capture.host.btf_path)},
    {"kernel-has-freeze-fix", 0, SAMPLING | COMMAND_CHECK, NULL,
     "run on a freeze-prone kernel version that has the fix",
     NULL, read_switch, AT(capture.host.kernel_has_freeze_fix)},
    {"tree", 0, COMMAND_REPORT, NULL, "text: the call tree in place of the top functions",
     NULL, read_switch, AT(wants_tree)},
    {"lines", 0, COMMAND_REPORT, NULL, "text: the hot source lines", NULL, read_switch, AT(wants_lines)},
    {"top", 'n', READING, "ROWS", "text: the most rows, or 0 for all (40)",
     "a whole number", read_count, AT(row_limit)},
    {"focus", 0, READING, "REGEX", "only stacks with a function or file that matches",
     "one extended regular expression, with \\ before ( [ and +", read_pattern, AT(selection.focus)},
    {"ignore", 0, READING, "REGEX", "only stacks with none that matches",
     "one extended regular expression, with \\ before ( [ and +", read_pattern, AT(selection.ignore)},
    {"label", 0, READING, "KEY=VALUE", "only samples with this label; may repeat",
     "KEY=VALUE, such as pod=web-1", read_label, AT(selection)},
    {"since", 0, READING, "TIME", "only profiles from then on: 15m, or a date and time",
     A_MOMENT, read_moment, AT(selection.since)},
    {"until", 0, READING, "TIME", "only profiles up to then", A_MOMENT, read_moment, AT(selection.until)},
    {"sample-type", 0, READING, "NAME", "the value to show, such as alloc_space (the file's default)",
     "a name, such as cpu", read_text, AT(sample_type)},
    {"debug-dir", 0, READING, "DIR", "add names from the debug files below this folder",
     "a folder", read_text, AT(debug_folder)},
    {"normalize", 0, COMMAND_DIFF, "BY", "duration, total or none (duration)",
     "duration, total or none", read_normalization, AT(normalization)},
    {"fail-above", 0, COMMAND_DIFF, "PERCENT", "exit 1 if a function really grew by more of the whole",
     "a percentage, such as 5 or 2.5%", read_percent, AT(fail_above)},
    {"dir", 0, COMMAND_AGENT, "DIR", "keep the profiles in this folder",
     "a folder", read_text, AT(agent.folder)},
    {"interval", 0, COMMAND_AGENT, "TIME", "the length of each profile (10s)",
     "a time from 100ms to 10m", read_interval, AT(agent.interval)},
    {"retain", 0, COMMAND_AGENT, "TIME", "delete profiles older than this (7d)",
     A_DURATION, read_duration, AT(agent.retain)},
    {"retain-size", 0, COMMAND_AGENT, "SIZE", "delete the oldest beyond this total (1G)",
     "a size, such as 500M", read_size, AT(agent.retain_size)},
    {"listen", 0, COMMAND_AGENT, "HOST:PORT", "the HTTP server, or off (127.0.0.1:7171)",
     "HOST:PORT, such as 127.0.0.1:7171 or :7171, or off", read_address, AT(agent.listen)},
    {"token-file", 0, COMMAND_AGENT, "FILE", "the bearer token that requests must carry",
     "a path", read_text, AT(agent.token_file)},
    {"tls-cert", 0, COMMAND_AGENT, "FILE", "serve HTTPS with this PEM certificate",
     "a path", read_text, AT(agent.certificate_file)},
    {"tls-key", 0, COMMAND_AGENT, "FILE", "and this key",
     "a path", read_text, AT(agent.key_file)},
    {"max-seconds", 0, COMMAND_AGENT, "TIME", "the longest profile that a request may ask for (300)",
     A_DURATION, read_duration, AT(agent.seconds_limit)},
    {"push", 0, COMMAND_AGENT, "URL", "a Pyroscope server",
     "a URL, such as http://pyroscope:4040", read_text, AT(agent.push_url)},
    {"push-token-file", 0, COMMAND_AGENT, "FILE", "its bearer token",
     "a path", read_text, AT(agent.push_token_file)},
    {"push-basic-file", 0, COMMAND_AGENT, "FILE", "or USER:PASSWORD for it",
     "a path", read_text, AT(agent.push_basic_file)},
    {"push-ca-file", 0, COMMAND_AGENT, "FILE", "the CA of its certificate (the system's)",
     "a path", read_text, AT(agent.push_ca_file)},
    {"push-tenant", 0, COMMAND_AGENT, "NAME", "sent as X-Scope-OrgID",
     "a name on one line", read_header_value, AT(agent.tenant)},
    {"push-queue", 0, COMMAND_AGENT, "SIZE", "the most that waits for the server (32M)",
     "a size, such as 64M", read_size, AT(agent.queue_size)},
    {"label", 0, COMMAND_AGENT, "KEY=VALUE", "add this label to every sample; may repeat",
     "KEY=VALUE with a key of letters, digits and _, such as region=eu", read_added_labels, AT(agent.added)},
    {"node", 0, COMMAND_AGENT, "NAME", "this node's name in Kubernetes (the host's name)",
     "a name", read_text, AT(agent.node)},
    {"pod-labels", 0, COMMAND_AGENT, "KEY,...", "labels of the pod to add to its samples",
     "keys", read_list, AT(agent.pod_labels)},
    {"namespaces", 0, COMMAND_AGENT, "NAME,...", "only these namespaces; * and ? match",
     "names", read_list, AT(agent.namespaces)},
    {"exclude-namespaces", 0, COMMAND_AGENT, "NAME,...", "not these namespaces",
     "names", read_list, AT(agent.skipped_namespaces)},
    {"pods", 0, COMMAND_AGENT, "NAME,...", "only these pods",
     "names", read_list, AT(agent.pods)},
    {"exclude-pods", 0, COMMAND_AGENT, "NAME,...", "not these pods",
     "names", read_list, AT(agent.skipped_pods)},
    {"quiet", 'q', COMMAND_RECORD, NULL, "no progress line and no summary",
     NULL, read_switch, AT(is_quiet)},
    {"help", 'h', ~0U, NULL, "this text", NULL, read_switch, AT(wants_help)},
    {"version", 'V', ~0U, NULL, "the version", NULL, read_switch, AT(wants_version)},
    {},
};
// clang-format on
