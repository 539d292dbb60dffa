/* Builds a file into the binary. The Makefile must list it as a prerequisite. */
#pragma once

/* Declares `name`, which ends with a NUL at `name`_end. */
#define EMBED(name, path)                                                                          \
    __asm__(".pushsection .rodata\n.balign 8\n" #name ": .incbin \"" path "\"\n" #name             \
            "_end: .byte 0\n.popsection");                                                         \
    extern const char name[] __attribute__((visibility("hidden"))),                                \
        name##_end[] __attribute__((visibility("hidden")))
