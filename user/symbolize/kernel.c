#include "symbolize/kernel.h"

#include <stdio.h>

#define FUNCTION_BYTES_LIMIT (1 << 16)

static void ask_kernel(const struct program *program, struct query *query)
{
    char name[KERNEL_NAME_BYTES];
    /* Without a name it gives the bare address, which has no offset. */
    if (program_name_address(program, query->address, name) && strchr(name, '+'))
        query->symbol = xstrndup(name, strcspn(name, "+"));
}

/* Lines read "ADDRESS TYPE NAME[\t[MODULE]]". They have no sizes, and modules' are not sorted. */
static void read_kallsyms(query_list *queries)
{
    FILE *file = fopen("/proc/kallsyms", "re");
    AUTO_FREE char *line = NULL;
    AUTO_FREE struct nearest {
        uint64_t start;
        char *name; /* NULL if it is not code */
    } *nearest = xcalloc(queries->count + 1, sizeof(*nearest));
    for (size_t size = 0; file && getline(&line, &size, file) > 0;) {
        char *rest;
        uint64_t start = strtoull(line, &rest, 16);
        struct nearest *slot = &nearest[queries_from(queries, start) - queries->items];
        if (start <= slot->start || strlen(rest) < 4)
            continue;
        free(slot->name);
        bool is_code = strchr("tTwW", rest[1]) && strncmp(rest + 3, "_etext", 6) != 0;
        *slot =
            (struct nearest){start, is_code ? xstrndup(rest + 3, strcspn(rest + 3, "\t\n")) : NULL};
    }
    if (file)
        fclose(file);
    const struct nearest *symbol = nearest;
    for (size_t i = 0; i < queries->count; i++) {
        struct query *query = &queries->items[i];
        symbol = nearest[i].start ? &nearest[i] : symbol;
        if (!query->symbol && symbol->name && query->address - symbol->start < FUNCTION_BYTES_LIMIT)
            query->symbol = xstrdup(symbol->name);
    }
    for (size_t i = 0; i <= queries->count; i++)
        free(nearest[i].name);
}

void kernel_match(const struct program *program, const struct jit_table *loaded,
                  query_list *queries)
{
    vec_foreach (query, queries) {
        const char *name = jit_table_name(loaded, query->address);
        if (name)
            query->symbol = xstrdup(name);
        else if (program->namer_fd >= 0)
            ask_kernel(program, query);
    }
    if (program->namer_fd < 0)
        read_kallsyms(queries);
}
