/* An ELF file, mapped. It is untrusted, and may shrink or change while we read it. */
#pragma once

#include "arch/arch.h"
#include "base/alloc.h"

#include <gelf.h>
#include <sys/stat.h>

#define BUILD_ID_BYTES 64

struct image {
    Elf *elf;
    int fd; /* -1 for one in memory */
    struct stat status;
    struct bytes file;
    const struct arch *arch; /* NULL for a foreign one */
    GElf_Ehdr header;
    VEC(GElf_Phdr) segments;
    char build_id[BUILD_ID_BYTES * 2 + 1]; /* in hexadecimal; may be empty */
    uint64_t witness_address, witness;     /* the build id's first word, if it is loaded */
    VEC(void *) buffers;                   /* that sections were unpacked into */
};

struct section {
    Elf_Scn *handle; /* NULL if the file has none, or only its header */
    GElf_Shdr header;
};

/* Each takes over its argument, and gives NULL if that is not a usable ELF file. */
struct image *image_open(int fd);
struct image *image_from_memory(void *memory, size_t size);
void image_close(struct image *image);

struct section image_section(const struct image *image, const char *name);
const char *image_section_name(const struct image *image, const GElf_Shdr *header);
/* The contents, unpacked if need be. Empty if they are damaged or unpack to more than `limit`. */
struct bytes image_section_bytes(struct image *image, struct section section, uint64_t limit);

const GElf_Phdr *image_segment_of_type(const struct image *image, unsigned type);
const GElf_Phdr *image_segment_at(const struct image *image, uint64_t address);
/* From `address` to the end of its segment's part of the file. */
struct bytes image_bytes_at(const struct image *image, uint64_t address);
