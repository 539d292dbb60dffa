#include "object/image.h"

#include "base/text.h"

#include <libdeflate.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <zstd.h>

#define SEGMENT_LIMIT 256
#define NOTE_BYTES_LIMIT 65536
#define COMPRESS_ZSTD 2 /* ELFCOMPRESS_ZSTD, which glibc 2.36 lacks */

/* A page past the end of a file that shrank reads as zeros; object_has_changed() tells later. */
static void cover_lost_page(int number, siginfo_t *info, void *context)
{
    (void)context;
    size_t page_size = (size_t)getpagesize();
    char *page = (char *)info->si_addr - (uintptr_t)info->si_addr % page_size;
    if (info->si_code != BUS_ADRERR ||
        mmap(page, page_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
             0) == MAP_FAILED) {
        signal(number, SIG_DFL);
        raise(number);
    }
}

static void prepare_once(void)
{
    static bool prepared;
    if (prepared)
        return;
    prepared = true;
    elf_version(EV_CURRENT);
    sigaction(SIGBUS, &(struct sigaction){.sa_sigaction = cover_lost_page, .sa_flags = SA_SIGINFO},
              NULL);
}

/* libelf allocates for every section at once, and an extended count can claim billions. */
static bool has_plain_section_count(struct bytes header)
{
    bool is_64 = bytes_uint(header, EI_CLASS, 1) == ELFCLASS64;
    return is_64 ? bytes_uint(header, offsetof(Elf64_Ehdr, e_shnum), 2) ||
                       !bytes_uint(header, offsetof(Elf64_Ehdr, e_shoff), 8)
                 : bytes_uint(header, offsetof(Elf32_Ehdr, e_shnum), 2) ||
                       !bytes_uint(header, offsetof(Elf32_Ehdr, e_shoff), 4);
}

static struct bytes file_part(const struct image *image, uint64_t offset, uint64_t size)
{
    struct bytes part = bytes_from(image->file, offset);
    if (part.size > size)
        part.size = size;
    return part;
}

static void find_build_id(struct image *image, struct bytes notes, uint64_t address,
                          uint64_t alignment)
{
    uint64_t round = alignment == 8 ? 7 : 3;
    for (uint64_t at = 0; at + 16 <= notes.size && at < NOTE_BYTES_LIMIT;) {
        uint64_t name_size = bytes_uint(notes, at, 4), size = bytes_uint(notes, at + 4, 4);
        uint64_t contents = (at + 12 + name_size + round) & ~round;
        if (bytes_uint(notes, at + 8, 4) == NT_GNU_BUILD_ID && name_size == 4 &&
            memcmp(notes.data + at + 12, "GNU", 4) == 0 && size <= BUILD_ID_BYTES) {
            for (size_t i = 0; i < size; i++)
                snprintf(image->build_id + 2 * i, 3, "%02x",
                         (uint8_t)bytes_uint(notes, contents + i, 1));
            image->witness = size >= 8 ? bytes_uint(notes, contents, 8) : 0;
            image->witness_address = image->witness && address ? address + contents : 0;
        }
        at = (contents + size + round) & ~round;
    }
}

static bool read_headers(struct image *image)
{
    if (!image->elf || !gelf_getehdr(image->elf, &image->header))
        return false;
    const unsigned char *identity = image->header.e_ident;
    image->file.data = (const uint8_t *)elf_rawfile(image->elf, &image->file.size);
    image->file.big_endian = identity[EI_DATA] == ELFDATA2MSB;
    image->arch = arch_for_elf(image->header.e_machine, identity[EI_CLASS] == ELFCLASS64 ? 8 : 4,
                               image->file.big_endian);
    if (!image->file.data || image->header.e_phnum > SEGMENT_LIMIT)
        return false;
    GElf_Phdr segment;
    for (int i = 0; i < image->header.e_phnum && gelf_getphdr(image->elf, i, &segment); i++) {
        vec_push(&image->segments, segment);
        if (segment.p_type == PT_NOTE)
            find_build_id(image, file_part(image, segment.p_offset, segment.p_filesz),
                          segment.p_vaddr, segment.p_align);
    }
    /* In a separate debug file, the program headers may point at nothing. */
    struct section note = image_section(image, ".note.gnu.build-id");
    if (note.handle)
        find_build_id(image, file_part(image, note.header.sh_offset, note.header.sh_size),
                      note.header.sh_addr, 4);
    return true;
}

static struct image *keep_if_valid(struct image *image)
{
    if (read_headers(image))
        return image;
    image_close(image);
    return NULL;
}

