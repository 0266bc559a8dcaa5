/* Finds an unknown name in an expression at the start, not after days of matching nothing. */
#pragma once

#include "metrics/plan.h"
#include "runtime/host/runtime.h"

/* The names are those of the probes that are loaded, of the plan's counters, and of their metrics.
 */
int vocabulary_check(const char *expression, const struct runtime *runtime,
                     const struct counter_plan *plan, struct error *error);
