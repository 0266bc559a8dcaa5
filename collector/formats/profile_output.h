/* Writes a finished profile for other tools. What a format cannot hold is added to the profile's
 * notes. Write errors are left in the file, for ferror(). */
#pragma once

#include <stdio.h>

#include "base/error.h"
#include "profile/profile.h"

/* `metric` is the first event of a callgrind file, and the only one of folded stacks. */
int callgrind_write(struct profile *profile, uint32_t metric, FILE *file, struct error *error);
int folded_write(struct profile *profile, uint32_t metric, FILE *file, struct error *error);
int cubex_write(struct profile *profile, uint32_t metric, FILE *file, struct error *error);
int csv_tree_write(struct profile *profile, uint32_t metric, FILE *file, struct error *error);
