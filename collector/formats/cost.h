/* A metric as a cost: something that adds up and is never negative, with times in nanoseconds. */
#pragma once

#include "base/error.h"
#include "profile/profile.h"

/* How many nanoseconds the metric's unit is; 0 if it is not a time. */
double cost_unit_ns(const struct profile_metric *metric);

/* -EDOM, with the reason, if the metric cannot be a cost. */
int cost_check(const struct profile *profile, uint32_t metric, struct error *error);

/* Running sums of the nodes' exclusive costs, for free(): nodes a to before b cost sums[b] -
 * sums[a]. It is the sums that are rounded, so every subtree is right to within 1. Values below 0
 * count as 0, with a note. */
int64_t *cost_sums(struct profile *profile, uint32_t metric);

/* Folds each call path whose inclusive `metric` is below `least` into its parent, and returns how
 * many went. Roots stay. Totals do not change, but for the calls, which stay those of what is left.
 */
size_t cost_cut_off(struct profile *profile, uint32_t metric, double least);
