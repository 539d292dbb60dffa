#include "base/text.h"

#include "base/alloc.h"

#include <stdint.h>
#include <stdio.h>

/*
 * The length of the printable character at `text`, or 0. mbrtowc() would need a locale, which a
 * static binary in an empty root does not have.
 */
static size_t printable_length(const unsigned char *text, size_t available)
{
    static const uint32_t smallest[] = {0, 0, 0xa0, 0x800, 0x10000};
    if (text[0] < 0x80)
        return text[0] >= 0x20 && text[0] != 0x7f;
    size_t length = text[0] >= 0xf0 ? 4 : text[0] >= 0xe0 ? 3 : 2;
    if (text[0] < 0xc0 || text[0] > 0xf4 || length > available)
        return 0;
    uint32_t code = text[0] & (0x7f >> length);
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3f);
    }
    bool surrogate = code >= 0xd800 && code <= 0xdfff;
    bool line_separator = code == 0x2028 || code == 0x2029;
    return code < smallest[length] || code > 0x10ffff || surrogate || line_separator ? 0 : length;
}

bool text_is_printable(const char *text, size_t length)
{
    for (size_t i = 0, step; i < length; i += step) {
        step = printable_length((const unsigned char *)text + i, length - i);
        if (!step)
            return false;
    }
    return true;
}

char *text_printable(const char *text, size_t limit)
{
    size_t length = strnlen(text, limit);
    char *printable = xcalloc(length * 4 + 1, 1), *end = printable;
    for (size_t i = 0; i < length;) {
        size_t step = printable_length((const unsigned char *)text + i, length - i);
        if (step) {
            end = mempcpy(end, text + i, step);
            i += step;
        } else {
            end += sprintf(end, "\\x%02x", (unsigned char)text[i++]);
        }
    }
    return printable;
}
