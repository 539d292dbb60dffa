/* Names for a profile that was recorded without them. */
#pragma once

#include "base/error.h"
#include "profile/profile.h"

/* Names its nameless locations from the files below `folder` that have their build ids. */
bool symbolize_from_folder(struct profile *profile, const char *folder, struct error *error);
