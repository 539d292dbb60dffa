/* waits STORY COUNT: the ways in which a thread is off its CPU, and one that causes page faults. */
#include "work.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int there[2], back[2];

FRAME void long_nap(void)
{
    usleep(30000);
}

FRAME void short_nap(void)
{
    usleep(10000);
}

FRAME void *contend(void *unused)
{
    pthread_mutex_lock(&lock);
    return unused;
}

FRAME void *await_byte(void *unused)
{
    char byte;
    sink += (size_t)read(there[0], &byte, 1);
    return unused;
}

FRAME void *compete(void *milliseconds)
{
    FOR_MS((long)milliseconds)
    SPIN(100000);
    return NULL;
}

FRAME void *pong(void *unused)
{
    for (char ball; read(there[0], &ball, 1) == 1 && write(back[1], &ball, 1) == 1;)
        ;
    return unused;
}

FRAME void ping(long rounds)
{
    for (char ball = 0; rounds-- && write(there[1], &ball, 1) == 1 && read(back[0], &ball, 1) == 1;)
        ;
}

FRAME void touch_pages(long count)
{
    char *pages = mmap(NULL, (size_t)count * 4096, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(pages, (size_t)count * 4096, MADV_NOHUGEPAGE);
    for (long i = 0; i < count; i++)
        pages[i * 4096] = 1;
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void pin(pthread_t thread, unsigned cpu)
{
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    CPU_SET(cpu, &cpus);
    pthread_setaffinity_np(thread, sizeof(cpus), &cpus);
}

FRAME int main(int argc, char **argv)
{
    pthread_t thread;
    if (argc != 3 || pipe(there) || pipe(back))
        return 2;
    long count = strtol(argv[2], NULL, 10);
    for (long i = 0; !strcmp(argv[1], "sleeps") && i < count; i++)
        long_nap(), short_nap();
    if (!strcmp(argv[1], "stuck") && pthread_mutex_lock(&lock) == 0) {
        pthread_create(&thread, NULL, contend, NULL);
        pthread_create(&thread, NULL, await_byte, NULL);
        sleep((unsigned)count);
    }
    if (!strcmp(argv[1], "compete") && pthread_create(&thread, NULL, compete, (void *)count) == 0)
        compete((void *)count);
    if (strstr(argv[1], "storm") && pthread_create(&thread, NULL, pong, NULL) == 0) {
        if (strstr(argv[1], "-on-"))
            pin(pthread_self(), 0), pin(thread, strstr(argv[1], "-on-two") != NULL);
        double start = now();
        ping(count);
        printf("%f\n", now() - start);
    }
    if (!strcmp(argv[1], "faults"))
        touch_pages(count);
    return 0;
}
