/* Which of a profile's values a view shows, and how that is written. */
#pragma once

#include "base/units.h"
#include "profile/profile.h"

/* The type that pprof would show: the stated default, or the last. */
size_t measure_default(const struct profile *profile);
/* In the type's unit: a time, a size or a count. */
struct short_text measure_format(const struct profile *profile, size_t type, int64_t value);
int64_t measure_total(const struct profile *profile, size_t type);
