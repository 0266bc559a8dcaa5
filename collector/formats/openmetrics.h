/* Live statistics as an OpenMetrics text file, which node_exporter can also read. */
#pragma once

#include <stdio.h>

#include "timeline/query.h"
#include "timeline/summary.h"

enum { OPENMETRICS_ROUTES_MAX = 50, OPENMETRICS_SEGMENTS_MAX = 200 };

/* Routes get series of their own while there is room, the most common first, and keep them. The
 * rest share one, so no count ever falls. Set `recorder`, and leave the rest zero. */
struct openmetrics {
    const char *recorder; /* a label of every series, to tell two files apart */
    struct exported_route {
        const struct route *route;
        bool has_segments;
    } routes[OPENMETRICS_ROUTES_MAX];
    struct names labels; /* of those routes, in order */
    size_t segment_count;
};

/* The summary is finished, and the same one each time. */
void openmetrics_write(struct openmetrics *metrics, const struct query *query,
                       const struct summary *summary, FILE *out);
void openmetrics_free(struct openmetrics *metrics);
