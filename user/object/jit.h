/* Follows the files in which one process names its generated code: a perf map and a jitdump. */
#pragma once

#include "object/jit_table.h"
#include "object/root.h"

#define JIT_FILE_BYTES_LIMIT (1 << 30)

struct jit_file {
    char *path;
    ino_t inode;
    uint64_t position;
    uint64_t last_word; /* before `position`: a file that was written anew has another there */
};

struct jit {
    struct root *root;
    uid_t owner;
    uint64_t started; /* by the wall clock. An older file is that of an earlier owner of the PID */
    uint64_t read_at;
    bool is_behind; /* the table may still hold names that the files have replaced */
    struct jit_file perf_map, dump;
    struct jit_table table;
    const char *refusal; /* why a file was not read, if one was not */
    const char *advice;  /* how to make this runtime write names */
    const char *warning; /* why its stacks may lack frames, if so */
};

struct jit *jit_create(struct root *root, pid_t inner_pid, uid_t owner, uint64_t started);
void jit_destroy(struct jit *jit);
void jit_use_dump(struct jit *jit, const char *path);

/* Reads what the files have gained, a few MiB at most. Returns whether there is more. */
bool jit_catch_up(struct jit *jit);
/* The name that the code at `address` had at about `time`, or NULL. Valid until the next call. */
const char *jit_name(struct jit *jit, uint64_t address, uint64_t time);
