/* What the commands that read profiles share. */
#pragma once

#include "cli/command.h"
#include "profile/from_trace.h"

/* Loads and merges the inputs, and prints any error and the profile's notes. Returns an exit
 * status. Free the profile even on failure. */
int profiles_read(struct profile *profile, char *const *paths, size_t count,
                  const struct trace_profile_options *options);
void profiles_say_notes(const struct profile *profile);
/* Says how to get regions, if the profile has none. */
void profiles_explain_empty(const struct profile *profile);
/* --top or --all if given, and else `usual` in text and no limit in JSON. */
int profiles_top(const struct arguments *arguments, size_t usual, size_t *top, struct error *error);
