/* Each flag: its names, its help, and how its value is read. */
#pragma once

#include "cli/options.h"

struct flag {
    const char *name;
    char letter;
    unsigned commands;
    const char *value; /* its name in the help; NULL if it takes none */
    const char *help;
    const char *expected; /* what a wrong value should have been */
    /* False if the value is wrong. `field` lies at `offset` in the options. */
    bool (*read)(const char *text, void *field);
    size_t offset;
};

/* Ended by an empty one. */
extern const struct flag flags[];
