/* pinned CPU PROGRAM [ARGUMENT...]: runs a program on one CPU. */
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    if (argc < 3)
        return 2;
    CPU_SET(strtoul(argv[1], NULL, 10), &cpus);
    return sched_setaffinity(0, sizeof(cpus), &cpus) || execv(argv[2], argv + 2);
}
