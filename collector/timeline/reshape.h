/* Timelines with fewer points. Segments that merge keep their time and counts in full. */
#pragma once

#include "timeline/timeline.h"

enum { FOLD_POINTS_MAX = 128 /* in a stretch that repeats */ };

/* Holds the latest result. All zeros is an empty one. */
struct reshaper {
    struct timeline timeline;
    ARRAY(struct point) points;
    ARRAY(int64_t) deltas;
};

/* Keeps only the points of these names, matched from the right. `count` is at least 2, and a
 * negative name matches nothing. 1 if the timeline has them in order, 0 if not, or -ENOMEM. */
int reshape_conflate(struct reshaper *reshaper, const struct timeline *timeline,
                     const int32_t *names, uint32_t count);
/* Keeps only the points at these places, which ascend. Returns 1 or -ENOMEM. */
int reshape_keep(struct reshaper *reshaper, const struct timeline *timeline, const uint32_t *places,
                 uint32_t count);
/* Lays each repeat of a stretch of points over the one before. Returns 1 or -ENOMEM. */
int reshape_fold(struct reshaper *reshaper, const struct timeline *timeline);
void reshaper_free(struct reshaper *reshaper);
