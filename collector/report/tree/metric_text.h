/* A profile's values as people read them. */
#pragma once

#include "profile/profile.h"
#include "report/term.h"

/* Nanoseconds in one of the metric's units; NaN if it is not a time. */
double metric_ns(const struct profile_metric *metric);
/* A time, a size or a number, by the metric's unit. "-" for NaN. */
struct term_text metric_text(const struct profile_metric *metric, double value);
