/* A recording's segments, each with its counters and then its OS columns. */
#pragma once

#include "timeline/timeline.h"

struct segment_deltas {
    double ns;
    int64_t columns[COUNTERS_MAX + OS_COLUMN_COUNT];
};

struct deltas {
    ARRAY(struct segment_deltas) segments;
    double ns_per_tick;
    char os_events[128];
};

/* Those that end at the point `to`, in the order that their transactions finish. The result lasts
 * until the next call. */
const struct deltas *deltas_read(const char *path, const char *to);

#define EACH_SEGMENT(segment, path, to)                                           \
    for (const struct deltas *read_ = deltas_read(path, to); read_; read_ = NULL) \
        ARRAY_EACH (segment, read_->segments)

/* Skips the test, visibly, where perf_event_open is refused. */
void need_perf_events(void);
/* What to put before ./nanolap to run a copy of the build, in the scratch folder, without
 * privileges. */
const char *as_ordinary_user(void);
