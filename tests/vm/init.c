/*
 * A guest's only user space, since sparc64 has no shell in Debian 12. It runs the lines of /script,
 * whose words are separated by tabs, then prints the files of /out in hexadecimal and powers off.
 */
#include <dirent.h>
#include <fcntl.h>
#include <net/if.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/reboot.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <termios.h>
#include <time.h>
#include <unistd.h>

static int copy(const char *from, const char *to)
{
    char block[65536];
    int input = open(from, O_RDONLY), output = open(to, O_WRONLY | O_CREAT, 0644);
    ssize_t size;
    while ((size = read(input, block, sizeof(block))) > 0 &&
           write(output, block, (size_t)size) == size)
        ;
    return close(input) || close(output) || size != 0;
}

static bool is_poll(long call)
{
#ifdef SYS_epoll_wait
    if (call == SYS_epoll_wait)
        return true;
#endif
    return call == SYS_ppoll || call == SYS_epoll_pwait;
}

/* Waits for sampling to begin, which is when a bpfprof first polls. */
static int await_sampling(pid_t pid)
{
    char path[64], call[32];
    snprintf(path, sizeof(path), "/proc/%d/syscall", pid);
    for (FILE *file; (file = fopen(path, "r")); usleep(50000)) {
        long number = fgets(call, sizeof(call), file) ? strtol(call, NULL, 10) : -1;
        fclose(file);
        if (is_poll(number) || waitpid(pid, NULL, WNOHANG) == pid)
            return !is_poll(number);
    }
    return 1;
}

static int status_of(pid_t pid)
{
    int status = 0;
    waitpid(pid, &status, 0);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static int put(const char *path, const char *text)
{
    int file = open(path, O_WRONLY | O_CREAT, 0644);
    int failed = write(file, text, strlen(text)) < 0;
    close(file);
    return failed;
}

static int run(char **words, int count)
{
    static pid_t background;
    const char *verb = words[0], *first = count > 1 ? words[1] : "",
               *second = count > 2 ? words[2] : "";
    if (!strcmp(verb, "mount"))
        return mount(first, second, first, 0, NULL);
    if (!strcmp(verb, "umount"))
        return umount(first);
    if (!strcmp(verb, "mkdir"))
        return mkdir(first, 0755);
    if (!strcmp(verb, "put"))
        return put(first, second);
    if (!strcmp(verb, "copy"))
        return copy(first, second);
    if (!strcmp(verb, "insmod"))
        return (int)syscall(SYS_finit_module, open(first, O_RDONLY), "", 0);
    if (!strcmp(verb, "sleep"))
        return (int)sleep((unsigned)strtoul(first, NULL, 10));
    if (!strcmp(verb, "env"))
        return setenv(first, second, true);
    if (!strcmp(verb, "date"))
        return clock_settime(CLOCK_REALTIME, &(struct timespec){strtol(first, NULL, 10)});
    if (!strcmp(verb, "loopback"))
        return ioctl(socket(AF_INET, SOCK_DGRAM, 0), SIOCSIFFLAGS,
                     &(struct ifreq){.ifr_name = "lo", .ifr_flags = IFF_UP});
    if (!strcmp(verb, "stop"))
        return kill(background, SIGINT) || status_of(background);
    int is_background = !strcmp(verb, "start");
    pid_t child = fork();
    if (child == 0) {
        execv(is_background ? first : verb, words + is_background);
        _exit(127);
    }
    return is_background ? await_sampling(background = child) : status_of(child);
}

static void print_results(FILE *console)
{
    DIR *folder = opendir(".");
    for (struct dirent *entry; folder && (entry = readdir(folder));) {
        FILE *file = entry->d_type == DT_REG ? fopen(entry->d_name, "r") : NULL;
        for (int byte, column = 0; file && (byte = getc(file)) != EOF; column++) {
            if (column % 400 == 0)
                fprintf(console, "\n@%s ", entry->d_name);
            fprintf(console, "%02x", byte);
        }
    }
    fputs("\n@end\n", console);
    fflush(console);
    tcdrain(fileno(console));
}

int main(void)
{
    mount("proc", "/proc", "proc", 0, NULL);
    mount("sysfs", "/sys", "sysfs", 0, NULL);
    mount("devtmpfs", "/dev", "devtmpfs", 0, NULL);
    put("/proc/sys/kernel/printk", "3");
    FILE *console = fopen("/dev/console", "w"), *script = fopen("/script", "r");
    if (!console || !script || chdir("/out") != 0)
        return 1;
    for (char line[2048]; fgets(line, sizeof(line), script);) {
        char *words[64] = {0}, *rest = strtok(line, "\n");
        int count = 0;
        while (count < 63 && (words[count] = strsep(&rest, "\t")))
            count++;
        if (count < 2)
            continue;
        /* Each line starts with the name of the file that gets its output and its status. */
        int log = open(words[0], O_WRONLY | O_CREAT | O_APPEND, 0644);
        dup2(log, STDOUT_FILENO);
        dup2(log, STDERR_FILENO);
        dprintf(STDOUT_FILENO, "status %d\n", run(words + 1, count - 1));
    }
    put("/proc/sys/kernel/printk", "0"); /* a message would land in the middle of a line */
    print_results(console);
    return reboot(RB_POWER_OFF);
}
