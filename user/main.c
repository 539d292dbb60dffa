#include "cli/commands.h"
#include "cli/flags.h"

static const struct subcommand {
    const char *name;
    enum command command;
    int (*run)(struct options *options);
    const char *usage;
} subcommands[] = {
    {NULL, COMMAND_RECORD, run_record,
     "bpfprof [OPTIONS] -p PID[,PID...]       profile running processes\n"
     "bpfprof [OPTIONS] -- COMMAND [ARG...]   profile a command and its children\n"
     "bpfprof [OPTIONS] --cgroup PATH | -a    profile a cgroup, or everything\n"},
    {"top", COMMAND_TOP, run_top,
     "bpfprof top [OPTIONS] TARGET            the same, live in the terminal\n"},
    {"agent", COMMAND_AGENT, run_agent,
     "bpfprof agent [OPTIONS]                 profile everything, for ever; BPFPROF_DIR sets "
     "--dir, and so on\n"},
    {"report", COMMAND_REPORT, run_report,
     "bpfprof report [OPTIONS] FILE|DIR...    show, merge or convert profiles (needs no root)\n"},
    {"diff", COMMAND_DIFF, run_diff,
     "bpfprof diff [OPTIONS] BEFORE AFTER     what changed, beyond sampling noise\n"},
    {"check", COMMAND_CHECK, run_check,
     "bpfprof check                           what this host allows, and how to mend the rest\n"},
};

static void print_help(const struct subcommand *chosen)
{
    for (size_t i = 0; i < ARRAY_SIZE(subcommands); i++)
        if (!chosen->name || chosen == &subcommands[i])
            fputs(subcommands[i].usage, stdout);
    puts(chosen->name ? "\nOptions:"
                      : "\nOptions for recording (bpfprof COMMAND --help gives the others):");
    for (const struct flag *flag = flags; flag->name; flag++) {
        if (!(flag->commands & chosen->command))
            continue;
        AUTO_FREE char *names = xasprintf("--%s %s", flag->name, flag->value ? flag->value : "");
        printf(flag->letter ? "  -%c, %-25s %s\n" : "   %c  %-25s %s\n",
               flag->letter ? flag->letter : ' ', names, flag->help);
    }
}

int main(int argc, char **argv)
{
    const struct subcommand *chosen = subcommands;
    for (size_t i = 1; argc > 1 && i < ARRAY_SIZE(subcommands); i++)
        if (strcmp(argv[1], subcommands[i].name) == 0)
            chosen = &subcommands[i];
    int skipped = chosen != subcommands, status = EXIT_SUCCESS;
    struct options options;
    struct error error;
    if (!options_parse(&options, chosen->command, argc - skipped, argv + skipped, &error)) {
        log_line("%s", error.text);
        status = EXIT_USAGE;
    } else if (options.wants_help) {
        print_help(chosen);
    } else if (options.wants_version) {
        puts("bpfprof " VERSION);
    } else {
        status = chosen->run(&options);
    }
    options_free(&options);
    return status;
}
