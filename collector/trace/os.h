/* What the kernel did to a thread, on the probes' time line. */
#pragma once

#include <stdbool.h>

#include "trace/record.h"

enum os_kind {
    OS_WATCHED,   /* from here on, every event of this thread is recorded */
    OS_UNWATCHED, /* from here on, some may be missing */
    OS_PREEMPTED, /* switched out while it could run */
    OS_BLOCKED,   /* switched out to wait */
    OS_RUNNING,   /* switched in; on another CPU than before, that is a migration */
    OS_FAULT,
    OS_KIND_COUNT
};

struct os_event {
    int64_t ticks;
    enum os_kind kind;
    uint32_t cpu;
};

enum { OS_EVENTS_MAX = 4096 /* in one record */, OS_EVENT_BYTES_MAX = 16 };

/* Sets the record's count and blob. `out` holds count * OS_EVENT_BYTES_MAX. Events are in order. */
void os_encode(const struct os_event *events, size_t count, uint8_t *out, struct record *record);
/* Takes the first event off a copy of an OS record. Start with `event` all zeros, and leave it
 * unchanged between calls. False at the end. */
bool os_next(struct record *record, struct os_event *event);
