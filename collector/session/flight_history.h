/* What a flight recorder holds in memory: the latest passes, and the windows to keep of them.
 *
 * Passes leave in order, and only as late as they must, so that a slow transaction can still claim
 * the time in which it began. What lies in a window is written as they leave. */
#pragma once

#include <sys/queue.h>

#include "session/flight_store.h"
#include "timeline/spans.h"
#include "timeline/timeline_codec.h"
#include "trace/block.h"

/* In a pass, each timeline's body follows one of these, unaligned. */
struct held_timeline {
    struct timeline_head head;
    uint32_t body_bytes;
} __attribute__((packed));

struct held_pass {
    STAILQ_ENTRY(held_pass) link;
    int64_t from_ticks, to_ticks; /* the watermarks before and after it */
    int64_t began_ticks;          /* all of the pass before had been read by then */
    bool has_match;
    size_t record_bytes, timeline_bytes;
    uint8_t bytes[]; /* the records, and then the timelines */
};

/* Set `store` and `catalog`, leave the rest zero, and call history_open(). */
struct history {
    struct flight_store *store;
    struct catalog *catalog;

    /* flight_history.c */
    ARRAY(uint8_t) records, timelines; /* of the pass that has not ended */
    bool has_match;
    STAILQ_HEAD(, held_pass) passes;
    size_t bytes;
    int64_t watermark, reviewed_ticks;
    struct spans windows;
    int64_t retired_ticks; /* the end of the last window that is no longer listed */

    /* flight_release.c */
    struct map processes; /* serial -> struct flight_process */
    struct map threads;   /* serial -> struct flight_thread */
    int64_t announced_ticks, skipped_ticks;
    bool has_written, owes_watermark;
    struct block_codec *codec;
    struct block block;
    struct block_input *input;
    uint8_t words[UINT16_MAX + 1]; /* of payload, by probe id */
    ARRAY(uint8_t) out;
};

/* Failures go to store->status. */
int history_open(struct history *history);
void history_add_record(struct history *history, const struct record *record);
void history_add_timeline(struct history *history, const struct timeline *timeline);
void history_add_window(struct history *history, struct span window);
/* Closes the pass, and lets go of those that need wait no longer. */
void history_end_pass(struct history *history, int64_t watermark, int64_t began_ticks,
                      int64_t window_ticks);
void history_release_all(struct history *history);
void history_free(struct history *history);

/* The first window that ends at or after `ticks`, or NULL. */
const struct span *history_window(const struct history *history, int64_t ticks);

/* flight_release.c. Writes what lies in windows, of a pass whose events are all within `span`. */
void release_pass(struct history *history, const struct held_pass *pass, struct span span);
