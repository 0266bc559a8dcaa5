/* Puts what the kernel does to traced threads into the trace. */
#pragma once

#include "session/session.h"

struct collector;
struct stream;
struct os_watch;

/* One stream's part, all zeros at first. */
struct os_stream {
    struct os_thread *thread; /* NULL if it cannot be watched */
    bool is_watched;          /* these two as last written */
    int64_t ticks;
};

/* On the thread that will start the command, if there is one. Where the kernel refuses, the trace
 * says why, and the calls below do nothing. */
void os_watch_open(struct collector *collector, enum os_scope scope);
void os_watch_close(struct collector *collector);

void os_watch_admit(struct collector *collector, struct stream *stream);
/* Empties the kernel's rings. */
void os_watch_collect(struct collector *collector);
/* Writes the events up to the pass's start: after the drain, and before any stream is dismissed. */
void os_watch_write(struct collector *collector, bool is_last);
