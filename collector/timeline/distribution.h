/* A mergeable distribution of doubles. Count, extremes and moments are exact. Values fall in 1,024
 * buckets for each power of two, so percentiles are within 0.1%; whole numbers below 2,048 are
 * exact. Memory follows the buckets in use. All zeros is an empty one. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "runtime/macros.h"

/* A bucket's number is the top bits of a double. The list holds those of 2^-16 up to 2^48. */
enum { BUCKET_SHIFT = 42, LISTED_BASE = (1023 - 16) << (52 - BUCKET_SHIFT) };

/* A value's bucket is first noted in a list, which is smaller than counts for a rare route, and
 * touches less memory for each value of a common one. */
struct distribution {
    uint64_t count;
    double min, max;
    double shift, sum, squares; /* sums of (value - shift), which keeps the variance precise */
    uint16_t *list;
    uint16_t listed, room;
    bool short_of_memory;    /* percentiles are unknown */
    struct buckets *buckets; /* all values that are not in the list */
};

/* All but `count` are NaN for an empty distribution. */
struct stats {
    uint64_t count;
    double min, mean, stddev, p50, p90, p95, p99, p999, max;
};

void distribution_add_rare(struct distribution *distribution, double value);

static inline void distribution_add_exact(struct distribution *distribution, double value)
{
    const double shifted = value - distribution->shift;
    distribution->count++;
    distribution->min = MIN(distribution->min, value);
    distribution->max = MAX(distribution->max, value);
    distribution->sum += shifted;
    distribution->squares += shifted * shifted;
}

static inline uint64_t listed_offset(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof(bits));
    return (bits >> BUCKET_SHIFT) - LISTED_BASE;
}

/* `value` must be finite. */
static inline void distribution_add(struct distribution *distribution, double value)
{
    const uint64_t offset = listed_offset(value);
    const size_t listed = distribution->listed;
    if (UNLIKELY(offset > UINT16_MAX || listed == distribution->room)) {
        distribution_add_rare(distribution, value);
        return;
    }
    distribution->listed = (uint16_t)(listed + 1);
    distribution->list[listed] = (uint16_t)offset;
    distribution_add_exact(distribution, value);
}

void distribution_merge(struct distribution *into, const struct distribution *from);
void distribution_free(struct distribution *distribution);

double distribution_sum(const struct distribution *distribution);
struct stats distribution_stats(const struct distribution *distribution);
/* `percents` are from 0 to 100, ascending. They interpolate between ranks as numpy does. */
void distribution_percentiles(const struct distribution *distribution, const double *percents,
                              double *values, size_t count);
double distribution_percentile(const struct distribution *distribution, double percent);

/* Visits each bucket in use, in ascending order, with the value that stands for it. */
typedef void (*bucket_visitor)(void *context, double value, uint64_t count);
void distribution_each(const struct distribution *distribution, bucket_visitor visit,
                       void *context);
/* For restoring one: counts `value` in its bucket only. The caller sets the exact fields. */
void distribution_add_bucket(struct distribution *distribution, double value, uint64_t count);
