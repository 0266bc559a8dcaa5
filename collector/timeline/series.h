/* The statistics of one stretch of many transactions: a segment, or a total. */
#pragma once

#include "metrics/overall.h"
#include "timeline/distribution.h"

struct series_metric {
    struct distribution values; /* one for each transaction that has it */
    struct overall overall;     /* set by series_finish() */
};

/* All zeros is an empty one. */
struct series {
    struct distribution ns;
    struct distribution *counters; /* by number in summary.counters: use series_counter() */
    struct series_metric *metrics; /* by number in summary.metrics: use series_metric() */
    struct count_sums *sums;
    uint32_t counter_count, metric_count;
};

/* Makes room. These two give false when memory is short. */
bool series_widen(struct series *series, uint32_t counters, uint32_t metrics);
bool series_merge(struct series *into, const struct series *from);
/* Works out the overall value of each metric; `metrics` numbers them. */
void series_finish(struct series *series, const struct names *metrics);
void series_free(struct series *series);

/* NULL if no transaction of the series had this counter. */
const struct distribution *series_counter(const struct series *series, uint32_t counter);
/* Never NULL: one that no transaction had has no values, and a null overall. */
const struct series_metric *series_metric(const struct series *series, uint32_t metric);
