#include "cli/options.h"

#include "base/text.h"
#include "base/units.h"
#include "capture/branch.h"
#include "cli/flags.h"

#include <ctype.h>
#include <getopt.h>

#define FLAG_LIMIT 96
#define FIRST_FLAG_CODE 256
#define DEFAULT_STACK_SIZE (256 * KIB)
#define CHAIN_STACK_SIZE KIB /* enough for the leaf's frame, which the chain may not show */

static bool read_flag(struct options *options, const struct flag *flag, const char *text,
                      struct error *error)
{
    return flag->read(text, (char *)options + flag->offset) ||
           fail(error, "'%s' is wrong for --%s; give %s", text, flag->name, flag->expected);
}

static const struct flag *flag_of_code(int code, enum command command)
{
    for (const struct flag *flag = flags; flag->name; flag++)
        if (flag->commands & command && code &&
            (flag->letter == code || FIRST_FLAG_CODE + flag - flags == code))
            return flag;
    return NULL;
}

static bool read_flags(struct options *options, int argc, char **argv, struct error *error)
{
    struct option names[FLAG_LIMIT] = {0}, *name = names;
    /* The flags after a command's name are that command's. */
    char letters[2 * FLAG_LIMIT] = "",
                     *end = stpcpy(letters,
                                   options->command & (COMMAND_RECORD | COMMAND_TOP) ? "+:" : ":");
    for (const struct flag *flag = flags; flag->name; flag++) {
        if (!(flag->commands & options->command))
            continue;
        *name++ = (struct option){flag->name, flag->value != NULL, NULL,
                                  FIRST_FLAG_CODE + (int)(flag - flags)};
        if (flag->letter)
            end += sprintf(end, flag->value ? "%c:" : "%c", flag->letter);
    }
    optind = 0;
    for (int code; (code = getopt_long(argc, argv, letters, names, NULL)) != -1;) {
        const struct flag *flag = flag_of_code(code == ':' ? optopt : code, options->command);
        if (!flag && optopt > 0 && optopt < FIRST_FLAG_CODE)
            return fail(error, "there is no option -%c here; --help lists them", optopt);
        if (!flag)
            return fail(error, "there is no option %s here; --help lists them", argv[optind - 1]);
        if (code == ':')
            return fail(error, "--%s needs a value; give %s", flag->name, flag->expected);
        if (!read_flag(options, flag, optarg, error))
            return false;
    }
    options->arguments = argv + optind;
    options->argument_count = (size_t)(argc - optind);
    return true;
}

/* BPFPROF_RETAIN_SIZE stands for --retain-size. The flags are read later, and so they win. */
static bool read_environment(struct options *options, struct error *error)
{
    for (const struct flag *flag = flags; flag->name; flag++) {
        AUTO_FREE char *name = xasprintf("BPFPROF_%s", flag->name);
        for (char *letter = name; *letter; letter++)
            *letter = *letter == '-' ? '_' : (char)toupper(*letter);
        const char *text =
            flag->commands & COMMAND_AGENT && flag->commands != ~0U ? getenv(name) : NULL;
        if (!text || !*text || (!flag->value && (!strcmp(text, "0") || !strcasecmp(text, "false"))))
            continue;
        if (!flag->read(text, (char *)options + flag->offset))
            return fail(error, "'%s' is wrong for %s; give %s", text, name, flag->expected);
    }
    return true;
}

static void set_agent_defaults(struct options *options)
{
    static char host[256];
    gethostname(host, sizeof(host) - 1);
    options->agent = (struct agent_options){
        .interval = 10 * NS_PER_SECOND,
        .retain = 7 * (86400 * NS_PER_SECOND),
        .retain_size = GIB,
        .listen = "127.0.0.1:7171",
        .seconds_limit = 300 * NS_PER_SECOND,
        .queue_size = 32 * MIB,
        .node = host,
    };
    options->capture.target_kind = TARGET_ALL;
}

static bool settle_agent(struct options *options, struct error *error)
{
    const struct agent_options *agent = &options->agent;
    if (options->arguments[0])
        return fail(error, "the agent takes no argument; leave out '%s'", options->arguments[0]);
    if (!agent->certificate_file != !agent->key_file)
        return fail(error, "TLS needs both files; give --tls-cert and --tls-key");
    if (agent->push_token_file && agent->push_basic_file)
        return fail(error, "too many credentials; give --push-token-file or --push-basic-file");
    if (!agent->folder && !agent->push_url && !strchr(agent->listen, ':'))
        return fail(error, "the profiles would go nowhere; give --dir, --push or --listen");
    return true;
}

static bool settle_target(struct options *options, struct error *error)
{
    struct capture_options *capture = &options->capture;
    const char *command = options->arguments[0];
    int count = (options->pids.count > 0) + options->wants_all + !!capture->cgroup_path + !!command;
    if (count == 0)
        return fail(error, "nothing to profile; give -p PID, -- COMMAND, --cgroup PATH or -a");
    if (count > 1 && command && strcmp(options->arguments[-1], "--") != 0)
        return fail(error,
                    "'%s' is no option; separate PIDs with commas, and put a command after --",
                    command);
    if (count > 1)
        return fail(error, "too many targets; give just one of -p, -- COMMAND, --cgroup and -a");
    capture->target_kind = options->wants_all     ? TARGET_ALL
                           : capture->cgroup_path ? TARGET_CGROUP
                                                  : TARGET_PROCESSES;
    capture->notice_execs = true;
    return true;
}

