/* Cuts a profile into Pyroscope's series, one for each service, within its default limits. */
#pragma once

#include "profile/profile.h"

#include <stdio.h>

/* Writes the bodies of push requests, each after its size as a uint32_t. */
void series_write(const struct profile *profile, FILE *stream);
