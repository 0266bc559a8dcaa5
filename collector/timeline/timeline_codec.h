/* Finished timelines as bytes, for the TIMELINES records of a flight trace. Since they are stored
 * whole, the edge of a window can neither cut one nor join two. */
#pragma once

#include "timeline/timeline.h"
#include "trace/varint.h"

/* Stored as its difference from the one before in the record, or from all zeros. */
struct timeline_head {
    int64_t end_ticks;
    uint32_t pid, tid;
};

enum { TIMELINE_HEAD_BYTES_MAX = 3 * VARINT_BYTES_MAX };

static inline struct timeline_head timeline_head(const struct timeline *timeline)
{
    return (struct timeline_head){timeline->points[timeline->count - 1].ticks, timeline->pid,
                                  timeline->points->tid};
}

static inline size_t timeline_body_bound(const struct timeline *timeline)
{
    return (1 + (size_t)timeline->count * (5 + timeline->columns)) * VARINT_BYTES_MAX;
}

/* These return the end of what they wrote. A timeline is its head and then its body. It must have
 * the OS columns. */
uint8_t *timeline_put_head(struct timeline_head head, struct timeline_head before, uint8_t *out);
uint8_t *timeline_put_body(const struct timeline *timeline, uint8_t *out);

/* Set the first two, and leave the rest zero. */
struct timeline_decoder {
    struct catalog *catalog;
    bool os; /* give the OS columns */
    struct timeline timeline;
    struct timeline_head head;
    ARRAY(struct point) points;
    ARRAY(int64_t) deltas;
};

/* Calls `handler` for each timeline of the record, with ids that follow `*last_id`. -EBADMSG,
 * -ENOMEM, or what the handler returned. */
int timelines_decode(struct timeline_decoder *decoder, const struct record *record,
                     uint64_t *last_id, timeline_handler handler, void *context);
void timeline_decoder_free(struct timeline_decoder *decoder);
