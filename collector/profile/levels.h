/* Levels of regions, by name: the longest chain of callers from a root. Regions that call each
 * other in a cycle share a level. Of two others on one level, neither ever runs inside the other.
 */
#pragma once

#include "profile/profile.h"

struct region_level {
    uint32_t level;
    uint32_t cycle; /* the same for regions that can reach each other, and for no others */
};

/* By the number of each name in the profile, in linear time. Release it with free(). */
struct region_level *profile_levels(const struct profile *profile);
