/* Takes one arm of a test nine times as often as the other, after a trap that tells a tracer to
 * begin. */
#include "work.h"

FRAME void often(void)
{
    sink += 3;
}

FRAME void seldom(void)
{
    sink += 5;
}

FRAME void choose(int round)
{
    if (round % 10)
        often();
    else
        seldom();
    sink++;
}

int main(void)
{
    __asm__ volatile("int3");
    for (int round = 0; round < 2000; round++)
        choose(round);
    _Exit(0);
}
