#include "timeline/summary_codec.h"

#include <criterion/criterion.h>
#include <errno.h>
#include <math.h>

#include "tests/support/random.h"

enum { RUNS = 3 };

static struct names points, categories;
static const struct summary_tables tables = {&points, &categories, NULL};

static void fill(struct summary *summary, uint64_t seed, int count)
{
    static const struct catalog catalog = {
        .ns_per_tick = 0.37, .counters = {"cycles"}, .counter_count = 1};
    names_add(&categories, "", 0);
    for (const char *name = "abcd"; *name; name++)
        names_add(&points, name, 1);
    for (int i = 0; i < count; i++) {
        struct point at[4] = {0};
        int64_t deltas[4] = {COUNTER_NONE};
        const uint32_t length = 2 + (uint32_t)random_below(&seed, 3);
        for (uint16_t k = 1; k < length; k++) {
            at[k].name = k;
            at[k].ticks = at[k - 1].ticks +
                          (int64_t)random_below(&seed, UINT64_C(2) << random_below(&seed, 24));
            deltas[k] = (int64_t)random_below(&seed, 50000) - 100;
        }
        cr_assert_eq(
            summary_add(summary, &(struct timeline){1, &catalog, 1, length, at, deltas, 1}, 0), 0);
    }
    cr_assert_eq(summary_finish(summary), 0);
}

static void assert_same_stats(const struct distribution *left, const struct distribution *right)
{
    const struct stats a = distribution_stats(left), b = distribution_stats(right);
    cr_assert(a.count == b.count && a.min == b.min && a.max == b.max && a.p50 == b.p50 &&
              a.p90 == b.p90 && a.p95 == b.p95 && a.p99 == b.p99 && a.p999 == b.p999);
    cr_assert_float_eq(a.mean, b.mean, fabs(a.mean) * 1e-9);
    cr_assert_float_eq(a.stddev, b.stddev, a.stddev * 1e-9);
}

static void assert_same_series(const struct series *a, const struct series *b)
{
    assert_same_stats(&a->ns, &b->ns);
    assert_same_stats(series_counter(a, 0), series_counter(b, 0));
}

static void assert_same(const struct summary *a, const struct summary *b)
{
    cr_assert_eq(a->routes.count, b->routes.count);
    assert_same_series(&a->total, &b->total);
    for (size_t r = 0; r < a->routes.count; r++) {
        const struct route *left = a->routes.items[r], *right = b->routes.items[r];
        cr_assert_eq(left->count, right->count);
        assert_same_series(&left->total, &right->total);
        for (uint32_t i = 0; i + 1 < left->count; i++)
            assert_same_series(&left->segments[i], &right->segments[i]);
    }
}

/* Returns the bytes that the runs took. */
static size_t store_and_check(struct summary *runs, struct summary *whole, uint32_t width)
{
    struct summary merged = {0};
    size_t size = 0;
    for (size_t i = 0; i < RUNS; i++) {
        struct summary_bytes out = {0};
        struct summary back = {0};
        const struct summary_thinning thinning = {width, whole};
        cr_assert_eq(summary_encode(&runs[i], tables, width ? &thinning : NULL, &out), 0);
        cr_assert_eq(summary_decode(&back, tables, out.bytes.items, out.bytes.count), 0);
        cr_assert_eq(summary_decode(&merged, tables, out.bytes.items, out.bytes.count), 0);
        summary_finish(&back);
        assert_same(&runs[i], &back);
        const double p70 = distribution_percentile(&runs[i].total.ns, 70);
        cr_assert_leq(fabs(distribution_percentile(&back.total.ns, 70) - p70), p70 * width / 1024);
        size += out.bytes.count;
        summary_free(&back);
        free(out.bytes.items);
    }
    summary_finish(&merged);
    assert_same(whole, &merged);
    summary_free(&merged);
    return size;
}

Test(summary_codec, thinning_saves_room_and_keeps_the_statistics_of_each_run_and_of_all)
{
    for (uint64_t seed = 1; seed <= 4; seed++) {
        struct summary runs[RUNS] = {0}, whole = {0};
        for (size_t i = 0; i < RUNS; i++) {
            fill(&runs[i], 10 * seed + i, 1 << 4 * seed >> 1);
            fill(&whole, 10 * seed + i, 1 << 4 * seed >> 1);
        }
        const size_t full = store_and_check(runs, &whole, 0);
        const size_t thinned = store_and_check(runs, &whole, 64);
        cr_assert(seed < 4 || thinned < full / 4);
        for (size_t i = 0; i < RUNS; i++)
            summary_free(&runs[i]);
        summary_free(&whole);
    }
}

Test(summary_codec, a_cut_inside_a_route_is_refused)
{
    struct summary summary = {0};
    struct summary_bytes out = {0};
    fill(&summary, 1, 30);
    summary_encode(&summary, tables, NULL, &out);
    size_t accepted = 0;
    for (size_t size = 0; size < out.bytes.count; size++) {
        struct summary back = {0};
        const int status = summary_decode(&back, tables, out.bytes.items, size);
        cr_assert(status == 0 || status == -EBADMSG);
        accepted += !status;
        summary_free(&back);
    }
    cr_assert_eq(accepted, summary.routes.count);
    summary_free(&summary);
    free(out.bytes.items);
}
