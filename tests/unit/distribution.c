/* Distributions, against the exact figures of the sorted values. */
#include <criterion/criterion.h>
#include <math.h>

#include "tests/support/random.h"
#include "timeline/distribution.h"

enum { SHAPES = 7, PARTS = 3 };

static double invent(unsigned shape, uint64_t *random)
{
    const double unit = (double)(random_next(random) >> 11) * 0x1p-53;
    const double values[SHAPES] = {
        (double)random_below(random, 50),                /* a counter, with zeros */
        (double)(300 + random_below(random, 900)) / 2.6, /* ticks as nanoseconds */
        100 / (unit * unit + 1e-9),                      /* a long tail */
        exp2(unit * 110 - 45),                           /* every magnitude */
        (unit - 0.5) * 200,                              /* a metric that may be negative */
        random_below(random, 100) ? 1e3 : 1e9,           /* two far peaks */
        1e12 + (double)random_below(random, 10),         /* little spread, far from 0 */
    };
    return values[shape];
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void check_moments(const struct stats *stats, const double *sorted, size_t count)
{
    long double sum = 0, squares = 0;
    for (size_t i = 0; i < count; i++)
        sum += sorted[i];
    for (size_t i = 0; i < count; i++)
        squares += (sorted[i] - sum / count) * (sorted[i] - sum / count);
    const double mean = (double)(sum / count), stddev = sqrt((double)(squares / count));
    cr_assert(stats->count == count && stats->min == sorted[0] && stats->max == sorted[count - 1]);
    cr_assert_float_eq(stats->mean, mean, (fabs(mean) + stddev) * 1e-12);
    cr_assert_float_eq(stats->stddev, stddev, stddev * 1e-7);
}

static void check(const struct distribution *distribution, const double *sorted, size_t count)
{
    static const double percents[] = {0, 0.1, 1, 25, 50, 90, 95, 99, 99.9, 99.99, 100};
    double got[COUNT_OF(percents)];
    distribution_percentiles(distribution, percents, got, COUNT_OF(percents));
    for (size_t i = 0; i < COUNT_OF(percents); i++) {
        const double place = percents[i] / 100 * (double)(count - 1), part = place - floor(place);
        const double low = sorted[(size_t)place], high = sorted[(size_t)ceil(place)];
        const double exact = low + (high - low) * part;
        if (!(fabs(got[i] - exact) <= (fabs(low) * (1 - part) + fabs(high) * part) * 1e-3))
            cr_assert_fail("p%g of %zu is %g, not %g", percents[i], count, got[i], exact);
    }
    const struct stats stats = distribution_stats(distribution);
    cr_assert(stats.p50 == got[4] && stats.p90 == got[5] && stats.p95 == got[6] &&
              stats.p99 == got[7] && stats.p999 == got[8]);
    check_moments(&stats, sorted, count);
}

Test(distribution, percentiles_are_within_a_thousandth_whole_or_merged)
{
    static const size_t counts[] = {1, 2, 3, 16, 17, 129, 512, 513, 700, 5000, 70000};
    static double values[70000];
    for (uint64_t seed = 0; seed < SHAPES * COUNT_OF(counts); seed++) {
        uint64_t random = seed;
        const size_t count = counts[seed / SHAPES];
        struct distribution whole = {0}, merged = {0}, parts[PARTS] = {0};
        for (size_t i = 0; i < count; i++) {
            values[i] = invent(seed % SHAPES, &random);
            distribution_add(&whole, values[i]);
            distribution_add(&parts[random_below(&random, PARTS)], values[i]);
        }
        for (size_t i = 0; i < PARTS; i++) {
            distribution_merge(&merged, &parts[i]);
            distribution_free(&parts[i]);
        }
        qsort(values, count, sizeof(*values), ascending);
        check(&whole, values, count);
        check(&merged, values, count);
        distribution_free(&whole);
        distribution_free(&merged);
    }
}

Test(distribution, small_whole_numbers_are_exact)
{
    struct distribution distribution = {0};
    for (int value = 2000; value >= 0; value--)
        distribution_add(&distribution, value);
    for (int percent = 0; percent <= 100; percent++)
        cr_assert_float_eq(distribution_percentile(&distribution, percent), percent * 20, 1e-9);
    distribution_free(&distribution);
}

Test(distribution, a_cold_first_value_does_not_blur_the_rest)
{
    static double values[100000];
    struct distribution distribution = {0};
    for (size_t i = COUNT_OF(values); i-- > 0;) {
        values[i] = i + 1 == COUNT_OF(values) ? 3e10 : 100.1 + (double)i * 1e-5;
        distribution_add(&distribution, values[i]);
    }
    check(&distribution, values, COUNT_OF(values));
    distribution_free(&distribution);
}

Test(distribution, an_empty_one_is_unknown)
{
    const struct stats stats = distribution_stats(&(struct distribution){0});
    cr_assert(!stats.count && isnan(stats.min) && isnan(stats.mean) && isnan(stats.stddev) &&
              isnan(stats.p50) && isnan(stats.max));
}

static void note_bucket(void *context, double value, uint64_t count)
{
    double *seen = context;
    cr_assert_gt(value, seen[0]);
    seen[0] = value;
    seen[1] += (double)count;
}

Test(distribution, each_bucket_is_visited_once_in_order_with_any_count)
{
    struct distribution distribution = {0};
    for (int value = -3; value <= 9; value++)
        distribution_add(&distribution, value);
    distribution_add_bucket(&distribution, 5, 1ULL << 40);
    distribution_add_bucket(&distribution, 1e20, 255);
    double seen[2] = {-INFINITY, 0};
    distribution_each(&distribution, note_bucket, seen);
    cr_assert_eq(seen[1], 0x1p40 + 255 + 13);
    distribution_free(&distribution);
}
