#include "base/isolate.h"

#include "base/alloc.h"
#include "base/files.h"
#include "base/units.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#define OUTPUT_LIMIT (512 * MIB)

void limit_isolated_child(void)
{
    AUTO_FREE char *status = read_text_file("/proc/self/status", NULL);
    const char *inherited_kib = status_field(status, "VmData");
    rlim_t data =
        ISOLATE_MEMORY_GIB * GIB + (inherited_kib ? strtoull(inherited_kib, NULL, 10) : 0) * KIB;
    setrlimit(RLIMIT_DATA, &(struct rlimit){data, data});
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){OUTPUT_LIMIT, OUTPUT_LIMIT});
    /* A core file would put copied stack bytes on a disk. */
    prctl(PR_SET_DUMPABLE, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    signal(SIGALRM, SIG_DFL);
    alarm(ISOLATE_SECONDS);
}

struct isolated_result run_isolated(void (*work)(void *context, FILE *output), void *context)
{
    struct isolated_result result = {0};
    AUTO_CLOSE int channel = memfd_create("bpfprof", MFD_CLOEXEC);
    pid_t child = channel < 0 ? -1 : fork();
    if (child < 0)
        return result;
    if (child == 0) {
        limit_isolated_child();
        FILE *output = fdopen(channel, "w");
        if (output)
            work(context, output);
        _exit(!output || fflush(output) != 0);
    }
    int status = -1;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        ;
    lseek(channel, 0, SEEK_SET);
    result.output = read_all(channel, OUTPUT_LIMIT, &result.size);
    result.finished = status == 0 && result.output;
    return result;
}
