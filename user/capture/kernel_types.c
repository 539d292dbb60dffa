#include "capture/kernel_types.h"

#include "base/alloc.h"
#include "base/files.h"
#include "base/hash.h"
#include "capture/host.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>

struct extract {
    const char *kernel_names;
    VEC(const struct btf_type *) kernel_types; /* by id, from 1 */
    struct map new_ids;
    VEC(const struct btf_type *) kept; /* by new id, from 1 */
    VEC(uint8_t) types;
    VEC(char) names;
};

/* 0 for a kind that is newer than we are. */
static size_t size_of(const struct btf_type *type)
{
    static const struct {
        uint8_t once, each;
    } tails[BTF_KIND_ENUM64 + 1] = {
        [BTF_KIND_INT] = {sizeof(uint32_t)},
        [BTF_KIND_ARRAY] = {sizeof(struct btf_array)},
        [BTF_KIND_VAR] = {sizeof(struct btf_var)},
        [BTF_KIND_DECL_TAG] = {sizeof(struct btf_decl_tag)},
        [BTF_KIND_STRUCT] = {0, sizeof(struct btf_member)},
        [BTF_KIND_UNION] = {0, sizeof(struct btf_member)},
        [BTF_KIND_ENUM] = {0, sizeof(struct btf_enum)},
        [BTF_KIND_ENUM64] = {0, sizeof(struct btf_enum64)},
        [BTF_KIND_FUNC_PROTO] = {0, sizeof(struct btf_param)},
        [BTF_KIND_DATASEC] = {0, sizeof(struct btf_var_secinfo)},
    };
    unsigned kind = btf_kind(type);
    return kind < ARRAY_SIZE(tails)
               ? sizeof(*type) + tails[kind].once + tails[kind].each * btf_vlen(type)
               : 0;
}

static uint32_t keep_type(struct extract *extract, uint32_t id)
{
    if (!id || id > extract->kernel_types.count)
        return 0;
    if (!map_get(&extract->new_ids, id)) {
        vec_push(&extract->kept, extract->kernel_types.items[id - 1]);
        map_put(&extract->new_ids, id, (void *)extract->kept.count);
    }
    return (uint32_t)(uintptr_t)map_get(&extract->new_ids, id);
}

static uint32_t keep_name(struct extract *extract, uint32_t offset)
{
    const char *name = extract->kernel_names + offset;
    size_t at = extract->names.count, size = strlen(name) + 1;
    vec_reserve(&extract->names, at + size);
    memcpy(extract->names.items + at, name, size);
    extract->names.count += size;
    return offset ? (uint32_t)at : 0;
}

/* No relocation follows a pointer, so each becomes a void *. */
static void write_type(struct extract *extract, const struct btf_type *original)
{
    size_t size = size_of(original);
    vec_reserve(&extract->types, extract->types.count + size);
    struct btf_type *type = memcpy(extract->types.items + extract->types.count, original, size);
    type->name_off = keep_name(extract, type->name_off);
    if (btf_is_ptr(type)) {
        type->type = 0;
    } else if (btf_is_mod(type) || btf_is_typedef(type)) {
        type->type = keep_type(extract, type->type);
    } else if (btf_is_array(type)) {
        btf_array(type)->type = keep_type(extract, btf_array(type)->type);
        btf_array(type)->index_type = keep_type(extract, btf_array(type)->index_type);
    } else if (btf_is_any_enum(type)) {
        type->info &= ~0xffffU; /* nor asks for an enum's values */
    }
    for (int i = 0; btf_is_composite(type) && i < btf_vlen(type); i++) {
        struct btf_member *member = btf_members(type) + i;
        member->name_off = keep_name(extract, member->name_off);
        member->type = keep_type(extract, member->type);
    }
    extract->types.count += size_of(type);
}

/* To CO-RE, task_struct___x86 is task_struct. */
static uint64_t hash_of_name(const char *name)
{
    const char *flavour = strstr(name, "___");
    return hash_bytes(name, flavour ? (size_t)(flavour - name) : strlen(name));
}

static void keep_namesakes(struct extract *extract, const struct btf *ours,
                           const struct btf_header *header)
{
    struct map wanted = {0};
    for (uint32_t id = 1; id < btf__type_cnt(ours); id++) {
        const struct btf_type *type = btf__type_by_id(ours, id);
        if (btf_is_struct(type) && type->name_off)
            map_put(&wanted, hash_of_name(btf__name_by_offset(ours, type->name_off)), &wanted);
    }
    const char *types = (const char *)header + header->hdr_len + header->type_off;
    for (size_t at = 0, size; at < header->type_len && (size = size_of((const void *)(types + at)));
         at += size) {
        const struct btf_type *type = (const void *)(types + at);
        vec_push(&extract->kernel_types, type);
        if (btf_is_struct(type) &&
            map_get(&wanted, hash_of_name(extract->kernel_names + type->name_off)))
            keep_type(extract, (uint32_t)extract->kernel_types.count);
    }
    map_free(&wanted);
}

static bool extract_from(const struct btf_header *kernel, const struct btf *ours, int output)
{
    struct extract extract = {(const char *)kernel + kernel->hdr_len + kernel->str_off};
    keep_name(&extract, 0);
    keep_namesakes(&extract, ours, kernel);
    for (size_t i = 0; i < extract.kept.count; i++)
        write_type(&extract, extract.kept.items[i]);
    uint32_t type_bytes = (uint32_t)extract.types.count;
    struct btf_header header = {BTF_MAGIC,
                                BTF_VERSION,
                                .hdr_len = sizeof(header),
                                .type_len = type_bytes,
                                .str_off = type_bytes,
                                .str_len = (uint32_t)extract.names.count};
    struct iovec parts[] = {{&header, sizeof(header)},
                            {extract.types.items, type_bytes},
                            {extract.names.items, header.str_len}};
    bool is_written = writev(output, parts, ARRAY_SIZE(parts)) ==
                      (ssize_t)(sizeof(header) + type_bytes + header.str_len);
    vec_free(&extract.kernel_types);
    map_free(&extract.new_ids);
    vec_free(&extract.kept);
    vec_free(&extract.types);
    vec_free(&extract.names);
    return is_written;
}

bool kernel_types_extract(const struct btf *ours, int output)
{
    AUTO_CLOSE int fd = open(KERNEL_BTF_PATH, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0)
        return false;
    /* From Linux 6.16 the file can be mapped, which is far cheaper than reading it. */
    size_t size = (size_t)status.st_size;
    void *mapped = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (mapped == MAP_FAILED) {
        AUTO_FREE void *contents = read_all(fd, size, NULL);
        return contents && extract_from(contents, ours, output);
    }
    bool is_written = extract_from(mapped, ours, output);
    munmap(mapped, size);
    return is_written;
}
