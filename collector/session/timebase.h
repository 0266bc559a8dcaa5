/* Which clock the probes read, how fast it runs, and what a probe costs. */
#pragma once

#include "session/session.h"

struct moment {
    int64_t ticks, raw_ns, monotonic_ns, realtime_ns;
};

struct timebase {
    enum clock_source source;
    double ticks_per_ns; /* rough until timebase_calibrate() */
    struct moment first; /* from which the rate is measured */
    struct moment origin, last;
    int64_t doubt_ticks; /* how far off `last` may be */
};

/* The CPU's, unless the kernel has found it unreliable. */
enum clock_source timebase_best_source(void);
/* The same, from the kernel's list of its sound clock sources; "" if that is unknown. */
enum clock_source timebase_choose(const char *sources);
/* "tsc", "cntvct" or "monotonic_raw" */
const char *timebase_name(enum clock_source source);

/* Takes the origin. */
void timebase_start(struct timebase *timebase, enum clock_source source);
/* Makes the recording start now. */
void timebase_move_origin(struct timebase *timebase);
/* Measures the rate over all the time since timebase_start(), waiting until that is enough, and
 * gives the trace's CLOCK record. */
struct record timebase_calibrate(struct timebase *timebase, const struct pool_settings *settings);
/* Takes a new `last`. True if the ticks have not kept pace with the kernel's clock. */
bool timebase_advance(struct timebase *timebase);
