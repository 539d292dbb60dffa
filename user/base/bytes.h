/* Bounded reads of untrusted bytes, in either byte order. */
#pragma once

#include <endian.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define HOST_IS_BIG_ENDIAN (__BYTE_ORDER == __BIG_ENDIAN)

/* An unsigned number of 1, 2, 4 or 8 bytes, at any alignment. */
static inline uint64_t load_uint(const void *from, size_t size, bool big_endian)
{
    if (size == 8) {
        uint64_t value;
        memcpy(&value, from, sizeof(value));
        return big_endian ? be64toh(value) : le64toh(value);
    }
    if (size == 4) {
        uint32_t value;
        memcpy(&value, from, sizeof(value));
        return big_endian ? be32toh(value) : le32toh(value);
    }
    if (size == 2) {
        uint16_t value;
        memcpy(&value, from, sizeof(value));
        return big_endian ? be16toh(value) : le16toh(value);
    }
    return *(const uint8_t *)from;
}

static inline int64_t sign_extend(uint64_t value, unsigned bits)
{
    unsigned unused = (64 - bits) % 64;
    return (int64_t)(value << unused) >> unused;
}

struct bytes {
    const uint8_t *data;
    size_t size;
    bool big_endian;
};

/* What follows `offset`; empty if that is past the end. */
static inline struct bytes bytes_from(struct bytes bytes, uint64_t offset)
{
    if (offset >= bytes.size)
        return (struct bytes){NULL, 0, bytes.big_endian};
    return (struct bytes){bytes.data + offset, bytes.size - offset, bytes.big_endian};
}

/* Reads as 0 past the end. */
static inline uint64_t bytes_uint(struct bytes bytes, uint64_t offset, size_t size)
{
    if (offset >= bytes.size || size > bytes.size - offset)
        return 0;
    return load_uint(bytes.data + offset, size, bytes.big_endian);
}

/* NULL unless a whole string lies at `offset`. */
static inline const char *bytes_string(struct bytes bytes, uint64_t offset)
{
    bytes = bytes_from(bytes, offset);
    return bytes.size && memchr(bytes.data, 0, bytes.size) ? (const char *)bytes.data : NULL;
}

/* Takes an unsigned LEB128 number off the front. */
static inline bool bytes_take_varint(struct bytes *bytes, uint64_t *value)
{
    *value = 0;
    for (unsigned shift = 0; bytes->size && shift < 64; shift += 7) {
        uint8_t byte = *bytes->data++;
        bytes->size--;
        *value |= (uint64_t)(byte & 0x7f) << shift;
        if (!(byte & 0x80))
            return true;
    }
    return false;
}

static inline bool bytes_take_signed_varint(struct bytes *bytes, int64_t *value)
{
    size_t size_before = bytes->size;
    uint64_t raw;
    bool whole = bytes_take_varint(bytes, &raw);
    size_t bits = (size_before - bytes->size) * 7;
    *value = whole && bits < 64 ? sign_extend(raw, (unsigned)bits) : (int64_t)raw;
    return whole;
}