static bool settle_sampling(struct options *options, struct error *error)
{
    struct capture_options *capture = &options->capture;
    if (options->wants_branches && !capture->branch_filter)
        branch_filter_parse("any", &capture->branch_filter);
    if (capture->is_off_cpu + capture->is_wall + (options->event_name || capture->branch_filter) >
        1)
        return fail(
            error,
            "too many things to measure; give just one of --off-cpu, --wall, and -e or --branches");
    const char *usual = capture->branch_filter ? "cycles" : "cpu-clock";
    if (!event_parse(options->event_name ? options->event_name : usual, &capture->event, error))
        return false;
    if (capture->branch_filter && !event_needs_pmu(&capture->event))
        return fail(error,
                    "branch records come only with hardware events; leave out -e, or give cycles");
    if (capture->frequency && capture->period)
        return fail(error, "-F and --period both set the rate; give one of them");
    if (capture->event.type == PERF_TYPE_TRACEPOINT && capture->frequency)
        return fail(error, "a tracepoint has no frequency; give --period COUNT, or neither");
    if (capture->event.type == PERF_TYPE_TRACEPOINT && !capture->period)
        capture->period = 1;
    if (capture->event.is_clock && capture->period && capture->period < 10 * NS_PER_US)
        return fail(error,
                    "the period of cpu-clock is in nanoseconds; give 10000 or more, or use -F");
    if (!capture->frequency)
        capture->frequency = options->command == COMMAND_AGENT          ? 19
                             : capture->target_kind == TARGET_PROCESSES ? 999
                                                                        : 99;
    if (!capture->stack_size)
        capture->stack_size = options->unwind == UNWIND_FP ? CHAIN_STACK_SIZE : DEFAULT_STACK_SIZE;
    /* Where the ABI promises a chain, that leads past the copy. */
    capture->copies_plainly |= options->unwind == UNWIND_FP || arch_host()->chain.is_mandatory;
    capture->walk_chain = options->unwind != UNWIND_DWARF || arch_host()->chain.is_mandatory;
    return true;
}

/* --format decides for one file. Among several, it decides where the ending does not. */
static bool settle_outputs(struct options *options, struct error *error)
{
    output_list *outputs = &options->outputs;
    bool is_recording = options->command == COMMAND_RECORD;
    static char default_path[32];
    if (!outputs->count) {
        snprintf(default_path, sizeof(default_path), "bpfprof%s",
                 options->format ? options->format->endings[0] : ".pb.gz");
        vec_push(outputs, (struct output){is_recording ? default_path : "-"});
    }
    vec_foreach (output, outputs) {
        bool is_standard = strcmp(output->path, "-") == 0;
        output->format = format_of_path(output->path);
        if (options->format && (!output->format || outputs->count == 1))
            output->format = options->format;
        if (!output->format && (is_standard || starts_with(output->path, "/dev/")))
            output->format = format_named(
                !is_recording || (is_standard && isatty(STDOUT_FILENO)) ? "text" : "pprof");
        if (!output->format)
            return fail(error,
                        "the name %s tells no format; end it in .pb.gz, .folded, .html, .svg "
                        "or .txt, or give --format",
                        output->path);
        if (is_standard && isatty(STDOUT_FILENO) && output->format == format_named("pprof"))
            return fail(error, "pprof is binary and would garble the terminal; give -o FILE");
        if (is_recording && output->format->needs_branches && !options->capture.branch_filter)
            return fail(error, "%s is made from branch records; add --branches",
                        output->format->name);
        if (options->command == COMMAND_DIFF && !output->format->can_compare)
            return fail(error, "%s cannot hold a comparison; write text, html or svg",
                        output->format->name);
    }
    return true;
}

static bool settle_inputs(struct options *options, struct error *error)
{
    if (options->command == COMMAND_DIFF && options->argument_count != 2)
        return fail(error, "diff compares two profiles; give BEFORE and AFTER");
    if (!options->argument_count)
        return fail(error,
                    "nothing to read; give a profile, such as bpfprof.pb.gz, or an agent's --dir");
    if (options->wants_tree + options->wants_lines + options->wants_branches > 1)
        return fail(error,
                    "too many kinds of table; give just one of --tree, --lines and --branches");
    if (options->selection.until && options->selection.since >= options->selection.until)
        return fail(error, "--since is not before --until; swap them");
    return true;
}

bool options_parse(struct options *options, enum command command, int argc, char **argv,
                   struct error *error)
{
    *options = (struct options){
        .command = command, .started = monotonic_ns(), .row_limit = 40, .fail_above = -1};
    if (command & (COMMAND_TOP | COMMAND_AGENT))
        options->symbols = SYMBOLS_NAMES;
    if (command == COMMAND_AGENT)
        set_agent_defaults(options);
    if ((command == COMMAND_AGENT && !read_environment(options, error)) ||
        !read_flags(options, argc, argv, error))
        return false;
    if (options->wants_help || options->wants_version)
        return true;
    if (command == COMMAND_CHECK)
        return options->arguments[0]
                   ? fail(error, "check takes no argument; leave out '%s'", options->arguments[0])
                   : settle_sampling(options, error);
    if (command == COMMAND_AGENT)
        return settle_agent(options, error) && settle_sampling(options, error);
    if (command & (COMMAND_REPORT | COMMAND_DIFF))
        return settle_inputs(options, error) && settle_outputs(options, error);
    return settle_target(options, error) && settle_sampling(options, error) &&
           (command == COMMAND_TOP || settle_outputs(options, error));
}

void options_free(struct options *options)
{
    vec_free(&options->pids);
    vec_free(&options->outputs);
    selection_free(&options->selection);
    struct agent_options *agent = &options->agent;
    selection_free(&agent->added);
    text_list *lists[] = {&agent->pod_labels, &agent->namespaces, &agent->skipped_namespaces,
                          &agent->pods, &agent->skipped_pods};
    for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
        vec_foreach (word, lists[i])
            free(*word);
        vec_free(lists[i]);
    }
}
