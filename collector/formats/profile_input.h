/* Loads a profile from any input: traces, .cubex, folded stacks, paths and names, VTune's CSV.
 * A file's content, not its name, says which it is. */
#pragma once

#include "base/error.h"
#include "profile/profile.h"

/* Fills in and finishes an empty profile; several inputs are merged. A path may be "-". Messages
 * name the path. Show the user the profile's notes, and free it even on failure. */
int profile_load(struct profile *profile, char *const *paths, size_t count, struct error *error);
