/* Which samples a reader takes from its files. */
#pragma once

#include "profile/profile.h"

#include <regex.h>

struct label_test {
    char *key;
    const char *value; /* within the allocation of `key` */
};

struct selection {
    VEC(struct label_test) labels; /* values for one key are alternatives */
    uint64_t since, until;         /* by the wall clock; 0 is no bound */
    regex_t *focus, *ignore;
    bool drops_labels, drops_ids; /* the second: only pid, tid and the ids of containers and pods */
};

/* Reads "KEY=VALUE". */
bool selection_add_label(struct selection *selection, const char *text);
void selection_free(struct selection *selection);

bool selection_takes_labels(const struct selection *selection, const struct profile *profile,
                            const struct label *labels, size_t count);
/* Applies `focus` and `ignore`, which match the names of functions and files, as in pprof. */
void selection_filter_stacks(const struct selection *selection, struct profile *profile);
