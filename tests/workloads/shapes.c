/* shapes MILLISECONDS SHAPE...: spends that CPU time in each kind of stack. tests/shapes.py has the
 * callers. */
#include "work.h"

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define ROUNDS 200000

FRAME void burn(void)
{
    SPIN(ROUNDS);
}

FRAME void tiny_leaf(void)
{
    SPIN(40);
}

FRAME void framed_leaf(void)
{
    volatile long local[40];
    local[sink % 40] = 1;
    sink += local[sink % 40];
}

FRAME void middle(void)
{
    tiny_leaf();
    framed_leaf();
}

FRAME void shape_leaves(void)
{
    for (int i = 0; i < ROUNDS / 40; i++)
        middle();
}

FRAME void three_parts(void)
{
    burn(), burn(), burn();
}

FRAME void one_part(void)
{
    burn();
}

FRAME void shape_split(void)
{
    three_parts();
    one_part();
}

FRAME void recurse(int depth)
{
    if (depth > 1)
        recurse(depth - 1);
    else
        burn();
}

FRAME void shape_recursion(void)
{
    recurse(50);
}

FRAME void shape_deep(void)
{
    recurse(2500);
}

FRAME int compare(const void *a, const void *b)
{
    SPIN(500);
    return *(const int *)a - *(const int *)b;
}

FRAME void shape_callback(void)
{
    int numbers[64];
    for (int i = 0; i < 64; i++)
        numbers[i] = i * 37 % 64;
    qsort(numbers, 64, sizeof(int), compare);
}

FRAME void *worker(void *unused)
{
    for (int i = 0; i < 20; i++)
        burn();
    return unused;
}

FRAME void shape_threads(void)
{
    pthread_t threads[2];
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, worker, NULL);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
}

static volatile sig_atomic_t was_handled;

FRAME void handler(int number)
{
    for (int i = 0; i < 10; i++)
        burn();
    was_handled = number;
}

FRAME void interrupted(void)
{
    while (!was_handled)
        ;
}

static inline __attribute__((always_inline)) void await_signal(int flags)
{
    was_handled = 0;
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = handler, .sa_flags = flags}, NULL);
    ualarm(2000, 0);
    interrupted();
}

FRAME void shape_signal(void)
{
    await_signal(0);
}

FRAME void shape_altstack(void)
{
    static char stack[1 << 16];
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof(stack)}, NULL);
    await_signal(SA_ONSTACK);
}

FRAME void shape_syscalls(void)
{
    for (int i = 0; i < 2000; i++)
        syscall(SYS_getppid);
}

FRAME void shape_vdso(void)
{
    struct timespec now;
    for (int i = 0; i < 5000; i++)
        clock_gettime(CLOCK_MONOTONIC, &now);
}

FRAME void shape_vfork(void)
{
    pid_t child = vfork();
    if (child == 0) {
        burn();
        _exit(0);
    }
    waitpid(child, NULL, 0);
}

static jmp_buf way_back;

FRAME __attribute__((noreturn)) void never_returns(void)
{
    burn();
    longjmp(way_back, 1);
}

/* The return address of its call is the first byte after it. */
FRAME void ends_in_call(void)
{
    never_returns();
}

FRAME void shape_lastcall(void)
{
    if (!setjmp(way_back))
        ends_in_call();
}

FRAME void wide_frame(void)
{
    volatile char mostly_untouched[150 << 10];
    mostly_untouched[0] = 1;
    burn();
    sink += (unsigned)mostly_untouched[0];
}

FRAME void shape_wide(void)
{
    wide_frame();
}

FRAME void heavy(int depth)
{
    volatile char ballast[4000];
    ballast[0] = 1;
    if (depth > 1)
        heavy(depth - 1);
    else
        burn();
    sink += (unsigned)ballast[0];
}

FRAME void shape_beyond(void)
{
    heavy(100);
}

FRAME void shape_abyss(void)
{
    heavy(1050);
}

#ifdef __GLIBC__
#include <ucontext.h>

FRAME void coroutine(void)
{
    for (int i = 0; i < 20; i++)
        burn();
}

FRAME void shape_coroutine(void)
{
    static char *stack;
    stack = stack ? stack : malloc(1 << 16);
    ucontext_t caller, callee;
    getcontext(&callee);
    callee.uc_stack = (stack_t){.ss_sp = stack, .ss_size = 1 << 16};
    callee.uc_link = &caller;
    makecontext(&callee, coroutine, 0);
    swapcontext(&caller, &callee);
}
#endif

#define SHAPE(name)                                                                                \
    {                                                                                              \
#name, shape_##name                                                                        \
    }

static const struct {
    const char *name;
    void (*run)(void);
} shapes[] = {
    SHAPE(leaves),    SHAPE(split),  SHAPE(recursion), SHAPE(deep),     SHAPE(callback),
    SHAPE(threads),   SHAPE(signal), SHAPE(altstack),  SHAPE(syscalls), SHAPE(vdso),
    SHAPE(vfork),     SHAPE(wide),   SHAPE(lastcall),  SHAPE(beyond),   SHAPE(abyss),
#ifdef __GLIBC__
    SHAPE(coroutine),
#endif
};

FRAME int main(int argc, char **argv)
{
    for (int i = 2; i < argc; i++)
        for (size_t known = 0; known < sizeof(shapes) / sizeof(shapes[0]); known++)
            if (strcmp(argv[i], shapes[known].name) == 0)
                FOR_MS(strtol(argv[1], NULL, 10))
    shapes[known].run();
    return 0;
}
