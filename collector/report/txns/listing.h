/* Timelines printed one after another, as they come: text, JSON lines or CSV. */
#pragma once

#include "base/units.h"
#include "formats/stream.h"
#include "timeline/timeline.h"

enum listing_format { LISTING_TEXT, LISTING_JSON, LISTING_CSV };

/* Text that is escaped once and printed millions of times. */
struct snippet {
    char *text;
    size_t bytes;
};

struct listing {
    enum listing_format format;
    const struct names *categories; /* NULL without --by */
    bool started;
    ARRAY(struct snippet) names; /* of points, by number */
    size_t counter_count, metric_count;
    phrases leads; /* what comes before each counter's value, and then each metric's */
    int64_t totals[COUNTERS_MAX];
    ARRAY(double) values;    /* a row of metrics for the total, and one for each segment */
    struct label *durations; /* by their three leading digits and their power of ten */
    struct stream out;
    struct stream row_start; /* what each of a transaction's CSV rows begins with */
};

/* It writes to standard output, and serves one trace. */
struct listing *listing_open(enum listing_format format, const struct names *categories);
/* Prints the titles, unless a transaction already has. */
void listing_start(struct listing *listing, const struct catalog *catalog);
/* A query_handler, which returns 1 once the output has failed. */
int listing_add(void *listing, const struct timeline *timeline, uint32_t category);
void listing_close(struct listing *listing);

/* For the formats. */
void listing_text_start(struct listing *listing);
void listing_text_add(struct listing *listing, const struct timeline *timeline, uint32_t category);
void listing_json_add(struct listing *listing, const struct timeline *timeline, uint32_t category);
void listing_csv_start(struct listing *listing, const struct catalog *catalog);
void listing_csv_add(struct listing *listing, const struct timeline *timeline, uint32_t category);
/* `text` as the listing's format needs it. */
struct snippet listing_snippet(struct listing *listing, const char *text);

/* For CSV, this writes the columns' titles. */
void listing_counts_start(struct listing *listing, const struct catalog *catalog);
/* Comes before the next two, for each timeline. */
void listing_counts_prepare(struct listing *listing, const struct timeline *timeline);
/* The counters and metrics of the segment that ends at a point, and of the whole. For JSON, the
 * caller opens the counters' object, and closes the last one. */
void listing_counts_write(struct listing *listing, const struct timeline *timeline, uint32_t point);
void listing_counts_write_total(struct listing *listing);

enum { LISTING_DECIMALS = 3 /* of nanoseconds */ };

static inline void snippet_write(struct stream *out, struct snippet snippet)
{
    stream_bytes(out, snippet.text, snippet.bytes);
}

static inline size_t point_tag_bytes(const struct point *point)
{
    return strnlen(point->tag, TAG_BYTES);
}
