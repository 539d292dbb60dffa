#include "symbolize/debuginfod.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/isolate.h"
#include "object/debug_file.h"

#include <fcntl.h>

#define PATIENCE_SECONDS 3
#define TEXT_OF(number) #number
#define AS_TEXT(number) TEXT_OF(number)

static void run_client(void *build_id, FILE *output)
{
    setenv("DEBUGINFOD_TIMEOUT", AS_TEXT(PATIENCE_SECONDS), false);
    setenv("DEBUGINFOD_RETRY_LIMIT", "0", false);
    unsetenv("DEBUGINFOD_PROGRESS");
    int quiet = open("/dev/null", O_WRONLY | O_CLOEXEC);
    dup2(fileno(output), STDOUT_FILENO);
    if (quiet >= 0)
        dup2(quiet, STDERR_FILENO);
    execlp("debuginfod-find", "debuginfod-find", "debuginfo", (const char *)build_id, NULL);
    fputs("missing", output);
}

struct image *debuginfod_fetch(struct debuginfod *client, const char *build_id)
{
    const char *servers = getenv("DEBUGINFOD_URLS");
    if (!servers || !*servers || !*build_id || client->has_given_up)
        return NULL;
    uint64_t started = monotonic_ns();
    struct isolated_result result = run_isolated(run_client, (void *)build_id);
    AUTO_FREE char *path = result.output;
    if (result.finished && strcmp(path, "missing") != 0) {
        path[strcspn(path, "\n")] = '\0';
        return debug_file_at(path, build_id, NULL);
    }
    client->has_given_up =
        result.finished || monotonic_ns() - started > (PATIENCE_SECONDS - 1) * NS_PER_SECOND;
    if (result.finished)
        log_line("DEBUGINFOD_URLS is set, but debuginfod-find is missing; install debuginfod");
    else if (client->has_given_up)
        log_line(
            "no debuginfod server answers, so some names may be missing; check DEBUGINFOD_URLS");
    return NULL;
}
