/* The call tree of a trace's regions. */
#pragma once

#include "base/error.h"
#include "profile/profile.h"

/* Fills in and finishes an empty profile. `path` may be "-". Free the profile even on failure. */
int profile_from_trace(struct profile *profile, const char *path, struct error *error);
