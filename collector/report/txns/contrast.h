/* One transaction set beside another, or beside its route's medians, stretch by stretch. */
#pragma once

#include "timeline/summary.h"

/* Points `from` to `to` of a timeline. */
struct stretch {
    uint32_t from, to;
};

struct contrast_row {
    struct stretch subject, other; /* `other` only if the reference is a transaction */
    double ns, reference_ns;       /* the reference is NaN for a route past the limit */
};

struct contrast {
    const struct timeline *subject;
    const struct timeline *other; /* NULL: the reference is `route` */
    const struct route *route;
    double reference_total_ns;
    ARRAY(struct contrast_row) rows; /* they cover both timelines; for free() */
};

struct contrast contrast_with_route(const struct timeline *subject, const struct route *route);
/* Rows run between the points that both have, in order, and their differences add up to the
 * totals'. */
struct contrast contrast_with_other(const struct timeline *subject, const struct timeline *other);

void contrast_print_text(const struct contrast *contrast);
void contrast_print_json(const struct contrast *contrast);
