/* Debug files from the servers of DEBUGINFOD_URLS, through debuginfod-find. */
#pragma once

#include "object/image.h"

struct debuginfod {
    bool has_given_up; /* so that a dead server costs one time-out, not one for each file */
};

struct image *debuginfod_fetch(struct debuginfod *client, const char *build_id);
