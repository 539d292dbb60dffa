#include "base/units.h"

#include "base/alloc.h"
#include "base/clock.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

struct unit {
    const char *name;
    uint64_t scale;
};

static const char *skip_blanks(const char *text)
{
    return text + strspn(text, " \t\r\n");
}

/* Adds one "NUMBER UNIT" to *total. Returns what follows it, or NULL. */
static const char *add_quantity(const char *text, const struct unit *units, size_t unit_count,
                                double *total)
{
    AUTO_FREE char *digits = xstrndup(text, strspn(text, "0123456789."));
    char *end;
    double number = strtod(digits, &end);
    if (end == digits || *end)
        return NULL;
    text = skip_blanks(text + strlen(digits));
    size_t length = 0;
    while (isalpha((unsigned char)text[length]))
        length++;
    for (size_t i = 0; i < unit_count; i++) {
        if (strlen(units[i].name) == length && strncasecmp(text, units[i].name, length) == 0) {
            *total += number * (double)units[i].scale;
            return *total < 0x1p62 ? skip_blanks(text + length) : NULL;
        }
    }
    return NULL;
}

bool parse_duration(const char *text, uint64_t *nanoseconds)
{
    static const struct unit units[] = {{"", NS_PER_SECOND},         {"ms", NS_PER_MS},
                                        {"s", NS_PER_SECOND},        {"sec", NS_PER_SECOND},
                                        {"m", 60 * NS_PER_SECOND},   {"min", 60 * NS_PER_SECOND},
                                        {"h", 3600 * NS_PER_SECOND}, {"d", 86400 * NS_PER_SECOND}};
    double total = 0;
    text = add_quantity(skip_blanks(text), units, ARRAY_SIZE(units), &total);
    /* Later parts need their unit: "1h30" could mean minutes or seconds. */
    while (text && *text)
        text = add_quantity(text, units + 1, ARRAY_SIZE(units) - 1, &total);
    if (text)
        *nanoseconds = (uint64_t)total;
    return text;
}

static const char *take_date(const char *text, time_t today, struct tm *moment)
{
    static const char *const forms[] = {"%Y-%m-%dT%T", "%Y-%m-%d %T", "%Y-%m-%dT%R", "%Y-%m-%d %R",
                                        "%Y-%m-%d",    "%T",          "%R"};
    const char *rest = NULL;
    for (size_t i = 0; !rest && i < ARRAY_SIZE(forms); i++) {
        localtime_r(&today, moment);
        moment->tm_hour = moment->tm_min = moment->tm_sec = 0;
        rest = strptime(text, forms[i], moment);
    }
    return rest && *rest == '.' ? rest + 1 + strspn(rest + 1, "0123456789") : rest;
}

bool parse_moment(const char *text, uint64_t now, uint64_t *nanoseconds)
{
    uint64_t ago = 0;
    text = skip_blanks(text);
    if (strcmp(text, "now") == 0 || parse_duration(text + (*text == '-'), &ago)) {
        *nanoseconds = ago < now ? now - ago : 1;
        /* A long bare number is more likely seconds since 1970 than an age. */
        return strspn(text, "0123456789") < 9;
    }
    struct tm moment, zone = {0};
    const char *rest = take_date(text, (time_t)(now / NS_PER_SECOND), &moment);
    bool has_zone = rest && *skip_blanks(rest);
    if (has_zone)
        rest = strcmp(skip_blanks(rest), "UTC") == 0 ? "" : strptime(rest, " %z", &zone);
    if (!rest || *skip_blanks(rest))
        return false;
    int day = moment.tm_mday;
    moment.tm_isdst = -1;
    time_t seconds = has_zone ? timegm(&moment) - zone.tm_gmtoff : mktime(&moment);
    *nanoseconds = (uint64_t)seconds * NS_PER_SECOND;
    return seconds > 0 && moment.tm_mday == day;
}

bool parse_size(const char *text, uint64_t *bytes)
{
    static const struct unit units[] = {{"", 1},     {"b", 1},     {"k", KIB}, {"kb", KIB},
                                        {"ki", KIB}, {"kib", KIB}, {"m", MIB}, {"mb", MIB},
                                        {"mi", MIB}, {"mib", MIB}, {"g", GIB}, {"gb", GIB},
                                        {"gi", GIB}, {"gib", GIB}};
    double total = 0;
    text = add_quantity(skip_blanks(text), units, ARRAY_SIZE(units), &total);
    if (!text || *text)
        return false;
    *bytes = (uint64_t)total;
    return true;
}

bool parse_count(const char *text, uint64_t *count)
{
    text = skip_blanks(text);
    size_t digits = strspn(text, "0123456789");
    if (digits == 0 || digits > 18 || *skip_blanks(text + digits))
        return false;
    *count = strtoull(text, NULL, 10);
    return true;
}

struct short_text format_count(uint64_t count)
{
    char digits[24];
    struct short_text grouped = {0};
    int length = snprintf(digits, sizeof(digits), "%" PRIu64, count);
    for (int from = 0, to = 0; from < length; from++) {
        if (from && (length - from) % 3 == 0)
            grouped.text[to++] = ',';
        grouped.text[to++] = digits[from];
    }
    return grouped;
}

/* Writes `value` in the largest of the ascending `units` that it reaches. */
static struct short_text format_scaled(uint64_t value, const struct unit *units, size_t unit_count)
{
    struct short_text result;
    size_t i = unit_count - 1;
    while (i && value < units[i].scale)
        i--;
    snprintf(result.text, sizeof(result.text), "%.*f %s", i ? 1 : 0,
             (double)value / (double)units[i].scale, units[i].name);
    return result;
}

struct short_text format_size(uint64_t bytes)
{
    static const struct unit units[] = {{"B", 1}, {"KiB", KIB}, {"MiB", MIB}, {"GiB", GIB}};
    return format_scaled(bytes, units, ARRAY_SIZE(units));
}

struct short_text format_duration(uint64_t nanoseconds)
{
    static const struct unit units[] = {
        {"ns", 1}, {"us", NS_PER_US}, {"ms", NS_PER_MS}, {"s", NS_PER_SECOND}};
    return format_scaled(nanoseconds, units, ARRAY_SIZE(units));
}
