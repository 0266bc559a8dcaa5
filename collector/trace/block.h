/* The codec for a run of one thread's events. Each block stands alone. */
#pragma once

#include "trace/catalog.h"
#include "trace/point.h"

enum { BLOCK_EVENTS_MAX = 4096 };

/* Events on their way into a trace, as columns. */
struct block_input {
    uint32_t count;
    uint32_t counter_count;
    uint16_t probe[BLOCK_EVENTS_MAX];
    int64_t ticks[BLOCK_EVENTS_MAX];
    int64_t data[BLOCK_EVENTS_MAX][2];
    int64_t counters[BLOCK_EVENTS_MAX * COUNTERS_MAX]; /* count rows of counter_count readings */
};

/* Events read back. Start from all zeros; decoding again reuses the memory. */
struct block {
    ARRAY(struct point) points;
    ARRAY(int64_t) counters; /* a row of catalog->counter_count readings for each point */
};

/* Working memory for either direction. Release it with free(). */
struct block_codec;
struct block_codec *block_codec_new(void);

/* `words` gives each probe id's payload words. Sets the blob, which lasts until the next call. */
void block_encode(struct block_codec *codec, const struct block_input *input, const uint8_t *words,
                  struct record *record);
/* Decodes an EVENTS record, and counts its hits in the catalog. -EBADMSG or -ENOMEM. */
int block_decode(struct block_codec *codec, const struct record *record, uint32_t tid,
                 struct catalog *catalog, struct block *block);
void block_free(struct block *block);
