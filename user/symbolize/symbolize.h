/* Names each location of a profile that has no name yet. */
#pragma once

#include "profile/recorder.h"

enum symbol_level {
    SYMBOLS_LINES, /* with inlined calls */
    SYMBOLS_NAMES,
    SYMBOLS_NONE,
};

struct symbolizer {
    enum symbol_level level;
    const struct recorder *recorder; /* for kernel names; may be NULL */
    bool may_download;
};

void symbolize(struct profile *profile, const struct symbolizer *symbolizer);

/* Whether the location is in a file or in generated code, and shows as an address or as [jit]. */
bool location_is_nameless(const struct profile *profile, const struct location *location);
