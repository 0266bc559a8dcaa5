/* Loads a profile from any input: traces, .cubex, folded stacks, paths and names, VTune's CSV.
 * A file's content, not its name, says which it is. */
#pragma once

#include "formats/input_file.h"
#include "profile/from_trace.h"

/* Fills in and finishes an empty profile; several inputs are merged. A path may be "-". Messages
 * name the path. Show the user the profile's notes, and free it even on failure. */
int profile_load(struct profile *profile, char *const *paths, size_t count, struct error *error);
/* The same, with options for the inputs that are traces. */
int profile_load_with(struct profile *profile, char *const *paths, size_t count,
                      const struct trace_profile_options *options, struct error *error);
/* The same, from inputs that are open. */
int profile_load_files(struct profile *profile, struct input_file *files, size_t count,
                       const struct trace_profile_options *options, struct error *error);
