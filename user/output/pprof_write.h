/* Writes a profile as gzipped pprof. */
#pragma once

#include "profile/profile.h"

#include <stdio.h>

void pprof_write(const struct profile *profile, FILE *stream);
