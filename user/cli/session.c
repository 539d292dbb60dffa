#include "cli/session.h"

#include "base/capabilities.h"
#include "base/files.h"
#include "process/procfs.h"

#include <errno.h>
#include <signal.h>
#include <sys/pidfd.h>
#include <sys/resource.h>
#include <sys/signalfd.h>

enum {
    WATCH_BUFFERS,
    WATCH_SIGNALS,
    WATCH_INPUT,
    WATCH_TARGETS
};

void drop_privileges(bool gives_files_away)
{
    /* To open events on a CPU that comes online, read targets, and put files in a user's folder. */
    static const unsigned needed[] = {
        CAP_BPF,          CAP_PERFMON, CAP_SYS_PTRACE, CAP_CHECKPOINT_RESTORE, CAP_DAC_READ_SEARCH,
        CAP_DAC_OVERRIDE, CAP_FOWNER,  CAP_KILL};
    uint64_t kept = CAPABILITY_BIT(CAP_SYSLOG) | (gives_files_away ? CAPABILITY_BIT(CAP_CHOWN) : 0);
    for (size_t i = 0; i < ARRAY_SIZE(needed); i++)
        kept |= CAPABILITY_BIT(needed[i]);
    if (!has_capability(CAP_BPF) || !has_capability(CAP_PERFMON) ||
        !has_capability(CAP_CHECKPOINT_RESTORE) ||
        read_number_file("/proc/sys/kernel/perf_event_paranoid", 0) > 2)
        kept |= CAPABILITY_BIT(CAP_SYS_ADMIN);
    keep_only_capabilities(kept);
}

static sigset_t ending_signals(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    /* Under nohup, a hang-up is to be ignored. */
    struct sigaction hang_up;
    if (sigaction(SIGHUP, NULL, &hang_up) == 0 && hang_up.sa_handler != SIG_IGN)
        sigaddset(&signals, SIGHUP);
    return signals;
}

static bool watch_process(struct session *session, pid_t *pid, struct error *error)
{
    struct task_facts facts;
    if (procfs_facts(*pid, &facts))
        *pid = facts.process; /* a thread's id stands for its process */
    int fd = pidfd_open(*pid, 0);
    if (fd < 0 && (errno == ESRCH || errno == EINVAL))
        return fail(error, "no process has the PID %d here; find it with `pgrep -a NAME`", *pid);
    if (fd < 0)
        return fail(error, "cannot watch process %d: %s; check `ulimit -n`", *pid, strerror(errno));
    vec_push(&session->watched, (struct pollfd){fd, POLLIN});
    session->live_targets++;
    return true;
}

bool session_open(struct session *session, const struct options *options, struct error *error)
{
    *session = (struct session){options};
    for (int i = 0; i < WATCH_TARGETS; i++)
        vec_push(&session->watched, (struct pollfd){-1, POLLIN});
    vec_foreach (pid, &options->pids)
        if (!watch_process(session, pid, error))
            return false;
    /* First, so that it inherits none of our limits, signal masks or mappings. */
    if (options->arguments[0] && (!child_fork(&session->child, options->arguments, error) ||
                                  !watch_process(session, &session->child.pid, error)))
        return false;
    sigset_t signals = ending_signals();
    sigprocmask(SIG_BLOCK, &signals, NULL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
    session->watched.items[WATCH_SIGNALS].fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);

    session->recorder = recorder_create(&options->capture, options->unwind, error);
    if (!session->recorder)
        return false;
    /* Among thousands of runnable threads, a fair share is too little to keep the ring drained. */
    session->niceness = getpriority(PRIO_PROCESS, 0);
    if (session->niceness <= 0)
        setpriority(PRIO_PROCESS, 0, PRIO_MIN);
    drop_privileges(false);
    session->watched.items[WATCH_BUFFERS].fd = session->recorder->capture->wake_fd;
    vec_foreach (pid, &options->pids)
        recorder_add_process(session->recorder, *pid);
    if (session->child.pid)
        recorder_add_launcher(session->recorder, session->child.pid);
    session->recording = recording_begin(session->recorder);
    capture_set_sampling(session->recorder->capture, true);
    session->sampling_since = monotonic_ns();
    return !session->child.pid || child_release(&session->child, error);
}

static bool take_signal(struct session *session)
{
    struct signalfd_siginfo signal;
    if (read(session->watched.items[WATCH_SIGNALS].fd, &signal, sizeof(signal)) != sizeof(signal))
        return false;
    /* One from the terminal has reached the command already. */
    if (session->child.pid && signal.ssi_code != SI_KERNEL)
        kill(session->child.pid, (int)signal.ssi_signo);
    return true;
}

bool session_step(struct session *session, int input_fd)
{
    uint64_t duration = session->options->duration ? session->options->duration : UINT64_MAX;
    uint64_t elapsed = monotonic_ns() - session->sampling_since;
    uint64_t left = elapsed < duration ? duration - elapsed : 0;
    struct pollfd *watched = session->watched.items;
    watched[WATCH_INPUT].fd = input_fd;
    ppoll(watched, session->watched.count,
          &(struct timespec){0, (long)(left < DRAIN_INTERVAL ? left : DRAIN_INTERVAL)}, NULL);

    for (size_t i = WATCH_TARGETS; i < session->watched.count; i++) {
        if (watched[i].fd >= 0 && watched[i].revents) {
            close(take_fd(&watched[i].fd));
            if (!--session->live_targets)
                session->state = SESSION_TARGET_ENDED;
        }
    }
    if (watched[WATCH_SIGNALS].revents && take_signal(session))
        session->state = SESSION_INTERRUPTED;
    if (session->state == SESSION_RUNNING && monotonic_ns() - session->sampling_since >= duration)
        session->state = SESSION_TIME_UP;
    if (session->state == SESSION_RUNNING)
        recorder_drain(session->recorder);
    return session->state == SESSION_RUNNING;
}

struct profile *session_stop(struct session *session)
{
    recorder_stop(session->recorder);
    setpriority(PRIO_PROCESS, 0, session->niceness);
    struct profile *profile = recording_end(session->recorder, session->recording);
    if (session->child.pid && session->state == SESSION_TIME_UP)
        child_terminate(&session->child);
    /* A runtime may write its names as it exits. */
    if (session->child.pid && session->live_targets)
        poll(&session->watched.items[WATCH_TARGETS], 1, 1000);
    return profile;
}

int session_close(struct session *session)
{
    recorder_destroy(session->recorder);
    /* A command may take its time over a signal. Further ones are passed on to it. */
    struct pollfd *watched = session->watched.items;
    watched[WATCH_BUFFERS].fd = watched[WATCH_INPUT].fd = -1;
    while (session->child.pid && session->state == SESSION_INTERRUPTED && session->live_targets &&
           poll(watched, session->watched.count, -1) > 0 && !watched[WATCH_TARGETS].revents)
        take_signal(session);
    vec_foreach (each, &session->watched)
        close_indirect(&each->fd);
    vec_free(&session->watched);
    return child_wait(&session->child);
}
