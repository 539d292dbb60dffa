#include "symbolize/later.h"

#include "symbolize/symbolize.h"

#include <errno.h>
#include <fts.h>

static int worth_of(const struct image *image)
{
    return !image                                       ? 0
           : image_section(image, ".debug_info").handle ? 3
           : image_section(image, ".symtab").handle     ? 2
                                                        : 1;
}

static bool has_code(const struct image *image)
{
    return image_section(image, ".text").handle;
}

/* An object takes the file with the code, and the one with the most to tell about it. */
static void offer(struct profile *profile, struct profile_mapping *mapping, const char *path,
                  const struct image *image)
{
    if (!mapping->object)
        mapping->object = object_create(profile_text(profile, mapping->file));
    struct object *object = mapping->object;
    object->debug_image_was_sought = true;
    if (worth_of(image) > worth_of(object->debug_image)) {
        image_close(object->debug_image);
        object->debug_image = image_open(root_open_file(NULL, path));
    }
    if (object->fd < 0 || has_code(image)) {
        close_indirect(&object->fd);
        object_use_file(object, root_open_file(NULL, path), NULL);
    }
}

static bool find_files(struct profile *profile, const char *folder, struct error *error)
{
    FTS *walk = access(folder, R_OK) == 0
                    ? fts_open((char *[]){(char *)folder, NULL}, FTS_LOGICAL | FTS_NOCHDIR, NULL)
                    : NULL;
    if (!walk)
        return fail(error, "cannot read --debug-dir %s: %s; check the path", folder,
                    strerror(errno));
    for (FTSENT *entry; (entry = fts_read(walk));) {
        struct image *image =
            entry->fts_info == FTS_F ? image_open(root_open_file(NULL, entry->fts_path)) : NULL;
        vec_foreach (mapping, &profile->mappings)
            if (image && mapping->build_id &&
                !strcmp(profile_text(profile, mapping->build_id), image->build_id))
                offer(profile, mapping, entry->fts_path, image);
        image_close(image);
    }
    fts_close(walk);
    return true;
}

/* Ours are in the file's own addresses. Other profilers give those of the process. */
static uint64_t bias_of(const struct profile_mapping *mapping, const struct image *image)
{
    vec_foreach (segment, &image->segments) {
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X))
            continue;
        if (mapping->start == segment->p_vaddr || image->header.e_type == ET_EXEC)
            return 0;
        return has_code(image)
                   ? mapping->start - mapping->offset + segment->p_offset - segment->p_vaddr
                   : mapping->start - segment->p_vaddr / 4096 * 4096;
    }
    return 0;
}

bool symbolize_from_folder(struct profile *profile, const char *folder, struct error *error)
{
    if (!find_files(profile, folder, error))
        return false;
    size_t found = 0;
    vec_foreach (mapping, &profile->mappings) {
        if (mapping->object && object_image(mapping->object)) {
            mapping->bias = bias_of(mapping, mapping->object->image);
            found++;
        }
    }
    if (!found)
        log_line("no file in %s has a build id of this profile; give the debug files of the very "
                 "builds that ran",
                 folder);
    vec_foreach (location, &profile->locations)
        if (profile->mappings.items[location->mapping].object &&
            location_is_nameless(profile, location))
            location->line_count = 0;
    symbolize(profile, &(struct symbolizer){SYMBOLS_LINES});
    return true;
}
