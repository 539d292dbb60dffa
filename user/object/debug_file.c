#include "object/debug_file.h"

#include "base/text.h"
#include "base/units.h"

#include <limits.h>
#include <lzma.h>
#include <zlib.h>

#define DEBUG_FOLDER "/usr/lib/debug"
#define CHECKSUM_LIMIT (2 * GIB)
#define EMBEDDED_LIMIT (128 * MIB)

struct image *debug_file_at(const char *path, const char *build_id, const struct root *root)
{
    struct image *image = image_open(root_open_file(root, path));
    if (image && strcmp(image->build_id, build_id) == 0)
        return image;
    image_close(image);
    return root && !root_is_ours(root) ? debug_file_at(path, build_id, NULL) : NULL;
}

struct image *debug_file_by_build_id(const char *build_id, const struct root *root)
{
    if (strlen(build_id) < 4)
        return NULL;
    AUTO_FREE char *path =
        xasprintf(DEBUG_FOLDER "/.build-id/%.2s/%s.debug", build_id, build_id + 2);
    return debug_file_at(path, build_id, root);
}

static bool belongs_to(const struct image *program, const struct image *image, uint64_t checksum)
{
    if (image->status.st_ino == program->status.st_ino &&
        image->status.st_dev == program->status.st_dev)
        return false;
    return program->build_id[0] || (image->file.size <= CHECKSUM_LIMIT &&
                                    crc32_z(0, image->file.data, image->file.size) == checksum);
}

static struct image *by_debug_link(struct image *program, const char *path, const struct root *root)
{
    struct bytes link =
        image_section_bytes(program, image_section(program, ".gnu_debuglink"), PATH_MAX);
    const char *name = bytes_string(link, 0);
    if (!name || strchr(name, '/'))
        return NULL;
    static const char *const places[][2] = {{"", ""}, {"", ".debug/"}, {DEBUG_FOLDER, ""}};
    for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
        AUTO_FREE char *candidate =
            xasprintf("%s%.*s%s%s", places[i][0], (int)(path_basename(path) - path), path,
                      places[i][1], name);
        struct image *image = debug_file_at(candidate, program->build_id, root);
        if (image && belongs_to(program, image, bytes_uint(link, link.size - 4, 4)))
            return image;
        image_close(image);
    }
    return NULL;
}

struct image *debug_file_find(struct image *program, const char *path, const struct root *root)
{
    struct image *image = debug_file_by_build_id(program->build_id, root);
    return image ? image : by_debug_link(program, path, root);
}

struct image *debug_file_embedded(struct image *program)
{
    struct bytes packed =
        image_section_bytes(program, image_section(program, ".gnu_debugdata"), EMBEDDED_LIMIT);
    if (!packed.size)
        return NULL;
    uint8_t *buffer = malloc(EMBEDDED_LIMIT); /* only the part that is written takes memory */
    uint64_t memory_limit = EMBEDDED_LIMIT;
    size_t taken = 0, size = 0;
    if (buffer && lzma_stream_buffer_decode(&memory_limit, 0, NULL, packed.data, &taken,
                                            packed.size, buffer, &size, EMBEDDED_LIMIT) == LZMA_OK)
        return image_from_memory(buffer, size);
    free(buffer);
    return NULL;
}
