/* An expression about a timeline: a filter, a category or a trigger. docs/expressions.md lists
 * its names. They are looked up again whenever a trace defines more, so it works on a live trace;
 * until then, a point is in no timeline and anything else is null. */
#pragma once

#include "expr/expr.h"
#include "timeline/timeline.h"

enum measure_use { MEASURE_VALUE, MEASURE_CONDITION };

struct measure;

/* Finds every mistake that can be found without a trace. */
int measure_compile(const char *source, enum measure_use use, struct measure **measure,
                    struct error *error);
void measure_free(struct measure *measure);
/* Whether it needs the engine's OS columns. False for NULL. */
bool measure_reads_os(const struct measure *measure);

/* One thread at a time. Text lasts as long as the timeline and its catalog. */
struct value measure_evaluate(struct measure *measure, const struct timeline *timeline);

static inline bool measure_holds(struct measure *measure, const struct timeline *timeline)
{
    return value_true(measure_evaluate(measure, timeline));
}

/* -ENOENT, with suggestions, for a name that none of the catalogs defines. They share one table
 * of names. Call it at the end, or once a live process has listed its probes. */
int measure_check(const struct measure *measure, const struct catalog *const *catalogs,
                  size_t count, struct error *error);
