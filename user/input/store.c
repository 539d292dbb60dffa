#include "input/store.h"

#include "base/clock.h"
#include "base/text.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

#define TIME_FORMAT "%Y%m%dT%H%M%S"

char *store_path(const char *folder, uint64_t start, uint64_t duration, uint64_t cpu)
{
    time_t seconds = (time_t)(start / NS_PER_SECOND);
    struct tm utc;
    char name[48];
    strftime(name, sizeof(name), "%Y-%m-%d/" TIME_FORMAT, gmtime_r(&seconds, &utc));
    return xasprintf("%s/%s.%03" PRIu64 "Z_%" PRIu64 "ms_cpu%" PRIu64 "ms.pb.gz", folder, name,
                     start / NS_PER_MS % 1000, duration / NS_PER_MS, cpu / NS_PER_MS);
}

static void read_name(const char *name, struct stored_file *file)
{
    struct tm utc = {0};
    char *rest = strptime(name, TIME_FORMAT ".", &utc);
    uint64_t milliseconds = rest ? strtoull(rest, &rest, 10) : 0;
    if (!rest || !starts_with(rest, "Z_"))
        return;
    uint64_t length = strtoull(rest + 2, &rest, 10);
    if (!starts_with(rest, "ms_cpu"))
        return;
    uint64_t cpu = strtoull(rest + strlen("ms_cpu"), &rest, 10);
    if (strcmp(rest, "ms.pb.gz") != 0)
        return;
    file->cpu = cpu * NS_PER_MS;
    file->start = (uint64_t)timegm(&utc) * NS_PER_SECOND + milliseconds * NS_PER_MS;
    file->duration = length * NS_PER_MS;
}

static bool list_folder(const char *folder, stored_list *files, bool descends)
{
    DIR *entries = opendir(folder);
    if (!entries)
        return false;
    for (struct dirent *entry; (entry = readdir(entries));) {
        struct stat status;
        const char *name = entry->d_name;
        if (name[0] == '.' || fstatat(dirfd(entries), name, &status, 0) != 0)
            continue;
        struct stored_file file = {xasprintf("%s/%s", folder, name),
                                   .size = (uint64_t)status.st_size};
        if (S_ISREG(status.st_mode) && (ends_with(name, ".pb.gz") || ends_with(name, ".pprof"))) {
            read_name(name, &file);
            vec_push(files, file);
            continue;
        }
        if (S_ISDIR(status.st_mode) && descends)
            list_folder(file.path, files, false);
        free(file.path);
    }
    closedir(entries);
    return true;
}

static int compare_files(const void *left, const void *right)
{
    const struct stored_file *a = left, *b = right;
    return a->start != b->start ? COMPARE(a->start, b->start) : strcmp(a->path, b->path);
}

bool store_list(const char *folder, stored_list *files)
{
    if (!list_folder(folder, files, true))
        return false;
    vec_sort(files, compare_files);
    return true;
}

void store_list_free(stored_list *files)
{
    vec_foreach (file, files)
        free(file->path);
    vec_free(files);
}
