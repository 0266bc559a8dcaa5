/* Several runs as one profile. */
#pragma once

#include "profile/profile.h"

/* Fills in and finishes `merged`, which is empty, from finished runs; `labels` name them. Nodes
 * match by path, threads by their order, and metrics by name. */
void profile_merge(struct profile *merged, const struct profile *runs, const char *const *labels,
                   size_t count);

/* (max - min) / max of the values that are not NaN; NaN unless there are two. */
double profile_spread(const double *values, size_t count);
