/* A profile's regions by name: what each covers of the run, and how they nest. */
#pragma once

#include "profile/cover.h"
#include "profile/levels.h"

struct region {
    const char *name;
    uint32_t name_number; /* in the profile */
    struct region_level place;
    double values[SCOPE_COUNT];    /* of the main metric; inclusive counts outermost activations */
    double calls, outermost_calls; /* NaN if the profile has no count */
};

/* It borrows the profile's names. */
struct regions {
    const struct profile *profile;
    const struct profile_metric *metric; /* NULL if there is none, and then no regions */
    double whole;                        /* what coverage is a part of */
    ARRAY(struct region) list;           /* by falling inclusive value */
};

void regions_init(struct regions *regions, const struct profile *profile);
void regions_free(struct regions *regions);

/* Its place in the list, or -ENOENT with the names that are near. */
int32_t regions_find(const struct regions *regions, const char *name, struct error *error);
/* The places of the regions to time together with one: those of its level, with one from each
 * cycle, so that none runs inside another. */
node_list regions_same_level(const struct regions *regions, uint32_t place);
/* The set that covers `fraction` of the run with the least time for one call of each. */
struct cover regions_cover(const struct regions *regions, double fraction);

static inline double region_coverage(const struct regions *regions, const struct region *region,
                                     enum profile_scope scope)
{
    return region->values[scope] / regions->whole;
}
