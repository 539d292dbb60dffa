/* A library whose one function is called NAME. */
#include "work.h"

#ifndef NAME
#define NAME plugin
#endif

FRAME void NAME(long milliseconds)
{
    FOR_MS(milliseconds)
    SPIN(100000);
}

void (*entry)(long) = NAME;
