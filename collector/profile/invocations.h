/* The outermost invocations of each region, counted by duration. Buckets are 0.1% wide, and exact
 * below 2,048 ticks, so memory follows the spread of the durations and not their number. */
#pragma once

#include "profile/from_trace.h"

enum { INVOCATION_BATCH = 128 };

struct sample {
    int64_t ticks, begin_ticks;
    uint64_t number; /* among its thread's outermost invocations of the region, from 1 */
    uint32_t tid, region;
};

struct duration_bucket {
    uint64_t count;
    double ticks; /* summed */
    int64_t min_ticks, max_ticks;
    struct sample earliest;
};

struct durations {
    ARRAY(struct duration_bucket) buckets; /* ascending, once the trace has ended */
    struct sample slowest;
    struct map bucket_index;
};

/* All zeros is an empty one. */
struct invocations {
    struct names names;
    ARRAY(struct durations) regions; /* by number in `names` */
    double ns_per_tick, resolution_ns;
    int64_t origin_ticks;

    struct map caller_index; /* by thread and name */
    ARRAY(struct caller) callers;
    size_t waiting, batched;
    struct sample batch[INVOCATION_BATCH];
};

/* The observer for trace_profile_options. */
void invocations_observe(void *invocations, const struct catalog *catalog,
                         const struct invocation *call);
/* NULL if the region had none. */
const struct durations *invocations_find(const struct invocations *invocations, const char *name);
void invocations_free(struct invocations *invocations);
