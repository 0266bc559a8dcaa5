/* The kernel's records of switches and page faults. Only a mapping keeps each event open. */
#pragma once

#include <linux/perf_event.h>

#include "trace/os.h"

/* What a ring tells beyond enum os_kind. */
enum { NOTE_BORN = OS_KIND_COUNT, NOTE_EXITED, NOTE_LOSS_BEGAN, NOTE_LOSS_ENDED };

struct os_note {
    int64_t ns; /* CLOCK_MONOTONIC_RAW */
    uint32_t tid;
    uint16_t cpu;
    uint8_t kind;
};

struct os_ring {
    struct perf_event_mmap_page *page; /* NULL if it is closed */
    size_t bytes;
    uint64_t tail, head;
    int64_t offset_ns;  /* of our time namespace */
    int64_t whole_ns;   /* nothing was lost up to here */
    int64_t reading_ns; /* when the read began */
    uint64_t read_from;
    int cpu;
};

/* These two return 0 or -errno, which is -ENOBUFS past the limit on locked memory. `pages` is a
 * power of two. */
int os_ring_open_thread(struct os_ring *ring, uint32_t tid, size_t pages);
/* For one CPU: the programs that this thread will start, and all their threads and children. */
int os_ring_open_children(struct os_ring *ring, int cpu, size_t pages);
void os_ring_close(struct os_ring *ring);

/* Starts a read. False if there is nothing new; the read is then over. */
bool os_ring_begin(struct os_ring *ring, int64_t now_ns);
bool os_ring_next(struct os_ring *ring, struct os_note *note);
/* Returns the time from which records may have been lost, up to now; or INT64_MAX. */
int64_t os_ring_end(struct os_ring *ring);
