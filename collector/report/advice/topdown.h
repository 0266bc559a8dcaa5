/* The topdown split of a profile's nodes. */
#pragma once

#include "metrics/overall.h"
#include "report/advice/advice.h"

/* It must not move. */
struct topdown {
    struct catalog catalog; /* made up, with the profile's counters */
    struct catalog_info cpu;
    uint32_t metrics[COUNTERS_MAX]; /* the profile's, by column */
    struct metric_set *set;
};

void topdown_init(struct topdown *topdown, const struct profile *profile);
/* From a node's values, by the profile's metrics, to percentages, by topdown_parts. */
void topdown_split(const struct topdown *topdown, const double *values,
                   double parts[TOPDOWN_PARTS_MAX]);
void topdown_free(struct topdown *topdown);
