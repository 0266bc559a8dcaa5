/* Timelines from a running session. It reads the very bytes that a trace file would get, with the
 * same reader and engine, so its results are those of an offline report. */
#pragma once

#include <pthread.h>

#include "timeline/query.h"
#include "trace/writer.h"

/* Set the query's options, handler and context, and `output` if it is wanted; leave the rest zero.
 * It must not move once it is open. */
struct live {
    struct query query;
    trace_output output; /* if set, gets the bytes first */
    void *context;       /* for `output` */
    struct error error;  /* why the query failed, if `has_failed` */
    bool has_failed;
    /* Held while bytes are read, and so in the handler. Other threads take it to look at the query,
     * or at what the handler fills. */
    pthread_mutex_t lock;
};

/* Finds mistakes in the options. Whatever the result, call live_free(). */
int live_open(struct live *live, struct error *error);
/* A trace_output. */
int live_feed(void *live, const uint8_t *bytes, size_t size);
/* After the session has stopped: gives the last timelines, and counts the rest as incomplete. */
int live_close(struct live *live, struct error *error);
void live_free(struct live *live);
