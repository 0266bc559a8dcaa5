/* The flight recorder. It takes a session's bytes, and writes a trace that has the totals of
 * everything, but timelines and events only in windows around what matters. */
#pragma once

#include "base/outfile.h"
#include "timeline/query.h"

enum { FLIGHT_WINDOW_NS = 1000000, FLIGHT_BYTES_MIN = 256 << 10 };
#define FLIGHT_WINDOW_NS_MAX INT64_C(60000000000)

struct flight_options {
    /* Open, and the caller's to commit after flight_close(). It is published once there are events,
     * and its stream may be replaced. */
    struct outfile *file;
    const char *keep;      /* a condition on timelines; NULL keeps all */
    int64_t window_ns;     /* kept before and after each match; may be 0 */
    int64_t max_bytes;     /* of disk, or 0 for no bound */
    query_handler handler; /* if set, gets every timeline, kept or not */
    void *context;
};

struct flight_counts {
    uint64_t transactions, matches, snapshots;
    uint64_t bytes; /* in the file */
    bool has_condition;
    bool has_dropped;    /* old windows made way for new ones */
    bool is_over_budget; /* the totals alone need more than max_bytes allows */
};

struct flight;

/* Finds mistakes in the options. Only the file and the context are needed afterwards. */
int flight_open(const struct flight_options *options, struct flight **flight, struct error *error);
/* A trace_output. */
int flight_feed(void *flight, const uint8_t *bytes, size_t size);
/* Keeps the last second of what it has been fed, or the last window if that is longer. Any thread,
 * but no signal handler. It is in the file on return or, from the handler, at the end of the pass.
 */
int flight_snapshot(void *flight);
/* Any thread but the collector's. -ENOENT if `keep` names what has not been defined so far. */
int flight_check(struct flight *flight, struct error *error);
/* The same threads. True if `keep` reads OS events that are not being recorded; `why` says so. */
bool flight_lacks_os(struct flight *flight, struct error *why);
/* After the session has stopped: writes the last windows and the totals. */
int flight_close(struct flight *flight, struct flight_counts *counts);
void flight_free(struct flight *flight);
