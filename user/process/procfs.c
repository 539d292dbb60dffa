#include "process/procfs.h"

#include "base/clock.h"
#include "base/files.h"

#include <dirent.h>
#include <stdio.h>
#include <sys/sysmacros.h>

/* Fields are numbered as in proc(5). The second, the name, may hold anything. */
static uint64_t stat_field(const char *stat, int number)
{
    const char *at = stat ? strrchr(stat, ')') : NULL;
    for (int field = 2; at && field < number; field++)
        at = strchr(at + 1, ' ');
    return at ? strtoull(at, NULL, 10) : 0;
}

static uint64_t last_number(const char *line, uint64_t absent)
{
    for (char *end; line && *line && *line != '\n'; line = end) {
        uint64_t number = strtoull(line, &end, 10);
        if (end == line)
            break;
        absent = number;
    }
    return absent;
}

bool procfs_facts(pid_t task, struct task_facts *facts)
{
    AUTO_FREE char *stat = read_proc_file(task, "stat", NULL);
    AUTO_FREE char *status = read_proc_file(task, "status", NULL);
    if (!stat || !status_field(status, "Tgid"))
        return false;
    uint64_t since_boot = stat_field(stat, 22) * (NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK));
    uint64_t process = last_number(status_field(status, "Tgid"), 0);
    *facts = (struct task_facts){
        .process = (pid_t)process,
        .parent = (pid_t)stat_field(stat, 4),
        .inner_pid = (pid_t)last_number(status_field(status, "NStgid"), process),
        .owner = (uid_t)last_number(status_field(status, "Uid"), 0),
        .started = wall_ns() - clock_ns(CLOCK_BOOTTIME) + since_boot,
        .start_code = stat_field(stat, 26),
        .start_stack = stat_field(stat, 28),
    };
    return true;
}

/* "START-END PERMISSIONS OFFSET MAJOR:MINOR INODE PATH" */
static bool parse_mapping(char *line, struct change *change)
{
    change->start = strtoull(line, &line, 16);
    if (*line != '-')
        return false;
    change->size = strtoull(line + 1, &line, 16) - change->start;
    if (strnlen(line, 6) < 6 || line[3] != 'x')
        return false;
    change->offset = strtoull(line + 5, &line, 16);
    unsigned major = (unsigned)strtoul(line, &line, 16);
    unsigned minor = (unsigned)strtoul(line + (*line == ':'), &line, 16);
    change->file = (struct file_id){makedev(major, minor), strtoull(line, &line, 10)};
    change->name = line + strspn(line, " ");
    return true;
}

bool procfs_mappings(pid_t task, void (*report)(void *context, const struct change *change),
                     void *context)
{
    AUTO_FREE char *text = read_proc_file(task, "maps", NULL);
    if (!text || !*text)
        return false;
    struct change change = {.kind = CHANGE_MAP, .time = monotonic_ns()};
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
        if (parse_mapping(line, &change))
            report(context, &change);
    return true;
}

static bool has_address_space(pid_t task)
{
    char link[32], first;
    snprintf(link, sizeof(link), "/proc/%d/exe", task);
    return readlink(link, &first, 1) == 1;
}

pid_t procfs_live_thread(pid_t pid, pid_t preferred)
{
    if (has_address_space(preferred))
        return preferred;
    AUTO_FREE char *path = xasprintf("/proc/%d/task", pid);
    DIR *threads = opendir(path);
    pid_t live = 0;
    for (struct dirent *entry; threads && !live && (entry = readdir(threads));) {
        pid_t thread = (pid_t)strtol(entry->d_name, NULL, 10);
        live = thread && has_address_space(thread) ? thread : 0;
    }
    if (threads)
        closedir(threads);
    return live ? live : pid;
}
