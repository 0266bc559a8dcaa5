/* The timelines that a command asked for, out of one or more traces or a live collector. */
#pragma once

#include "metrics/set.h"
#include "timeline/engine.h"
#include "timeline/timeline_codec.h"
#include "trace/reader.h"

enum { QUERY_CATEGORIES_MAX = 1 << 15 /* later values of `by` merge into (other) */ };

/* All zeros selects every transaction as it was recorded. Expressions see each one whole, before
 * `route` or `fold` hides any point. */
struct query_options {
    const char *where, *by;  /* expressions */
    const char *route;       /* "a,b,c": conflate to these points */
    const char *begin, *end; /* make transactions out of these points */
    struct metric_definitions metrics;
    bool fold; /* repeats of a stretch of points count as one */
    bool join_processes;
    bool os, os_in_waits; /* as in engine_options */
};

/* `category` is a number in query.categories. Any value but 0 stops the query. */
typedef int (*query_handler)(void *context, const struct timeline *timeline, uint32_t category);

/* Set the first four as needed, and leave the rest zero. It must not move once in use. */
struct query {
    struct query_options options;
    query_handler handler;
    record_handler observer; /* if set, sees each record before the engine does */
    void *context;           /* for both */

    struct names names;      /* of points, in all the traces */
    struct names categories; /* the values of `by`, as text; without it, all are in "" */
    struct tally tally;
    ARRAY(struct catalog *) catalogs; /* one for each trace, kept until query_free() */
    uint64_t selected;                /* timelines given to the handler */

    ARRAY(struct metric_set *) metric_sets; /* traces with the same counters share one */
    struct engine *engine;
    struct trace_reader reader;
    struct error *error;
    struct slicer *slicer;
    struct timeline_decoder decoder;
    bool wants_totals; /* of a flight trace, in place of its timelines, if the options allow */
};

/* Reads one more trace. Ids carry on from the last. */
int query_read(struct query *query, const char *path, struct error *error);

/* The same in steps, for a live trace. `error` must last until query_close(). */
int query_open(struct query *query, struct error *error);
int query_feed(void *query, const uint8_t *bytes, size_t size); /* a trace_output */
int query_close(struct query *query);

/* Gives metrics to one of the query's catalogs that was not read from a trace. */
int query_attach_metrics(struct query *query, struct catalog *catalog, struct error *error);

/* -ENOENT, with suggestions, if the options name something that no trace has defined so far. A
 * library may bring probes at any time, so this is for after the last trace. */
int query_check(const struct query *query, struct error *error);

/* True if a region was entered in any of the traces read so far. */
bool query_has_regions(const struct query *query);

void query_free(struct query *query);
