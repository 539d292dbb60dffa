#include "cli/child.h"

#include "base/alloc.h"
#include "base/usage.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/pidfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#define GRACE_MS 5000
#define EXIT_NOT_RUN 127

bool child_fork(struct child *child, char **arguments, struct error *error)
{
    int ends[2];
    pid_t pid = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0 ? fork() : -1;
    if (pid < 0)
        return fail(error, "cannot start %s: %s; check `ulimit -a`", arguments[0], strerror(errno));
    close(ends[pid != 0]);
    if (pid) {
        *child = (struct child){pid, ends[0], arguments[0]};
        return true;
    }
    char go;
    if (read(ends[1], &go, 1) == 1) {
        execvp(arguments[0], arguments);
        int cause = errno;
        send(ends[1], &cause, sizeof(cause), MSG_NOSIGNAL);
    }
    _exit(EXIT_NOT_RUN);
}

bool child_release(struct child *child, struct error *error)
{
    int cause;
    send(child->channel, "", 1, MSG_NOSIGNAL);
    /* A successful exec closes the other end. */
    return read(child->channel, &cause, sizeof(cause)) != sizeof(cause) ||
           fail(error, "cannot run %s: %s; %s", child->name, strerror(cause),
                cause == ENOENT ? "give its full path, since sudo has a PATH of its own"
                                : "check that it is an executable program");
}

int child_wait(struct child *child)
{
    if (!child->pid)
        return child->status;
    close(child->channel);
    struct rusage usage = {0};
    int status = 0;
    while (wait4(child->pid, &status, 0, &usage) < 0 && errno == EINTR)
        ;
    child->pid = 0;
    child->cpu = usage_cpu_ns(&usage);
    child->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    return child->status;
}

int child_terminate(struct child *child)
{
    AUTO_CLOSE int end = pidfd_open(child->pid, 0);
    kill(child->pid, SIGTERM);
    if (poll(&(struct pollfd){end, POLLIN}, 1, GRACE_MS) != 1)
        kill(child->pid, SIGKILL);
    int status = child_wait(child);
    child->status = status == 128 + SIGTERM || status == 128 + SIGKILL ? 0 : status;
    return child->status;
}
