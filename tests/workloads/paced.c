/* paced RATE SECONDS: causes RATE page faults a second, 50 calls deep. */
#include "work.h"

#include <sys/mman.h>

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static FRAME void fault(double rate, double seconds)
{
    volatile char *page = mmap(NULL, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    double start = now();
    for (long done = 0; (double)done < rate * seconds; done++) {
        while (now() < start + (double)done / rate)
            sink++;
        *page = 1;
        madvise((void *)page, 1, MADV_DONTNEED);
    }
}

static FRAME void descend(int depth, double rate, double seconds)
{
    if (depth)
        descend(depth - 1, rate, seconds);
    else
        fault(rate, seconds);
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    descend(48, strtod(argv[1], NULL), strtod(argv[2], NULL));
    return 0;
}
