/* Metrics of many transactions at once, from their summed counts. */
#pragma once

#include "metrics/set.h"

/* The sums of the transactions that had the same columns available; a list has one for each. */
struct count_sums {
    struct count_sums *next;
    const struct metric_set *set;
    uint32_t available;
    double count, ns;
    double sums[]; /* by column */
};

#define OVERALL_NOT_AVAILABLE "its counters were not available"

struct overall {
    double value;       /* NaN for null... */
    const char *reason; /* ...and then why */
    bool estimated;     /* no transaction had every input, as when groups take turns */
};

/* Finds or makes the entry, and moves it to the front. NULL when memory is short. */
struct count_sums *count_sums_get(struct count_sums **list, const struct metric_set *set,
                                  uint32_t available);
/* False when memory is short. */
bool count_sums_merge(struct count_sums **into, const struct count_sums *from);
void count_sums_free(struct count_sums *list);

/* Adds a row of deltas, with a bit for each that is available. False when memory is short. */
static inline bool count_sums_add(struct count_sums **list, const struct metric_set *set,
                                  const int64_t *deltas, double ns, uint32_t available)
{
    struct count_sums *entry = *list;
    if (UNLIKELY(!entry || entry->set != set || entry->available != available))
        entry = count_sums_get(list, set, available);
    if (!entry)
        return false;
    entry->count++;
    entry->ns += ns;
    for (uint32_t i = 0, count = set->column_count; i < count; i++)
        entry->sums[i] += LIKELY(deltas[i] != COUNTER_NONE) ? (double)deltas[i] : NAN;
    return true;
}

/* Fills in one result for each of the set's metrics. The list may hold other sets' sums too. */
void overall_compute(const struct metric_set *set, const struct count_sums *list,
                     struct overall *results);
