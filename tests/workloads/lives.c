/* lives STORY [ARGUMENT...]: processes, threads and mappings that come and go. */
#include "work.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <linux/bpf.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define BURNER(name)                                                                               \
    FRAME void *name(void *milliseconds)                                                           \
    {                                                                                              \
        FOR_MS((long)milliseconds)                                                                 \
        SPIN(100000);                                                                              \
        return NULL;                                                                               \
    }

BURNER(early_thread)
BURNER(late_thread)
BURNER(late_child)
BURNER(survivor)
BURNER(named_work)

static void await_input(void)
{
    puts("ready");
    fflush(stdout);
    getchar();
}

static FRAME void *wait_then_burn(void *gate)
{
    pthread_barrier_wait(gate);
    return early_thread((void *)200);
}

static void grow(void)
{
    pthread_t thread;
    pthread_barrier_t gate;
    pthread_barrier_init(&gate, NULL, 2);
    pthread_create(&thread, NULL, wait_then_burn, &gate);
    await_input();
    pthread_barrier_wait(&gate);
    pthread_join(thread, NULL);
    pthread_create(&thread, NULL, late_thread, (void *)200);
    pthread_join(thread, NULL);
    if (fork() == 0) {
        late_child((void *)200);
        _exit(0);
    }
    wait(NULL);
}

static FRAME void *poll_the_clock(void *unused)
{
    FOR_MS(150)
    sink++;
    return unused;
}

static void outlast_a_thread(void)
{
    pthread_t thread;
    await_input();
    pthread_create(&thread, NULL, poll_the_clock, NULL);
    pthread_join(thread, NULL);
    await_input();
}

static FRAME void *outlive(void *unused)
{
    usleep(100000);
    await_input();
    survivor((void *)300);
    return unused;
}

/* Each library is unloaded before the next, which then gets its addresses. */
static FRAME void swap_plugins(char **paths)
{
    for (; *paths; paths++) {
        void *library = dlopen(*paths, RTLD_NOW);
        void (**entry)(long) = dlsym(library, "entry");
        printf("%p\n", (void *)*entry);
        (*entry)(150);
        dlclose(library);
    }
}

static void run_from_memory(char **arguments)
{
    int memory = memfd_create("hidden", MFD_CLOEXEC);
    sendfile(memory, open(arguments[0], O_RDONLY), NULL, 1 << 30);
    fexecve(memory, arguments, environ);
}

static FRAME void run_bpf_program(void)
{
    struct bpf_insn code[402] = {0};
    for (int i = 0; i < 400; i++)
        code[i] = (struct bpf_insn){BPF_ALU64 | (i ? BPF_MUL : BPF_MOV) | BPF_K, .imm = 7};
    code[400] = (struct bpf_insn){BPF_ALU64 | BPF_MOV | BPF_K};
    code[401] = (struct bpf_insn){BPF_JMP | BPF_EXIT};
    union bpf_attr load = {.prog_type = BPF_PROG_TYPE_SOCKET_FILTER,
                           .insn_cnt = 402,
                           .insns = (uintptr_t)code,
                           .license = (uintptr_t) "MIT",
                           .prog_name = "latecomer"};
    char packet[64] = {0};
    static union bpf_attr run;
    run.test.prog_fd = (uint32_t)syscall(SYS_bpf, BPF_PROG_LOAD, &load, sizeof(load));
    run.test.data_in = (uintptr_t)packet;
    run.test.data_size_in = sizeof(packet);
    run.test.repeat = 10000;
    FOR_MS(300)
    syscall(SYS_bpf, BPF_PROG_TEST_RUN, &run, sizeof(run));
}

static FRAME void keep_secret(const char *path)
{
    char secret[4096];
    if (read(open(path, O_RDONLY), secret, sizeof(secret)) > 0)
        named_work((void *)300);
    sink += (unsigned char)secret[sink % 16];
}

static FRAME void *idle_then_burn(void *gate)
{
    pthread_barrier_wait(gate);
    SPIN(500000);
    return NULL;
}

static void crowd(long count)
{
    pthread_t *threads = calloc((size_t)count, sizeof(*threads));
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 64 << 10);
    pthread_barrier_t gate;
    pthread_barrier_init(&gate, NULL, (unsigned)count + 1);
    for (long i = 0; i < count; i++)
        pthread_create(&threads[i], &small, idle_then_burn, &gate);
    await_input();
    pthread_barrier_wait(&gate);
    for (long i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    free(threads);
}

FRAME int main(int argc, char **argv)
{
    const char *story = argc > 1 ? argv[1] : "";
    pthread_t thread;
    if (!strcmp(story, "grow"))
        grow();
    if (!strcmp(story, "orphan") && pthread_create(&thread, NULL, outlive, NULL) == 0)
        pthread_exit(NULL);
    if (!strcmp(story, "outlast"))
        outlast_a_thread();
    if (!strcmp(story, "plugins"))
        swap_plugins(argv + 2);
    if (!strcmp(story, "memfd"))
        run_from_memory(argv + 2);
    if (!strcmp(story, "bpf"))
        run_bpf_program();
    if (!strcmp(story, "secret"))
        keep_secret(argv[2]);
    if (!strcmp(story, "crowd"))
        crowd(strtol(argv[2], NULL, 10));
    if (!strcmp(story, "name") && prctl(PR_SET_NAME, argv[2]) == 0)
        named_work((void *)200);
    if (!strcmp(story, "exec") && !named_work((void *)200))
        execv(argv[2], argv + 2);
    if (!strcmp(story, "chroot") && chroot(argv[2]) == 0)
        execv(argv[3], argv + 3);
    return 0;
}
