/* A mergeable distribution of doubles. Count, extremes and moments are exact. Values fall in 1,024
 * buckets for each power of two, so percentiles are within 0.1%; whole numbers below 2,048 are
 * exact. Memory follows the buckets in use. All zeros is an empty one. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "runtime/macros.h"

enum { BUCKET_SHIFT = 42, PAGE_BUCKETS = 32 };

/* Counts are single bytes, in pages made on demand; each wrap of a byte is counted in `carry`. */
struct histogram {
    uint32_t first_page;
    uint16_t span, pages;
    uint16_t *directory; /* for each page of the span: 1 + its place in `counts`, or 0 */
    uint8_t *counts;
    struct histogram *carry;
};

struct distribution {
    uint64_t count;
    double min, max;
    double shift, sum, squares; /* sums of (value - shift), which keeps the variance precise */
    struct histogram positive;
    struct histogram *negative;
    uint64_t zeros;
    bool short_of_memory; /* percentiles are unknown */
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

/* `value` must be finite. */
static inline void distribution_add(struct distribution *distribution, double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof(bits));
    const struct histogram *histogram = &distribution->positive;
    const uint32_t bucket = (uint32_t)(bits >> BUCKET_SHIFT);
    const uint32_t page = bucket / PAGE_BUCKETS - histogram->first_page;
    if (LIKELY(page < histogram->span && histogram->directory[page])) {
        uint8_t *count =
            &histogram
                 ->counts[(histogram->directory[page] - 1) * PAGE_BUCKETS + bucket % PAGE_BUCKETS];
        if (LIKELY(*count != UINT8_MAX)) {
            distribution_add_exact(distribution, value);
            ++*count;
            return;
        }
    }
    distribution_add_rare(distribution, value);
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
