/* The segments of one trace's transactions as a flat profile, to be judged as regions are. */
#pragma once

#include "profile/profile.h"
#include "timeline/query.h"

/* The time of a segment that is a hand-off. */
#define METRIC_QUEUED "queued"

/* All zeros is an empty one. */
struct segments {
    struct map index; /* by category and the names of both points */
    ARRAY(uint64_t) keys;
    ARRAY(double) sums;   /* a row for each key */
    uint32_t columns;     /* of the timelines */
    bool outside_regions; /* some point is not a region's, so the call tree does not show it all */
};

/* A query_handler, for a query with the option `os`. */
int segments_add(void *segments, const struct timeline *timeline, uint32_t category);
/* Fills in and finishes an empty profile, with a root for each segment, and frees the segments.
 * A counter that missed some transactions is scaled up from the others. */
void segments_finish(struct segments *segments, const struct query *query, struct profile *profile);
