#include "report/html/curves.h"

#include <math.h>

enum {
    BINS_MAX = 72,
    STEPS_PER_NINE = 20,
    NINES_MAX = 13, /* beyond which a percentage cannot be told from 100 */
};

/* Bins of equal width on a log scale. Times under 1 ns are in the first. */
struct bins {
    double low_ns, octaves_each;
    int count;
    uint64_t counts[BINS_MAX];
};

static struct bins bins_covering(double min_ns, double max_ns, uint64_t values)
{
    const double margin = 1.1, low_ns = MAX(min_ns, 1) / margin, high_ns = MAX(max_ns, 1) * margin;
    const int count = (int)MIN(16 + sqrt((double)values), BINS_MAX);
    return (struct bins){low_ns, log2(high_ns / low_ns) / count, count, {0}};
}

static void bins_add(void *context, double ns, uint64_t count)
{
    struct bins *bins = context;
    const double bin = log2(MAX(ns, 1) / bins->low_ns) / bins->octaves_each;
    bins->counts[(int)MIN(MAX(bin, 0), bins->count - 1)] += count;
}

static json_t *percentiles_json(const struct distribution *times)
{
    enum { POINTS_MAX = NINES_MAX * STEPS_PER_NINE + 1 };
    double nines[POINTS_MAX], percents[POINTS_MAX], ns[POINTS_MAX];
    /* One value in `count` is the maximum, which sets where the curve ends. */
    const double last = MIN(log10((double)MAX(times->count, 2)), NINES_MAX);
    size_t count = 0;
    for (; (double)count / STEPS_PER_NINE < last; count++) {
        /* The median takes the place of its neighbour, at 0.30 nines. */
        const bool is_median = count == STEPS_PER_NINE * 3 / 10;
        nines[count] = is_median ? log10(2) : (double)count / STEPS_PER_NINE;
        percents[count] = is_median ? 50 : 100 - 100 / exp10(nines[count]);
    }
    nines[count] = last;
    percents[count++] = 100;
    distribution_percentiles(times, percents, ns, count);

    json_t *points = json_array();
    for (size_t i = 0; i < count; i++) {
        json_t *point = json_push(points, json_object());
        json_put(point, "nines", json_number(nines[i]));
        json_put(point, "percent", json_number(percents[i]));
        json_put(point, "ns", json_number(ns[i]));
    }
    return points;
}

static json_t *curve_json(const struct distribution *times, struct bins bins)
{
    if (!times->count)
        return json_null();
    distribution_each(times, bins_add, &bins);
    json_t *curve = json_object();
    json_t *counts = json_put(curve, "counts", json_array());
    json_t *shares = json_put(curve, "shares", json_array());
    for (int i = 0; i < bins.count; i++) {
        json_push(counts, json_count(bins.counts[i]));
        json_push(shares, json_number((double)bins.counts[i] / (double)times->count));
    }
    json_put(curve, "percentiles", percentiles_json(times));
    return curve;
}

json_t *curves_json(const struct distribution *current, const struct distribution *baseline)
{
    static const struct distribution none;
    baseline = baseline ? baseline : &none;
    if (!current->count && !baseline->count)
        return json_null();
    const struct distribution *one = current->count ? current : baseline;
    const struct distribution *other = baseline->count ? baseline : current;
    const struct bins bins = bins_covering(MIN(one->min, other->min), MAX(one->max, other->max),
                                           MIN(one->count, other->count));
    json_t *object = json_object(), *edges = json_put(object, "edges_ns", json_array());
    for (int i = 0; i <= bins.count; i++)
        json_push(edges, json_number(bins.low_ns * exp2(i * bins.octaves_each)));
    json_put(object, "current", curve_json(current, bins));
    json_put(object, "baseline", curve_json(baseline, bins));
    return object;
}
