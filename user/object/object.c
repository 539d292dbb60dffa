#include "object/object.h"

#include "base/clock.h"
#include "base/units.h"
#include "object/debug_file.h"

#define FRAME_SECTION_LIMIT (256 * MIB)

struct object *object_create(const char *path)
{
    struct object *object = xcalloc(1, sizeof(*object));
    object->references = 1;
    object->path = xstrdup(path);
    object->fd = -1;
    return object;
}

struct object *object_hold(struct object *object)
{
    if (object)
        object->references++;
    return object;
}

static void free_values(struct map *map)
{
    size_t cursor = 0;
    for (void *value; (value = map_next(map, &cursor));)
        free(value);
    map_free(map);
}

void object_forget_sites(struct object *object)
{
    free_values(&object->sites);
    free_values(&object->rules);
}

void object_release(struct object *object)
{
    if (!object || --object->references)
        return;
    if (object->registry && map_get(object->registry, object->key) == object)
        map_remove(object->registry, object->key);
    object_forget_sites(object);
    fde_table_free(&object->eh_frame);
    fde_table_free(&object->debug_frame);
    image_close(object->image);
    image_close(object->debug_image);
    close_indirect(&object->fd);
    jit_destroy(object->jit);
    root_release(object->root);
    free(object->path);
    free(object);
}

void object_use_file(struct object *object, int fd, struct root *root)
{
    object->fd = fd;
    object->was_reached = fstat(fd, &object->status) == 0;
    object->root = root;
}

bool object_has_changed(const struct object *object)
{
    int fd = object->image ? object->image->fd : object->fd;
    struct stat now;
    return fd >= 0 && (fstat(fd, &now) != 0 || now.st_size != object->status.st_size ||
                       timespec_ns(now.st_mtim) != timespec_ns(object->status.st_mtim));
}

/* Section headers may be stripped, so the program header is asked first. */
static void find_eh_frame(struct fde_table *table, struct image *image)
{
    *table = (struct fde_table){.word_size = image->arch->word_size, .is_eh_frame = true};
    const GElf_Phdr *header = image_segment_of_type(image, PT_GNU_EH_FRAME);
    if (header)
        table->address =
            fde_table_use_header(table, image_bytes_at(image, header->p_vaddr), header->p_vaddr);
    if (table->search_table.size) {
        table->entries = image_bytes_at(image, table->address);
        return;
    }
    struct section section = image_section(image, ".eh_frame");
    table->address = section.header.sh_addr;
    table->entries = image_section_bytes(image, section, FRAME_SECTION_LIMIT);
}

void object_use_image(struct object *object, struct image *image)
{
    if (!image || !image->arch) {
        image_close(image);
        return;
    }
    object->image = image;
    object->was_reached = true;
    find_eh_frame(&object->eh_frame, image);
    object->is_go = go_table_find(&object->go, image);
}

void object_use_jit(struct object *object, struct jit *jit)
{
    static const struct rule no_rule = {.kind = RULE_NONE};
    object->jit = jit;
    object->jit_site = (struct site){.object = object, .rule = &no_rule};
}

struct image *object_image(struct object *object)
{
    if (object->fd >= 0 && !object_has_changed(object))
        object_use_image(object, image_open(take_fd(&object->fd)));
    return object->image;
}

struct image *object_debug_image(struct object *object)
{
    if (!object->debug_image_was_sought && object_image(object)) {
        object->debug_image_was_sought = true;
        object->debug_image = debug_file_find(object->image, object->path, object->root);
    }
    return object->debug_image;
}

static void find_debug_frame(struct object *object)
{
    struct image *image = object->image;
    if (!image_section(image, ".debug_frame").handle)
        image = object_debug_image(object);
    object->debug_frame_was_sought = true;
    object->debug_frame = (struct fde_table){
        .word_size = object->image->arch->word_size,
        .entries =
            image_section_bytes(image, image_section(image, ".debug_frame"), FRAME_SECTION_LIMIT),
    };
}

bool object_find_fde(struct object *object, uint64_t address, struct fde *fde)
{
    if (!object->image)
        return false;
    if (fde_find(&object->eh_frame, address, fde))
        return true;
    if (!object->debug_frame_was_sought)
        find_debug_frame(object);
    return fde_find(&object->debug_frame, address, fde);
}
