/* What a recording counts, as plain data in the pool, and how a thread reads the kernel's part. */
#pragma once

#include "runtime/kind.h"

enum counter_source {
    COUNTER_PMU,
    COUNTER_FAULTS, /* these four come from one call of getrusage() */
    COUNTER_MINOR_FAULTS,
    COUNTER_MAJOR_FAULTS,
    COUNTER_SWITCHES,
    COUNTER_TASK_CLOCK,
    COUNTER_ALLOCATED_BYTES, /* these three are words that the allocator keeps for each thread */
    COUNTER_FREED_BYTES,
    COUNTER_ALLOCATIONS,
    COUNTER_SOURCE_COUNT
};

enum { COUNTER_GROUPS_MAX = 16 };

/* As in perf_event_attr. */
struct counter_event {
    uint64_t config, config1;
    uint32_t type;
    uint8_t exclude_user, exclude_kernel;
};

/* Each mask has a bit for each column. */
struct counter_setup {
    uint32_t pmu_mask, usage_mask, clock_mask, allocator_mask;
    uint32_t group_count;
    uint32_t turn_ticks;           /* how long each group lasts, if there are several */
    uint8_t sources[COUNTERS_MAX]; /* enum counter_source */
    uint32_t groups[COUNTER_GROUPS_MAX];
    struct counter_event events[COUNTERS_MAX];
};

#define EACH_COLUMN(column, mask)                                                    \
    for (uint32_t column##_rest = (mask), column = 0;                                \
         column##_rest && ((column) = (uint32_t)__builtin_ctz(column##_rest), true); \
         column##_rest &= column##_rest - 1)
