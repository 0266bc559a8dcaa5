/* One recording's summary as bytes, for baselines and for traces that keep only some timelines.
 * Names are stored as text, so it can be added to any other summary.
 * docs/compare.md gives the layout. */
#pragma once

#include "timeline/summary.h"

enum { SUMMARY_WIDTH_MAX = 1024 };

/* free(bytes.items) releases it. */
struct summary_bytes {
    ARRAY(uint8_t) bytes;
};

/* The tables that a summary's numbers refer to. */
struct summary_tables {
    struct names *points, *categories;
    const struct metric_set *set; /* for decoding: that of the recording's catalog, or NULL */
};

/* Makes it smaller. Counts, extremes, moments and the percentiles of struct stats stay exact. */
struct summary_thinning {
    /* Buckets of time up to this far apart are stored as one range; others go six times as far. */
    uint32_t width;
    /* A finished summary that this one is part of, with the same tables. If all its parts are
     * thinned with it, their merged percentiles stay exact too. */
    struct summary *whole;
};

/* Appends to `out`. With NULL for `thinning` nothing is lost, and the summary need not be finished.
 * -ENOMEM. */
int summary_encode(const struct summary *summary, struct summary_tables tables,
                   const struct summary_thinning *thinning, struct summary_bytes *out);
/* Adds a stored summary to `summary`, and its names to the tables. -ENOMEM, or -EBADMSG, after
 * which a part of it may have been added. */
int summary_decode(struct summary *summary, struct summary_tables tables, const uint8_t *bytes,
                   size_t size);
