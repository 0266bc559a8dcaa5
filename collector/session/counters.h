/* The collector's side of counters: it tells hosts what to read, and the trace what they are. */
#pragma once

#include "metrics/plan.h"
#include "runtime/pmu.h"
#include "session/session.h"

/* Plans a list such as "cycles,topdown" for this machine, and tries it. A failure gives the cause
 * and the remedy. */
int counters_plan(const char *list, struct counter_plan *plan, struct error *error);
/* Fails, and says why, if a host that has attached lacks a counter. */
int counters_check(const struct counter_plan *plan, const struct pool *pool, struct error *error);
/* The same, or if some thread has been unable to count. */
int counters_review(const struct counter_plan *plan, const struct pool *pool, struct error *error);

/* In these, `plan` may be NULL. */
void counters_configure(const struct counter_plan *plan, double ticks_per_ns,
                        struct pool_settings *settings);
void counters_describe(const struct counter_plan *plan, struct trace_writer *writer);
/* What one probe's readings take on this thread, in picoseconds; 0 if that is unknown. It leaves
 * `group` open, which spares hosts the wait for the machine's first event. */
int64_t counters_measure(const struct pool_settings *settings, struct pmu_group *group);
