/* jit map|dump|silent: generated x86-64 code with a frame, between two frames that have CFI. */
#include "work.h"

#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* push %rbp; mov %rsp,%rbp; sub $64,%rsp; call *%rdi; leave; ret */
static const uint8_t code[] = {0x55, 0x48, 0x89, 0xe5, 0x48, 0x83,
                               0xec, 0x40, 0xff, 0xd7, 0xc9, 0xc3};

FRAME void called_back(void)
{
    SPIN(100000);
}

static void announce_in_map(void *start, const char *name)
{
    char path[64];
    snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
    FILE *map = fopen(path, "a");
    fprintf(map, "%lx %zx %s\n", (unsigned long)start, sizeof(code), name);
    fclose(map);
}

static void announce_in_dump(void *start, const char *name)
{
    static FILE *dump;
    if (!dump) {
        char path[64];
        snprintf(path, sizeof(path), "jit-%d.dump", getpid());
        dump = fopen(path, "w+");
        uint32_t header[10] = {0x4a695444, 1, sizeof(header), 62, 0, (uint32_t)getpid()};
        fwrite(header, sizeof(header), 1, dump);
        fflush(dump);
        sink += mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0) != NULL;
    }
    struct {
        uint32_t kind, size;
        uint64_t time;
        uint32_t pid, tid;
        uint64_t address, start, code_size, index;
    } load = {0, sizeof(load) + strlen(name) + 1 + sizeof(code), .address = (uintptr_t)start,
              (uintptr_t)start, sizeof(code)};
    fwrite(&load, sizeof(load), 1, dump);
    fwrite(name, strlen(name) + 1, 1, dump);
    fwrite(code, sizeof(code), 1, dump);
    fflush(dump);
}

FRAME void enter_generated(void (*generated)(void (*)(void)))
{
    FOR_MS(500)
    generated(called_back);
}

FRAME int main(int argc, char **argv)
{
    void *start =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(start, code, sizeof(code));
    for (int i = 2; i < argc; i++) {
        if (strcmp(argv[1], "map") == 0)
            announce_in_map(start, argv[i]);
        if (strcmp(argv[1], "dump") == 0)
            announce_in_dump(start, argv[i]);
        enter_generated(start);
    }
    return 0;
}
