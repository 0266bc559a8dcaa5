/* Made-up runs of a service whose route is p0 -> p1 -> ... -> p5, for `compare` and `baseline`. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { RUN_STAGES = 5 };

/* All zeros is 300 transactions with stages of about 10 us. */
struct runs_shape {
    int transactions;
    double more[RUN_STAGES]; /* 0.1 is 10% more */
    double tail_more;        /* in stage 2 of one transaction in 25 */
    double noise;            /* each run is up to this much slower, in all its stages */
    bool split;              /* stage 1 has a probe, mid, in its middle */
    bool detour;             /* one in ten skips p3 */
    int incomplete;
    const char *head;    /* script lines */
    int64_t readings[2]; /* for each stage, if `head` names counters */
};

/* Writes NAME-1.lap to NAME-COUNT.lap. */
void runs_write(const char *name, int count, struct runs_shape shape, uint64_t seed);
