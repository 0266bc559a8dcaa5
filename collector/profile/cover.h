/* Chooses regions, none inside another, that reach a target of coverage at the least cost. */
#pragma once

#include "profile/view.h"

enum { COVER_CANDIDATES_MAX = 1024 };
/* Coverages that add up to the target may fall short of it by their rounding. */
#define COVER_SLACK (1 - 1e-12)

struct cover_candidate {
    uint32_t name; /* in the profile */
    double coverage, cost;
};

struct cover {
    node_list chosen; /* places among the candidates, ascending */
    double coverage, cost;
    bool reached; /* if not, it is the set that covers most */
    bool exact;   /* if not, the search was cut short, and a better set may exist */
};

/* The candidates come by falling coverage; any past the limit are passed over. */
struct cover cover_choose(const struct profile *profile, const struct cover_candidate *candidates,
                          size_t count, double target);
