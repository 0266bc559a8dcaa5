/* Turns a trace's records into timelines, by the rules of docs/numbers.md. */
#pragma once

#include "timeline/tally.h"
#include "timeline/timeline.h"

enum {
    ENGINE_POINTS_MAX = 1 << 18,  /* in one transaction */
    ENGINE_DEPTH_MAX = 1024,      /* transactions open on one thread */
    ENGINE_WAITING_MAX = 1 << 20, /* transactions waiting on keys */
    ENGINE_FANOUTS_MAX = 1 << 16, /* fan-outs kept after their first resume */
};

struct engine_options {
    timeline_handler handler;
    void *context;
    struct tally *tally; /* added to */
    uint64_t last_id;    /* ids start after this one */
    bool os;             /* work out the OS columns */
    bool os_in_waits;    /* also across a hand-off that stays on one thread */
    bool join_processes; /* all processes share one set of keys */
    /* If both are set: points of these names are the only begins and ends. */
    const char *begin, *end;
};

struct engine;

/* NULL when memory is short. */
struct engine *engine_new(struct catalog *catalog, const struct engine_options *options);
/* A record_handler. Timelines come out at each watermark. */
int engine_take(void *engine, const struct record *record);
/* The recording is over: finishes what can be, and counts the rest as incomplete. */
int engine_finish(struct engine *engine);
void engine_free(struct engine *engine);
