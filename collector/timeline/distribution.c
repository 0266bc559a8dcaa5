#include "timeline/distribution.h"

#include <math.h>
#include <stdlib.h>

#include "timeline/histogram.h"

/* The list is long while it is all that there is, and is then only a batch: a long one again once
 * the values are many, so that each pass over the buckets does more. A route's lists fill in step,
 * so with a power of two as their size, their ends would all compete for one part of the cache. */
enum { LISTED_FIRST = 16, LISTED_STEP = 64, LISTED_BATCH = 96, LISTED_MAX = 448 };
enum { VALUES_MANY = 1 << 16 };

_Static_assert((int)LISTED_MAX <= (int)HISTOGRAM_BATCH_MAX, "a list is counted at once");

struct buckets {
    struct histogram positive, negative;
    uint64_t zeros;
};

/* Magnitudes outside these share the end buckets. */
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

static struct buckets *buckets_get(struct distribution *distribution)
{
    if (!distribution->buckets)
        distribution->buckets = calloc(1, sizeof(struct buckets));
    distribution->short_of_memory |= !distribution->buckets;
    return distribution->buckets;
}

void distribution_add_bucket(struct distribution *distribution, double value, uint64_t count)
{
    struct buckets *buckets = buckets_get(distribution);
    if (!buckets)
        return;
    if (value == 0)
        buckets->zeros += count;
    else if (!histogram_add(value < 0 ? &buckets->negative : &buckets->positive,
                            bucket_of(fabs(value)), count))
        distribution->short_of_memory = true;
}

/* Makes a full list longer, or else moves it into the buckets. */
static void make_room(struct distribution *distribution)
{
    size_t room = distribution->room;
    if (room == LISTED_MAX || (room >= LISTED_BATCH && distribution->buckets)) {
        struct buckets *buckets = buckets_get(distribution);
        if (buckets &&
            !histogram_add_each(&buckets->positive, LISTED_BASE, distribution->list, room))
            distribution->short_of_memory = true;
        distribution->listed = 0;
        room = distribution->count < VALUES_MANY ? LISTED_BATCH : LISTED_MAX;
    } else {
        room += MAX(MIN(room, LISTED_STEP), LISTED_FIRST);
    }
    uint16_t *list =
        room == distribution->room ? NULL : realloc(distribution->list, room * sizeof(*list));
    if (list) {
        distribution->list = list;
        distribution->room = (uint16_t)room;
    }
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
    const uint64_t offset = listed_offset(value);
    if (offset <= UINT16_MAX && distribution->listed == distribution->room)
        make_room(distribution);
    if (offset <= UINT16_MAX && distribution->listed < distribution->room)
        distribution->list[distribution->listed++] = (uint16_t)offset;
    else
        distribution_add_bucket(distribution, value, 1);
}

static void sort_by_byte(const uint16_t *from, uint16_t *to, size_t count, unsigned shift)
{
    uint16_t starts[257] = {0};
    for (size_t i = 0; i < count; i++)
        starts[(from[i] >> shift & 255) + 1]++;
    for (unsigned i = 0, sum = 0; i < 256; i++)
        starts[i] = (uint16_t)(sum += starts[i]);
    for (size_t i = 0; i < count; i++)
        to[starts[from[i] >> shift & 255]++] = from[i];
}

/* Merges the sorted list into a walk over the buckets. */
struct bucket_walk {
    bucket_visitor visit;
    void *context;
    const uint16_t *next, *end;
};

static uint64_t take_listed(struct bucket_walk *walk, uint32_t bucket)
{
    const uint16_t *first = walk->next;
    while (walk->next < walk->end && LISTED_BASE + (uint32_t)*walk->next == bucket)
        walk->next++;
    return (uint64_t)(walk->next - first);
}

static void visit_listed_below(struct bucket_walk *walk, uint32_t limit)
{
    for (uint32_t bucket; walk->next < walk->end && (bucket = LISTED_BASE + *walk->next) < limit;)
        walk->visit(walk->context, bucket_value(bucket), take_listed(walk, bucket));
}

static void visit_positive(void *context, uint32_t bucket, uint64_t count)
{
    struct bucket_walk *walk = context;
    visit_listed_below(walk, bucket);
    walk->visit(walk->context, bucket_value(bucket), count + take_listed(walk, bucket));
}

static void visit_negative(void *context, uint32_t bucket, uint64_t count)
{
    const struct bucket_walk *walk = context;
    walk->visit(walk->context, -bucket_value(bucket), count);
}

void distribution_each(const struct distribution *distribution, bucket_visitor visit, void *context)
{
    uint16_t spare[LISTED_MAX], sorted[LISTED_MAX];
    sort_by_byte(distribution->list, spare, distribution->listed, 0);
    sort_by_byte(spare, sorted, distribution->listed, 8);
    struct bucket_walk walk = {visit, context, sorted, sorted + distribution->listed};
    const struct buckets *buckets = distribution->buckets;
    if (buckets) {
        histogram_each(&buckets->negative, false, visit_negative, &walk);
        if (buckets->zeros)
            visit(context, 0, buckets->zeros);
        histogram_each(&buckets->positive, true, visit_positive, &walk);
    }
    visit_listed_below(&walk, UINT32_MAX);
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
    if (distribution->buckets) {
        histogram_free(&distribution->buckets->positive);
        histogram_free(&distribution->buckets->negative);
    }
    free(distribution->buckets);
    free(distribution->list);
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
