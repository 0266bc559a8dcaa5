/* Statistics by category, route and segment. */
#pragma once

#include "timeline/series.h"
#include "timeline/timeline.h"

enum {
    SUMMARY_ROUTES_MAX = 1 << 15,   /* later routes merge into their category's (other) */
    SUMMARY_SEGMENTS_MAX = 1 << 19, /* in all routes; likewise */
};

struct route {
    uint32_t index; /* in the order first seen, to key other tables by */
    uint32_t category;
    uint32_t count;        /* of points; 0 for (other), which has only a total */
    const uint16_t *names; /* in the catalogs' names */
    struct series total;
    struct series segments[]; /* count - 1: segments[i] runs from names[i] to names[i + 1] */
};

/* All zeros is an empty one. Until it is finished, the query that feeds it must last. */
struct summary {
    ARRAY(struct route *) routes;    /* by count, largest first, after summary_finish() */
    struct names counters;           /* of all the traces, matched by name */
    struct names metrics;            /* likewise */
    struct series total;             /* of all routes; set by summary_finish() */
    ARRAY(struct series) categories; /* each one's total, by its number; likewise */

    struct map by_hash;
    struct route_guess {
        struct route *route;
        bool is_trusted; /* it was the answer twice running */
    } guesses[256];
    size_t segment_count;
    const struct catalog *catalog; /* that the rest are for */
    uint8_t counter_of[COUNTERS_MAX];
    uint16_t metric_of[METRICS_MAX];
    const struct metric_set *set; /* NULL if it has no metrics */
    ARRAY(double) values;         /* of one timeline's metrics */
};

enum { SUMMARY_GROUP_MAX = 16 };

struct summary_item {
    struct timeline timeline;
    uint32_t category;
    const int64_t *totals; /* these two are from timeline_work_out() */
    const double *values;
};

/* The route of a timeline, made if new. NULL when memory is short. */
struct route *summary_route(struct summary *summary, const struct timeline *timeline,
                            uint32_t category);
/* A query_handler. */
int summary_add(void *summary, const struct timeline *timeline, uint32_t category);
/* The same for several at once, which is quicker where the routes are too many for the cache. It
 * runs no metrics, so another thread may. */
int summary_add_group(struct summary *summary, const struct summary_item *items, size_t count);
/* Like summary_add(), but only the total's time and the counters' names are kept. */
int summary_add_total(void *summary, const struct timeline *timeline, uint32_t category);
/* Orders the routes and works out the totals. More may be added, and this called again. */
int summary_finish(struct summary *summary);
void summary_free(struct summary *summary);

/* By the overall values. */
struct bottleneck summary_bottleneck(const struct summary *summary, const struct series *series);
