/* The command line of every command. */
#pragma once

#include "agent/options.h"
#include "output/format.h"
#include "symbolize/symbolize.h"

#define EXIT_USAGE 2

enum command {
    COMMAND_RECORD = 1 << 0,
    COMMAND_CHECK = 1 << 1,
    COMMAND_TOP = 1 << 2,
    COMMAND_REPORT = 1 << 3,
    COMMAND_DIFF = 1 << 4,
    COMMAND_AGENT = 1 << 5,
};

struct options {
    enum command command;
    uint64_t started; /* when bpfprof did */
    bool wants_help, wants_version, is_quiet;

    VEC(pid_t) pids;
    bool wants_all;
    char **arguments; /* the command to run, or the files to read; ends with NULL */
    size_t argument_count;

    struct capture_options capture;
    const char *event_name;
    uint64_t duration;
    enum unwind_mode unwind;
    enum symbol_level symbols;

    output_list outputs;
    const struct format *format;
    const char *stats_path;

    struct agent_options agent;

    struct selection selection;
    const char *sample_type, *debug_folder;
    bool wants_tree, wants_lines, wants_branches;
    uint64_t row_limit;
    enum normalization normalization;
    double fail_above; /* negative for no gate */
};

/* False for wrong usage. Free the options either way. */
bool options_parse(struct options *options, enum command command, int argc, char **argv,
                   struct error *error);
void options_free(struct options *options);
