#include "cli/commands.h"

static void report(enum verdict verdict, const char *topic, const struct error *finding)
{
    static const char *const words[] = {"ok", "limited", "FAILED"};
    printf("%-8s %-13s %s\n", words[verdict], topic, finding->text);
}

/* Loads the real program with no target, so that it samples nothing. */
static bool try_event(const struct options *options, const char *event, struct error *finding)
{
    struct capture_options trial = options->capture;
    event_parse(event, &trial.event, finding);
    struct capture *capture = capture_create(&trial, finding);
    if (capture)
        error_format(finding, "%s can be sampled", event);
    bool works = capture;
    capture_destroy(capture);
    return works;
}

int run_check(struct options *options)
{
    struct error finding;
    bool is_ready = true;
    for (const struct host_check *check = host_checks; check->run; check++) {
        enum verdict verdict = check->run(&options->capture.host, &finding);
        report(verdict, check->topic, &finding);
        is_ready &= verdict != VERDICT_FAILED;
    }
    if (is_ready) {
        is_ready = try_event(options, "cpu-clock", &finding);
        report(is_ready ? VERDICT_OK : VERDICT_FAILED, "BPF program", &finding);
    }
    if (is_ready)
        report(try_event(options, "cycles", &finding) ? VERDICT_OK : VERDICT_LIMITED, "PMU",
               &finding);
    puts(is_ready ? "\nbpfprof can profile here."
                  : "\nbpfprof cannot profile here until each FAILED line is mended.");
    return is_ready ? EXIT_SUCCESS : EXIT_FAILURE;
}
