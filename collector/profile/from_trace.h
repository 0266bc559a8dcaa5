/* The call tree of a trace's regions. */
#pragma once

#include "base/error.h"
#include "profile/profile.h"
#include "timeline/timeline.h"

/* The names that the OS columns have as metrics. */
extern const char *const os_metric_names[OS_COLUMN_COUNT];

/* A region that closed in order. */
struct invocation {
    int64_t begin_ticks, end_ticks;
    uint64_t serial; /* rises with each event of its thread */
    uint32_t thread; /* a number for its thread, from 0 */
    uint32_t tid;
    uint16_t probe;
    uint16_t name; /* in the catalog's names: the same for all probes of one name */
    bool nested;   /* a region of its name is still open around it, and may yet be unmatched */
};

struct trace_profile_options {
    bool os; /* add the OS columns, if the trace has OS events */
    /* Where a counter missed some of a path's calls, scale up the others by their time. Otherwise
     * it is not available there. */
    bool estimate;
    /* If set, sees each invocation as it closes, and then NULL, while the catalog still lasts. */
    void (*observer)(void *context, const struct catalog *catalog, const struct invocation *call);
    void *context;
};

/* Fills in and finishes an empty profile. `path` may be "-". Free the profile even on failure. */
int profile_from_trace(struct profile *profile, const char *path,
                       const struct trace_profile_options *options, struct error *error);
