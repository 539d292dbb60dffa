/* A library whose one function is called NAME, with a frame of BALLAST bytes. */
#include "work.h"

#ifndef NAME
#define NAME plugin
#endif
#ifndef BALLAST
#define BALLAST 1
#endif

FRAME void NAME(long milliseconds)
{
    volatile char ballast[BALLAST];
    ballast[0] = 1;
    FOR_MS(milliseconds)
    SPIN(100000);
    sink += (unsigned)ballast[0];
}

void (*entry)(long) = NAME;
