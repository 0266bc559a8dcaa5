#include "timeline/distribution.h"

#include <math.h>
#include <stdlib.h>

/* Magnitudes outside these share the end buckets. Between them are 4,096 pages. */
static const double smallest = 0x1p-48, largest = 0x1.fffp79;

static uint32_t bucket_of(double magnitude)
{
    magnitude = MIN(MAX(magnitude, smallest), largest);
    uint64_t bits;
    memcpy(&bits, &magnitude, sizeof(bits));
    return (uint32_t)(bits >> BUCKET_SHIFT);
}

static double bucket_edge(uint32_t bucket)
{
    const uint64_t bits = (uint64_t)bucket << BUCKET_SHIFT;
    double edge;
    memcpy(&edge, &bits, sizeof(edge));
    return edge;
}

static double bucket_value(uint32_t bucket)
{
    const double low = bucket_edge(bucket), high = bucket_edge(bucket + 1);
    return high - low <= 1 && low == (double)(int64_t)low ? low : (low + high) / 2;
}

/* The span grows by whole powers of two of the value, so it seldom moves. */
static bool histogram_cover(struct histogram *histogram, uint32_t page)
{
    enum { STEP = 32 };
    const uint32_t low = page / STEP * STEP, old = histogram->span ? histogram->first_page : low;
    const uint32_t first = MIN(old, low), end = MAX(old + histogram->span, low + STEP);
    uint16_t *directory = calloc(end - first, sizeof(*directory));
    if (!directory)
        return false;
    if (histogram->span)
        memcpy(directory + (old - first), histogram->directory,
               histogram->span * sizeof(*directory));
    free(histogram->directory);
    histogram->directory = directory;
    histogram->first_page = first;
    histogram->span = (uint16_t)(end - first);
    return true;
}

static uint8_t *histogram_count(struct histogram *histogram, uint32_t bucket)
{
    const uint32_t page = bucket / PAGE_BUCKETS;
    if (page - histogram->first_page >= histogram->span && !histogram_cover(histogram, page))
        return NULL;
    uint16_t *place = &histogram->directory[page - histogram->first_page];
    if (!*place) {
        const size_t pages = histogram->pages;
        if ((pages & (pages - 1)) == 0) {
            uint8_t *counts = realloc(histogram->counts, MAX(pages * 2, 1) * PAGE_BUCKETS);
            if (!counts)
                return NULL;
            histogram->counts = counts;
        }
        memset(histogram->counts + pages * PAGE_BUCKETS, 0, PAGE_BUCKETS);
        *place = ++histogram->pages;
    }
    return &histogram->counts[(*place - 1) * PAGE_BUCKETS + bucket % PAGE_BUCKETS];
}

static bool histogram_add(struct histogram *histogram, uint32_t bucket, uint64_t count)
{
    for (;; histogram = histogram->carry) {
        uint8_t *digit = histogram ? histogram_count(histogram, bucket) : NULL;
        if (!digit)
            return false;
        const unsigned sum = *digit + (unsigned)(count % 256);
        *digit = (uint8_t)sum;
        count = count / 256 + sum / 256;
        if (!count)
            return true;
        if (!histogram->carry)
            histogram->carry = calloc(1, sizeof(*histogram));
    }
}

static const uint8_t *histogram_page(const struct histogram *histogram, uint32_t page)
{
    const uint32_t at = page - histogram->first_page;
    if (at >= histogram->span || !histogram->directory[at])
        return NULL;
    return histogram->counts + (histogram->directory[at] - 1) * PAGE_BUCKETS;
}

/* A negative `sign` visits the buckets from the top down, which is ascending order. */
static void histogram_each(const struct histogram *histogram, int sign, bucket_visitor visit,
                           void *context)
{
    for (uint32_t p = 0; histogram && p < histogram->span; p++) {
        const uint32_t page = histogram->first_page + (sign > 0 ? p : histogram->span - 1u - p);
        if (!histogram_page(histogram, page))
            continue;
        uint64_t counts[PAGE_BUCKETS] = {0};
        const uint8_t *digits;
        unsigned shift = 0;
        for (const struct histogram *level = histogram;
             level && shift < 64 && (digits = histogram_page(level, page)); level = level->carry) {
            for (uint32_t b = 0; b < PAGE_BUCKETS; b++)
                counts[b] |= (uint64_t)digits[b] << shift;
            shift += 8;
        }
        uint32_t used = 0;
        for (uint32_t b = 0; b < PAGE_BUCKETS; b++)
            used |= (uint32_t)(counts[b] != 0) << b;
        while (used) {
            const uint32_t b =
                (uint32_t)(sign > 0 ? __builtin_ctz(used) : 31 - __builtin_clz(used));
            used ^= 1u << b;
            visit(context, sign * bucket_value(page * PAGE_BUCKETS + b), counts[b]);
        }
    }
}

static void histogram_free(struct histogram *histogram)
{
    if (histogram->carry)
        histogram_free(histogram->carry);
    free(histogram->carry);
    free(histogram->directory);
    free(histogram->counts);
}

