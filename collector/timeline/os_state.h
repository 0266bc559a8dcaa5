/* One thread's OS events, as running totals that can be read like counters. */
#pragma once

#include "timeline/timeline.h"
#include "trace/os.h"

/* Start from all zeros; free(events.items) releases it. */
struct os_state {
    ARRAY(struct os_event) events;
    size_t next;
    struct os_event last; /* the last switch */
    bool watched, was_unwatched, has_cpu;
    int64_t totals[OS_COLUMN_COUNT];
};

/* Queues the events of an OS record. False when memory is short. */
bool os_state_take(struct os_state *os, const struct record *record);
/* Writes the running totals at `ticks`, or COUNTER_NONE. Returns the time up to which a later
 * reading would be the same. */
int64_t os_state_read(struct os_state *os, int64_t ticks, int64_t *columns);
/* Takes in the events up to `ticks`, to bound the memory of a thread that fires no probes. */
void os_state_advance(struct os_state *os, int64_t ticks);
