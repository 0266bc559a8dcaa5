/* The records that a trace is made of. docs/trace-format.md gives their bytes.
 *
 * A record is some integers, some strings and a blob, so that one encoder and one decoder serve
 * all types. Numbers, and the order of fields, never change; new fields go last. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum record_type {
    RECORD_INFO = 1,    /* a fact about the recording: "host", "cpu", "meta.KEY", ... */
    RECORD_CLOCK,       /* comes before any events */
    RECORD_COUNTER,     /* names a column of the events' counters; comes before any events */
    RECORD_PROBE,       /* defines an id, before its first event */
    RECORD_STATE,       /* a probe was turned on or off */
    RECORD_PROCESS,     /* a program image; an exec starts another with the same pid */
    RECORD_THREAD,      /* may be repeated, with a new name */
    RECORD_THREAD_END,  /* nothing more of this thread follows */
    RECORD_EVENTS,      /* a block of one thread's probe hits: trace/block.h */
    RECORD_GAP,         /* events lost at this place in a thread's order; thread 0 is unknown */
    RECORD_TOGGLE,      /* while a process's probes were changing; `to` comes in a repeat */
    RECORD_SYNC,        /* one moment on three clocks */
    RECORD_JUMP,        /* the ticks did not keep pace with the kernel's clock in this pass */
    RECORD_WATERMARK,   /* ends a drain pass: all that happened before `ticks` has been given */
    RECORD_OS,          /* the kernel's events for one thread: trace/os.h */
    RECORD_STOP,        /* the recording ended in good order */
    RECORD_REPEAT,      /* copies of earlier definitions, for after damage; handlers never see it */
    RECORD_TIMELINES,   /* what a flight recorder kept: timeline/timeline_codec.h */
    RECORD_TOTALS,      /* and its statistics of the whole run: timeline/totals.h */
    RECORD_PROCESS_END, /* nothing more of this process, or of its threads, follows */
    RECORD_TYPE_COUNT,
    RECORD_DAMAGE = 255 /* never stored: the reader skipped something here */
};

enum { RECORD_NUMBERS_MAX = 8, RECORD_TEXTS_MAX = 4, RECORD_TEXT_BYTES_MAX = 4096 };
/* Readers take ticks outside 0 to this for damage, so that no difference of two overflows. */
#define TICKS_MAX ((INT64_C(1) << 62) - 1)
#define TOGGLE_UNFINISHED INT64_MAX

/* `process` and `thread` are serial numbers from 1, never reused, unlike pids and tids. */
struct record {
    enum record_type type;
    union {
        int64_t numbers[RECORD_NUMBERS_MAX];
        struct {
            int64_t millihertz, origin_ticks, origin_realtime_ns;
            int64_t resolution_ps, probe_cost_ps, counter_cost_ps; /* 0: not measured */
        } clock;
        struct {
            int64_t index;
        } counter;
        struct {
            int64_t id, kind, line;
        } probe;
        struct {
            int64_t id, enabled, ticks;
        } state;
        struct { /* PROCESS; PROCESS_END has the first */
            int64_t process, pid;
        } process;
        struct { /* THREAD; THREAD_END has the first two */
            int64_t thread, process, tid;
        } thread;
        struct { /* EVENTS and OS */
            int64_t thread, process, count;
        } events;
        struct {
            int64_t thread, process, lost, lost_handoffs, from_ticks, to_ticks;
        } gap;
        struct {
            int64_t process, from_ticks, to_ticks;
        } toggle;
        struct {
            int64_t ticks, monotonic_ns, realtime_ns;
        } sync;
        int64_t ticks; /* JUMP, WATERMARK, STOP */
        int64_t count; /* TIMELINES */
    };
    union {
        const char *texts[RECORD_TEXTS_MAX]; /* NULL is written as "" */
        struct {
            const char *key, *value; /* INFO */
        };
        struct {
            const char *name;                     /* COUNTER, PROBE, PROCESS, THREAD */
            const char *file, *function, *module; /* PROBE */
        };
    };
    const uint8_t *blob;
    size_t blob_bytes;
};

/* True for the records that say what others mean. Taking one twice does no harm. */
static inline bool record_is_definition(enum record_type type)
{
    return type >= RECORD_INFO && type <= RECORD_THREAD;
}

/* The most that record_encode() can write for this record. */
size_t record_bound(const struct record *record);
/* Returns the end of what it wrote. */
uint8_t *record_encode(const struct record *record, uint8_t *out);
/* Appends it to an ARRAY(uint8_t). False when memory is short. */
#define RECORD_APPEND(array, record)                                                      \
    (ARRAY_RESERVE(array, (array).count + record_bound(record)) &&                        \
     ((array).count =                                                                     \
          (size_t)(record_encode(record, (array).items + (array).count) - (array).items), \
      true))
/* Returns the start of the next record, or NULL if this one is malformed. Strings and the blob
 * point into the input. */
const uint8_t *record_decode(const uint8_t *in, const uint8_t *end, struct record *record);
