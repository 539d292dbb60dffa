#include "output/measure.h"

#include "base/clock.h"

#include <stdio.h>

size_t measure_default(const struct profile *profile)
{
    for (size_t i = 0; profile->default_type && i < profile->type_count; i++)
        if (profile->types[i].type == profile->default_type)
            return i;
    return profile->type_count - 1;
}

struct short_text measure_format(const struct profile *profile, size_t type, int64_t value)
{
    const char *unit = profile_text(profile, profile->types[type].unit);
    uint64_t size = value < 0 ? -(uint64_t)value : (uint64_t)value;
    struct short_text text = !value                          ? format_count(0)
                             : !strcmp(unit, "nanoseconds")  ? format_duration(size)
                             : !strcmp(unit, "microseconds") ? format_duration(size * NS_PER_US)
                             : !strcmp(unit, "bytes")        ? format_size(size)
                                                             : format_count(size);
    struct short_text result;
    snprintf(result.text, sizeof(result.text), "%s%.32s", value < 0 ? "-" : "", text.text);
    return result;
}

int64_t measure_total(const struct profile *profile, size_t type)
{
    int64_t total = 0;
    for (size_t sample = 1; sample < profile->samples.count; sample++)
        total = add_values(total, profile_values(profile, sample)[type]);
    return total;
}
