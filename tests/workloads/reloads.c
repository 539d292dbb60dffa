/* reloads DEPTH MILLISECONDS LIBRARY...: under that many 4 KB frames, runs each library in turn. */
#include "work.h"

#include <dlfcn.h>
#include <stdio.h>

FRAME void run_libraries(long milliseconds, char **paths)
{
    for (; *paths; paths++) {
        void *library = dlopen(*paths, RTLD_NOW);
        void (**entry)(long) = dlsym(library, "entry");
        printf("%p\n", (void *)*entry);
        (*entry)(milliseconds);
        dlclose(library);
    }
}

FRAME void heavy(long depth, char **arguments)
{
    volatile char ballast[4000];
    ballast[0] = 1;
    if (depth > 1)
        heavy(depth - 1, arguments);
    else
        run_libraries(strtol(arguments[0], NULL, 10), arguments + 1);
    sink += (unsigned)ballast[0];
}

FRAME int main(int argc, char **argv)
{
    if (argc > 2)
        heavy(strtol(argv[1], NULL, 10), argv + 2);
    return 0;
}