struct image *image_open(int fd)
{
    if (fd < 0)
        return NULL;
    prepare_once();
    struct image *image = xcalloc(1, sizeof(*image));
    image->fd = fd;
    uint8_t header[sizeof(Elf64_Ehdr)];
    if (fstat(fd, &image->status) == 0 && pread(fd, header, sizeof(header), 0) == sizeof(header) &&
        memcmp(header, ELFMAG, SELFMAG) == 0 &&
        has_plain_section_count((struct bytes){header, sizeof(header), false})) {
        /* libelf would read the whole file if its own mmap failed. */
        void *memory = mmap(NULL, (size_t)image->status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
        if (memory != MAP_FAILED) {
            munmap(memory, (size_t)image->status.st_size);
            image->elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
        }
    }
    return keep_if_valid(image);
}

struct image *image_from_memory(void *memory, size_t size)
{
    if (!memory)
        return NULL;
    prepare_once();
    struct image *image = xcalloc(1, sizeof(*image));
    image->fd = -1;
    vec_push(&image->buffers, memory);
    if (has_plain_section_count((struct bytes){memory, size, false}))
        image->elf = elf_memory(memory, size);
    return keep_if_valid(image);
}

void image_close(struct image *image)
{
    if (!image)
        return;
    elf_end(image->elf);
    close_indirect(&image->fd);
    vec_foreach (buffer, &image->buffers)
        free(*buffer);
    vec_free(&image->buffers);
    vec_free(&image->segments);
    free(image);
}

const char *image_section_name(const struct image *image, const GElf_Shdr *header)
{
    GElf_Shdr names;
    if (!gelf_getshdr(elf_getscn(image->elf, image->header.e_shstrndx), &names))
        return "";
    struct bytes name =
        bytes_from(file_part(image, names.sh_offset, names.sh_size), header->sh_name);
    name.size = name.size < 64 ? name.size : 64;
    return bytes_string(name, 0) ? (const char *)name.data : "";
}

struct section image_section(const struct image *image, const char *name)
{
    struct section section = {0};
    while (image && (section.handle = elf_nextscn(image->elf, section.handle))) {
        if (!gelf_getshdr(section.handle, &section.header) || section.header.sh_type == SHT_NOBITS)
            continue;
        const char *found = image_section_name(image, &section.header);
        /* Old toolchains mark a compressed .debug_x by naming it .zdebug_x. */
        if (strcmp(found, name) == 0 ||
            (starts_with(found, ".zdebug") && !strcmp(found + 2, name + 1)))
            return section;
    }
    return (struct section){0};
}

/* zlib would take half of the time that lines from a Debian debug package need. */
static bool inflate_exactly(struct bytes packed, uint8_t *buffer, size_t size)
{
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    bool is_whole =
        inflater && libdeflate_zlib_decompress(inflater, packed.data, packed.size, buffer, size,
                                               NULL) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(inflater);
    return is_whole;
}

static struct bytes unpack(struct image *image, struct bytes packed, uint64_t method, uint64_t size)
{
    uint8_t *buffer = packed.size ? malloc(size + 1) : NULL;
    bool whole = buffer && (method == COMPRESS_ZSTD
                                ? ZSTD_decompress(buffer, size, packed.data, packed.size) == size
                                : inflate_exactly(packed, buffer, size));
    if (!whole) {
        free(buffer);
        return (struct bytes){0};
    }
    vec_push(&image->buffers, buffer);
    return (struct bytes){buffer, size, image->file.big_endian};
}

struct bytes image_section_bytes(struct image *image, struct section section, uint64_t limit)
{
    if (!section.handle)
        return (struct bytes){0};
    struct bytes raw = file_part(image, section.header.sh_offset, section.header.sh_size);
    uint64_t method = ELFCOMPRESS_ZLIB, size, header_size;
    if (section.header.sh_flags & SHF_COMPRESSED) {
        size_t word = gelf_getclass(image->elf) == ELFCLASS64 ? 8 : 4;
        method = bytes_uint(raw, 0, 4);
        size = bytes_uint(raw, word, word);
        header_size = 3 * word;
    } else if (starts_with(image_section_name(image, &section.header), ".zdebug")) {
        size = bytes_uint((struct bytes){raw.data, raw.size, true}, 4, 8);
        header_size = 12;
    } else {
        return raw.size <= limit ? raw : (struct bytes){0};
    }
    return size <= limit ? unpack(image, bytes_from(raw, header_size), method, size)
                         : (struct bytes){0};
}

const GElf_Phdr *image_segment_of_type(const struct image *image, unsigned type)
{
    vec_foreach (segment, &image->segments)
        if (segment->p_type == type)
            return segment;
    return NULL;
}

const GElf_Phdr *image_segment_at(const struct image *image, uint64_t address)
{
    vec_foreach (segment, &image->segments)
        if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_filesz)
            return segment;
    return NULL;
}

struct bytes image_bytes_at(const struct image *image, uint64_t address)
{
    const GElf_Phdr *segment = image_segment_at(image, address);
    if (!segment)
        return (struct bytes){0};
    return bytes_from(file_part(image, segment->p_offset, segment->p_filesz),
                      address - segment->p_vaddr);
}