void distribution_add_bucket(struct distribution *distribution, double value, uint64_t count)
{
    if (value < 0 && !distribution->negative)
        distribution->negative = calloc(1, sizeof(*distribution->negative));
    if (value == 0)
        distribution->zeros += count;
    else if (!histogram_add(value < 0 ? distribution->negative : &distribution->positive,
                            bucket_of(fabs(value)), count))
        distribution->short_of_memory = true;
}

/* The first value is often a cold outlier, and sums about it would drown the variance. */
static void recentre(struct distribution *distribution, double value)
{
    const double count = (double)distribution->count, sum = distribution->sum;
    const double move = value - distribution->shift, moved_sum = sum - count * move;
    if (2 * sum * sum > count * distribution->squares && 2 * fabs(moved_sum) < fabs(sum)) {
        distribution->squares -= move * (sum + moved_sum);
        distribution->sum = moved_sum;
        distribution->shift = value;
    }
}

void distribution_add_rare(struct distribution *distribution, double value)
{
    if (distribution->count)
        recentre(distribution, value);
    else
        distribution->shift = distribution->min = distribution->max = value;
    distribution_add_exact(distribution, value);
    distribution_add_bucket(distribution, value, 1);
}

void distribution_each(const struct distribution *distribution, bucket_visitor visit, void *context)
{
    histogram_each(distribution->negative, -1, visit, context);
    if (distribution->zeros)
        visit(context, 0, distribution->zeros);
    histogram_each(&distribution->positive, 1, visit, context);
}

static void merge_bucket(void *into, double value, uint64_t count)
{
    distribution_add_bucket(into, value, count);
}

void distribution_merge(struct distribution *into, const struct distribution *from)
{
    if (!from->count)
        return;
    if (!into->count) {
        into->shift = from->shift;
        into->min = from->min;
        into->max = from->max;
    }
    const double move = from->shift - into->shift, count = (double)from->count;
    into->squares += from->squares + 2 * move * from->sum + count * move * move;
    into->sum += from->sum + count * move;
    into->count += from->count;
    into->min = MIN(into->min, from->min);
    into->max = MAX(into->max, from->max);
    into->short_of_memory |= from->short_of_memory;
    distribution_each(from, merge_bucket, into);
}

void distribution_free(struct distribution *distribution)
{
    histogram_free(&distribution->positive);
    if (distribution->negative)
        histogram_free(distribution->negative);
    free(distribution->negative);
    *distribution = (struct distribution){0};
}

double distribution_sum(const struct distribution *distribution)
{
    return distribution->sum + distribution->shift * (double)distribution->count;
}

struct rank_walk {
    const struct distribution *distribution;
    const double *percents;
    double *values;
    size_t left;
    uint64_t passed; /* values in earlier buckets */
    double previous; /* the last of those */
};

static double at_rank(const struct distribution *distribution, uint64_t rank, double value)
{
    if (rank == 0 || rank + 1 >= distribution->count)
        return rank ? distribution->max : distribution->min;
    return MIN(MAX(value, distribution->min), distribution->max);
}

static void walk_bucket(void *context, double value, uint64_t count)
{
    struct rank_walk *walk = context;
    const struct distribution *all = walk->distribution;
    for (; walk->left; walk->left--) {
        const double place = MIN(*walk->percents / 100 * (double)(all->count - 1), 0x1p63);
        const uint64_t below = (uint64_t)place, above = MIN(below + 1, all->count - 1);
        if (above >= walk->passed + count)
            break;
        const double low = at_rank(all, below, below < walk->passed ? walk->previous : value);
        *walk->values++ = low + (at_rank(all, above, value) - low) * (place - (double)below);
        walk->percents++;
    }
    walk->passed += count;
    walk->previous = value;
}

void distribution_percentiles(const struct distribution *distribution, const double *percents,
                              double *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        values[i] = NAN;
    struct rank_walk walk = {distribution, percents, values, count, 0, 0};
    if (distribution->count && !distribution->short_of_memory)
        distribution_each(distribution, walk_bucket, &walk);
}

double distribution_percentile(const struct distribution *distribution, double percent)
{
    double value;
    distribution_percentiles(distribution, &percent, &value, 1);
    return value;
}

struct stats distribution_stats(const struct distribution *distribution)
{
    static const double percents[] = {50, 90, 95, 99, 99.9};
    double at[COUNT_OF(percents)];
    distribution_percentiles(distribution, percents, at, COUNT_OF(percents));
    const double count = distribution->count ? (double)distribution->count : NAN;
    const double offset = distribution->sum / count;
    const double variance = distribution->squares / count - offset * offset;
    return (struct stats){.count = distribution->count,
                          .min = distribution->count ? distribution->min : NAN,
                          .mean = distribution->shift + offset,
                          .stddev = variance < 0 ? 0 : __builtin_sqrt(variance),
                          .p50 = at[0],
                          .p90 = at[1],
                          .p95 = at[2],
                          .p99 = at[3],
                          .p999 = at[4],
                          .max = distribution->count ? distribution->max : NAN};
}
