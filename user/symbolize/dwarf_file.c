#include "symbolize/dwarf_file.h"

#include "base/text.h"
#include "base/units.h"
#include "object/debug_file.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <stdio.h>

#define SECTION_LIMIT (3 * GIB)

static bool is_needed(const char *name)
{
    static const char *const needed[] = {"info", "abbrev", "line",     "line_str",   "str",
                                         "addr", "ranges", "rnglists", "str_offsets"};
    for (size_t i = 0; i < ARRAY_SIZE(needed); i++)
        if (strcmp(strchr(name, '_') + 1, needed[i]) == 0)
            return true;
    return false;
}

/* libdw would unpack every section, locations and macros too, and it skips those in zstd. */
static void prepare_section(struct image *image, Elf_Scn *copy)
{
    struct section section = {elf_getscn(image->elf, elf_ndxscn(copy))};
    if (!gelf_getshdr(section.handle, &section.header))
        return;
    const char *name = image_section_name(image, &section.header);
    GElf_Shdr header = section.header;
    if (!starts_with(name, ".debug_") && !starts_with(name, ".zdebug_"))
        return;
    if (!is_needed(name)) {
        header.sh_type = SHT_NOBITS;
    } else if (header.sh_flags & SHF_COMPRESSED) {
        struct bytes contents = image_section_bytes(image, section, SECTION_LIMIT);
        Elf_Data *data = elf_getdata(copy, NULL);
        if (data) {
            data->d_buf = (void *)contents.data;
            data->d_size = contents.size;
        }
        header.sh_flags &= ~(uint64_t)SHF_COMPRESSED;
    }
    gelf_update_shdr(copy, &header);
}

static Dwarf *begin(struct image *image)
{
    Elf *elf = image && image->fd >= 0 ? elf_begin(image->fd, ELF_C_READ_MMAP_PRIVATE, NULL) : NULL;
    if (!elf)
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        prepare_section(image, section);
    return dwarf_begin_elf(elf, DWARF_C_READ, NULL);
}

static struct image *find_shared(struct object *object, const struct image *image, const char *path,
                                 const char *build_id)
{
    struct image *shared = debug_file_by_build_id(build_id, object->root);
    if (shared || path[0] == '/')
        return shared ? shared : debug_file_at(path, build_id, object->root);
    AUTO_FREE char *link = xasprintf("/proc/self/fd/%d", image->fd);
    AUTO_FREE char *own = realpath(link, NULL);
    const char *beside = own ? own : object->path;
    AUTO_FREE char *relative =
        xasprintf("%.*s%s", (int)(path_basename(beside) - beside), beside, path);
    return debug_file_at(relative, build_id, object->root);
}

Dwarf *dwarf_file_open(struct object *object, struct image *image)
{
    Dwarf *dwarf = begin(image);
    const char *path;
    const void *id;
    ssize_t size = dwarf ? dwelf_dwarf_gnu_debugaltlink(dwarf, &path, &id) : 0;
    if (size <= 0)
        return dwarf;
    char build_id[BUILD_ID_BYTES * 2 + 1] = "";
    for (ssize_t i = 0; i < size && i < BUILD_ID_BYTES; i++)
        snprintf(build_id + 2 * i, 3, "%02x", ((const uint8_t *)id)[i]);
    Dwarf *shared = begin(find_shared(object, image, path, build_id));
    /* Left to itself, libdw would open whatever the path names, be it a FIFO or a device. */
    if (!shared)
        return NULL;
    dwarf_setalt(dwarf, shared);
    return dwarf;
}

static bool is_absent_or_regular(const char *folder, const char *name)
{
    AUTO_FREE char *path = name[0] == '/' ? xstrdup(name) : xasprintf("%s/%s", folder, name);
    AUTO_CLOSE int fd = root_open_file(NULL, path);
    return fd >= 0 || access(path, F_OK) != 0;
}

/* libdw opens a .dwo by itself, in our root: beside the program, or where it was compiled. */
static bool may_open_split(const struct object *object, Dwarf_Die *skeleton)
{
    Dwarf_Attribute attribute;
    const char *name = dwarf_formstring(dwarf_attr(skeleton, DW_AT_dwo_name, &attribute));
    if (!name)
        name = dwarf_formstring(dwarf_attr(skeleton, DW_AT_GNU_dwo_name, &attribute));
    const char *folder = dwarf_formstring(dwarf_attr(skeleton, DW_AT_comp_dir, &attribute));
    AUTO_FREE char *beside =
        xstrndup(object->path, (size_t)(path_basename(object->path) - object->path));
    AUTO_FREE char *compiled =
        xasprintf("%s%s", folder && folder[0] == '/' ? "" : beside, folder ? folder : "");
    return name && is_absent_or_regular(beside, name) && is_absent_or_regular(compiled, name);
}

bool dwarf_file_unit(const struct object *object, Dwarf_CU *unit, Dwarf_Die *functions)
{
    uint8_t type;
    Dwarf_Die split;
    if (dwarf_cu_info(unit, NULL, &type, functions, NULL, NULL, NULL, NULL) != 0)
        return false;
    if (type == DW_UT_skeleton && may_open_split(object, functions) &&
        dwarf_cu_info(unit, NULL, NULL, NULL, &split, NULL, NULL, NULL) == 0 && split.addr)
        *functions = split;
    return true;
}
