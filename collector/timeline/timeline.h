/* A finished transaction. */
#pragma once

#include "trace/catalog.h"
#include "trace/point.h"

/* With engine_options.os, these columns follow the counters in each row of deltas. */
enum os_column {
    OS_PREEMPTED_TICKS,
    OS_BLOCKED_TICKS,
    OS_SWITCHES,
    OS_MIGRATIONS,
    OS_FAULTS,
    OS_COLUMN_COUNT
};

struct timeline {
    uint64_t id; /* from 1, in the order that they finish: the same whatever is filtered out */
    const struct catalog *catalog;
    uint32_t pid;
    uint32_t count;             /* of points: at least 2, in order of time */
    const struct point *points; /* segment i runs from point i - 1 to point i */
    /* Row i is segment i's deltas, or COUNTER_NONE; row 0, and a hand-off's row, are all NONE,
     * but for engine_options.os_in_waits. */
    const int64_t *deltas;
    uint32_t columns; /* in a row: catalog->counter_count, and then the OS columns if asked for */
    const struct timeline *whole; /* with the points that --route hid; else NULL */
};

/* The timeline lasts for the call. Any value but 0 stops the engine, and is passed on. */
typedef int (*timeline_handler)(void *context, const struct timeline *timeline);

static inline double timeline_ns(const struct timeline *timeline, uint32_t from, uint32_t to)
{
    return catalog_ns(timeline->catalog, timeline->points[from].ticks, timeline->points[to].ticks);
}

static inline double timeline_total_ns(const struct timeline *timeline)
{
    return timeline_ns(timeline, 0, timeline->count - 1);
}

static inline double timeline_start_ns(const struct timeline *timeline)
{
    const struct catalog *catalog = timeline->catalog;
    return catalog_ns(catalog, catalog->origin_ticks, timeline->points[0].ticks);
}

static inline const int64_t *timeline_row(const struct timeline *timeline, uint32_t segment)
{
    return timeline->deltas + (size_t)segment * timeline->columns;
}

/* A column's sum from point `from` to point `to`, skipping hand-offs. COUNTER_NONE if any other
 * part is, or if there is no other part. */
int64_t timeline_delta(const struct timeline *timeline, uint32_t from, uint32_t to,
                       uint32_t column);

/* Runs catalog->metrics, which must be set, on that stretch; metric_set_value() then has them. */
void timeline_run_metrics(const struct timeline *timeline, uint32_t from, uint32_t to);

/* Gives each counter's total, and `count` rows of the catalog's metrics: the total's, and then each
 * segment's. A value that is not finite is null. */
void timeline_work_out(const struct timeline *timeline, int64_t *totals, double *values);

/* A copy that outlives the call, in one allocation for free(). It still points to the catalog.
 * NULL when memory is short. */
struct timeline *timeline_copy(const struct timeline *timeline);
