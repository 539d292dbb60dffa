#include "agent/jobs.h"

#include "base/isolate.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>

#define JOB_LIMIT 32
#define CRASHED 255

bool jobs_start(struct jobs *jobs, struct job job)
{
    AUTO_CLOSE int output = memfd_create("bpfprof", MFD_CLOEXEC);
    job.child = output < 0 || jobs->running.count == JOB_LIMIT ? -1 : fork();
    if (job.child < 0)
        return false;
    if (job.child == 0) {
        /* A signal to the whole group ends the agent, which then waits for this work. */
        signal(SIGINT, SIG_IGN);
        signal(SIGTERM, SIG_IGN);
        signal(SIGCHLD, SIG_DFL);
        limit_isolated_child();
        FILE *stream = fdopen(output, "w");
        int status = stream ? job.work(job.context, stream) : CRASHED;
        _exit(stream && fflush(stream) == 0 ? status : CRASHED);
    }
    job.output = take_fd(&output);
    vec_push(&jobs->running, job);
    return true;
}

static bool reap(struct jobs *jobs, size_t position, int options)
{
    struct job job = jobs->running.items[position];
    int status;
    if (waitpid(job.child, &status, options) != job.child)
        return false;
    jobs->running.items[position] = jobs->running.items[--jobs->running.count];
    lseek(job.output, 0, SEEK_SET);
    job.finish(job.context, WIFEXITED(status) ? WEXITSTATUS(status) : CRASHED, job.output);
    close(job.output);
    return true;
}

void jobs_reap(struct jobs *jobs)
{
    for (size_t i = 0; i < jobs->running.count;)
        i += !reap(jobs, i, WNOHANG);
}

void jobs_free(struct jobs *jobs)
{
    while (jobs->running.count) {
        kill(jobs->running.items[0].child, SIGKILL);
        reap(jobs, 0, 0);
    }
    vec_free(&jobs->running);
}
