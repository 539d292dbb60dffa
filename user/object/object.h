/* A piece of code that processes map: an ELF file, the vDSO, or one process's generated code. */
#pragma once

#include "base/hash.h"
#include "object/fde.h"
#include "object/gopcln.h"
#include "object/jit.h"
#include "object/rule.h"

#define VDSO_NAME "[vdso]"
#define JIT_NAME "[jit]"

struct file_id {
    uint64_t device, inode;
    uint64_t generation; /* 0 where it is not known */
};

/* One address in an object, and all that is remembered about it. */
struct site {
    struct object *object;
    const struct rule *rule;
    uint64_t address;         /* in the file's own addresses; for a caller, inside its call */
    uint32_t location, epoch; /* the recorder's note of its place in the current profile */
    enum {
        CALL_UNCHECKED,
        CALL_FOUND,
        CALL_ABSENT
    } call;
};

struct object {
    unsigned references;
    char *path;
    struct file_id id;
    struct map *registry; /* that lists it under `key` */
    uint64_t key;
    struct root *root;

    int fd; /* held from when the file can be reached until it is first needed */
    bool was_sought, was_reached;
    struct stat status; /* at that time */
    struct image *image, *debug_image;
    bool debug_image_was_sought;
    struct jit *jit;
    struct site jit_site; /* stands for all of its addresses */

    struct fde_table eh_frame, debug_frame;
    bool debug_frame_was_sought, is_go;
    struct go_table go;
    struct map sites, rules;
    size_t sites_at_trim;
};

struct object *object_create(const char *path);
struct object *object_hold(struct object *object);
void object_release(struct object *object);

/* Each gives the object its contents, and takes over the argument. */
void object_use_file(struct object *object, int fd, struct root *root);
void object_use_image(struct object *object, struct image *image);
void object_use_jit(struct object *object, struct jit *jit);

/* Whether the file has been written to since it was reached. Its contents are then worthless. */
bool object_has_changed(const struct object *object);

/* NULL if the file was not reached, or is no ELF file. */
struct image *object_image(struct object *object);
struct image *object_debug_image(struct object *object);

/* Looks in .eh_frame, then in .debug_frame. */
bool object_find_fde(struct object *object, uint64_t address, struct fde *fde);
/* Frees what is cached about its addresses. No pointer to a site may be in use. */
void object_forget_sites(struct object *object);
