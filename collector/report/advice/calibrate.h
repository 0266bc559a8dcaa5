/* Measures this machine's latencies, under the names that the formulas use. */
#pragma once

#include "base/error.h"

enum { LATENCY_COUNT = 10 };

struct latency {
    const char *name, *about;
    double value; /* NaN if this machine has no such thing, or it was lost in noise */
};

struct calibration {
    double ghz; /* of the core while it was measured */
    struct latency latencies[LATENCY_COUNT];
};

/* Takes a few seconds, and up to 1 GiB. */
int calibration_measure(struct calibration *calibration, struct error *error);
