#include "input/folded_read.h"

#include "base/text.h"

#include <ctype.h>
#include <math.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define KERNEL_SUFFIX "_[k]"

struct span {
    const char *start, *end;
};

/* The next line without its blanks. It is empty for a comment. */
static struct span take_line(struct bytes *text)
{
    struct span line = {(const char *)text->data, memchr(text->data, '\n', text->size)};
    line.end = line.end ? line.end : line.start + text->size;
    *text = bytes_from(*text, (size_t)(line.end - line.start) + 1);
    if (line.end - line.start >= 3 && memcmp(line.start, BYTE_ORDER_MARK, 3) == 0)
        line.start += 3;
    while (line.end > line.start && isspace((unsigned char)line.end[-1]))
        line.end--;
    while (line.start < line.end && isspace((unsigned char)*line.start))
        line.start++;
    if (line.end - line.start >= 2 && memcmp(line.start, "# ", 2) == 0)
        line.end = line.start;
    return line;
}

/* Takes the count off the line's end. */
static bool take_count(struct span *line, int64_t *count)
{
    const char *digits = line->end;
    while (digits > line->start && (isdigit((unsigned char)digits[-1]) || digits[-1] == '.'))
        digits--;
    if (digits == line->end || line->end - digits > 18 || digits == line->start ||
        !isblank((unsigned char)digits[-1]))
        return false;
    char number[20] = "";
    memcpy(number, digits, (size_t)(line->end - digits));
    *count = strchr(number, '.') ? llround(strtod(number, NULL)) : strtoll(number, NULL, 10);
    for (line->end = digits; isblank((unsigned char)line->end[-1]);)
        line->end--;
    return true;
}

bool folded_is_likely(struct bytes text)
{
    if (memchr(text.data, 0, text.size < 4096 ? text.size : 4096))
        return false;
    while (text.size) {
        struct span line = take_line(&text);
        int64_t count;
        if (line.start != line.end)
            return take_count(&line, &count);
    }
    return true;
}

static uint32_t location_of(struct profile *profile, struct span frame)
{
    size_t length = (size_t)(frame.end - frame.start), suffix = strlen(KERNEL_SUFFIX);
    uint32_t mapping = 0;
    if (length > suffix && memcmp(frame.end - suffix, KERNEL_SUFFIX, suffix) == 0) {
        length -= suffix;
        mapping = profile_mapping(
            profile, (struct profile_mapping){profile_string(profile, KERNEL_FILE),
                                              .limit = UINT64_MAX, .has_functions = true});
    }
    struct line line = {
        profile_function(profile, (struct function){profile_bytes(profile, frame.start, length)})};
    return profile_location(profile, mapping, 0, &line, 1);
}

bool folded_read(struct profile *into, struct bytes text, const struct selection *selection,
                 struct error *error)
{
    if (!into->type_count)
        profile_add_type(into, "samples", "count");
    if (into->type_count != 1)
        return fail(error, "folded stacks measure less than the files before them; convert those "
                           "to folded first");
    for (size_t number = 1; text.size; number++) {
        struct span line = take_line(&text);
        int64_t count;
        if (line.start == line.end)
            continue;
        if (!take_count(&line, &count))
            return fail(error,
                        "line %zu does not end in a count; write each as `root;...;leaf COUNT`",
                        number);
        if (selection->labels.count)
            return fail(error, "folded stacks have no labels; select by name with --focus");
        uint32_t stack = 0;
        for (const char *at = line.start, *end; at < line.end; at = end + 1) {
            end = memchr(at, ';', (size_t)(line.end - at));
            end = end ? end : line.end;
            if (end > at)
                stack = profile_stack(into, stack, location_of(into, (struct span){at, end}));
        }
        int64_t *value = profile_sample(into, stack, 0);
        *value = add_values(*value, count);
    }
    return true;
}
