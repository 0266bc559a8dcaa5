#include "timeline/summary.h"

#include <errno.h>

enum { FETCHED_SEGMENTS_MAX = 16 };

static inline bool route_is(const struct route *route, const struct point *points, uint32_t count,
                            uint32_t category)
{
    if (route->count != count || route->category != category)
        return false;
    unsigned differ = 0;
    for (uint32_t i = 0; i < count; i++)
        differ |= route->names[i] ^ points[i].name;
    return !differ;
}

static struct route *route_new(struct summary *summary, const struct point *points, uint32_t count,
                               uint32_t category, uint64_t key)
{
    const uint32_t segments = count ? count - 1 : 0;
    /* The names come just before the route, since a search reads both. */
    const size_t names_bytes = roundup(count * sizeof(uint16_t), _Alignof(struct route));
    uint16_t *names =
        calloc(1, names_bytes + sizeof(struct route) + segments * sizeof(struct series));
    struct route *route = names ? (struct route *)((char *)names + names_bytes) : NULL;
    if (!route || !ARRAY_RESERVE(summary->routes, summary->routes.count + 1) ||
        !map_put(&summary->by_hash, key, (uintptr_t)route)) {
        free(names);
        return NULL;
    }
    for (uint32_t i = 0; i < count; i++)
        names[i] = points[i].name;
    route->index = (uint32_t)summary->routes.count;
    route->category = category;
    route->count = count;
    route->names = names;
    summary->routes.items[summary->routes.count++] = route;
    summary->segment_count += segments;
    return route;
}

static uint64_t route_hash(const struct point *points, uint32_t count, uint32_t category)
{
    uint64_t key = category;
    for (uint32_t i = 0; i < count; i++)
        key = (key + points[i].name + 1) * 0x9e3779b97f4a7c15;
    return key;
}

/* Routes whose hashes collide take the following keys. */
static struct route *route_find(struct summary *summary, const struct point *points, uint32_t count,
                                uint32_t category, uint64_t key)
{
    for (struct route *route; (route = map_pointer(&summary->by_hash, key)); key++) {
        for (uint32_t i = 1; i < MIN(count, FETCHED_SEGMENTS_MAX); i++)
            __builtin_prefetch(&route->segments[i - 1].ns.list, 1);
        if (LIKELY(route_is(route, points, count, category)))
            return route;
    }
    if (count && (summary->routes.count >= SUMMARY_ROUTES_MAX ||
                  summary->segment_count + count > SUMMARY_SEGMENTS_MAX))
        return route_find(summary, points, 0, category, route_hash(points, 0, category));
    return route_new(summary, points, count, category, key);
}

/* A few of the points tell most routes apart, and are quicker to look at than a hash of all. */
static inline struct route *route_guess(struct summary *summary, const struct timeline *timeline,
                                        uint32_t category)
{
    const struct point *points = timeline->points;
    const uint32_t count = timeline->count;
    const uint32_t hint = count * 37 + category * 11 + points[count / 2].name * 5u +
                          points[count > 2 ? count - 2 : 0].name;
    struct route_guess *guess = &summary->guesses[hint % COUNT_OF(summary->guesses)];
    if (LIKELY(guess->is_trusted && route_is(guess->route, points, count, category)))
        return guess->route;
    struct route *route =
        route_find(summary, points, count, category, route_hash(points, count, category));
    *guess = (struct route_guess){route, route && route == guess->route};
    return route;
}

struct route *summary_route(struct summary *summary, const struct timeline *timeline,
                            uint32_t category)
{
    return route_guess(summary, timeline, category);
}

NO_INLINE static int match_names(struct summary *summary, const struct catalog *catalog)
{
    for (uint32_t i = 0; i < catalog->counter_count; i++) {
        const int32_t counter = names_add(&summary->counters, catalog->counters[i], SIZE_MAX / 2);
        if (counter < 0 || counter > UINT8_MAX)
            return -ENOMEM;
        summary->counter_of[i] = (uint8_t)counter;
    }
    const struct metric_set *set = catalog->metrics;
    for (size_t i = 0; set && i < set->metrics.count; i++) {
        const int32_t metric =
            names_add(&summary->metrics, set->metrics.items[i].name, SIZE_MAX / 2);
        if (metric < 0)
            return metric;
        summary->metric_of[i] = (uint16_t)metric;
    }
    summary->set = metric_set_count(set) ? set : NULL;
    summary->catalog = catalog;
    return 0;
}

/* The total, and then each segment. */
static struct series *series_at(struct route *route, uint32_t place)
{
    return place ? &route->segments[place - 1] : &route->total;
}

static bool add_counts(const struct summary *summary, struct series *series, const int64_t *deltas,
                       double ns)
{
    const uint32_t counters = (uint32_t)summary->counters.texts.count;
    const uint32_t metrics = (uint32_t)summary->metrics.texts.count;
    if (UNLIKELY(series->counter_count < counters || series->metric_count < metrics) &&
        !series_widen(series, counters, metrics))
        return false;
    const size_t count = summary->catalog->counter_count;
    uint32_t available = (uint32_t)((UINT64_C(1) << count) - 1);
    struct distribution *const distributions = series->counters;
    for (size_t i = 0; i < count; i++) {
        if (LIKELY(deltas[i] != COUNTER_NONE))
            distribution_add(&distributions[summary->counter_of[i]], (double)deltas[i]);
        else
            available &= ~(UINT32_C(1) << i);
    }
    return !summary->set || count_sums_add(&series->sums, summary->set, deltas, ns, available);
}

static int add_counters(struct summary *summary, struct route *route,
                        const struct timeline *timeline, const int64_t *totals,
                        const double *values)
{
    const size_t metric_count = metric_set_count(summary->set);
    for (uint32_t i = 0, count = MAX(route->count, 1); i < count; i++) {
        struct series *series = series_at(route, i);
        if (!add_counts(summary, series,
                        i && timeline->columns ? timeline_row(timeline, i) : totals,
                        i ? timeline_ns(timeline, i - 1, i) : timeline_total_ns(timeline)))
            return -ENOMEM;
        struct series_metric *const metrics = series->metrics;
        for (size_t k = 0; k < metric_count; k++, values++)
            if (isfinite(*values))
                distribution_add(&metrics[summary->metric_of[k]].values, *values);
    }
    return 0;
}

NO_INLINE static int work_out_and_add(struct summary *summary, struct route *route,
                                      const struct timeline *timeline)
{
    int64_t totals[COUNTERS_MAX];
    if (!ARRAY_RESERVE(summary->values, timeline->count * metric_set_count(summary->set)))
        return -ENOMEM;
    timeline_work_out(timeline, totals, summary->values.items);
    return add_counters(summary, route, timeline, totals, summary->values.items);
}

/* False when memory is short, as a route of NULL also says. */
ALWAYS_INLINE bool add_total(struct summary *summary, struct route *route,
                             const struct timeline *timeline)
{
    if (!route || (UNLIKELY(summary->catalog != timeline->catalog) &&
                   match_names(summary, timeline->catalog) < 0))
        return false;
    distribution_add(&route->total.ns, timeline_total_ns(timeline));
    return true;
}

ALWAYS_INLINE bool add_times(struct summary *summary, struct route *route,
                             const struct timeline *timeline)
{
    if (!add_total(summary, route, timeline))
        return false;
    const struct point *points = timeline->points;
    const double ns_per_tick = timeline->catalog->ns_per_tick;
    for (uint32_t i = 1, count = route->count; i < count; i++)
        distribution_add(&route->segments[i - 1].ns,
                         (double)(points[i].ticks - points[i - 1].ticks) * ns_per_tick);
    return true;
}

static bool has_counts(const struct summary *summary)
{
    return summary->catalog->counter_count || summary->set;
}

int summary_add(void *summary, const struct timeline *timeline, uint32_t category)
{
    struct route *route = route_guess(summary, timeline, category);
    if (!add_times(summary, route, timeline))
        return -ENOMEM;
    return has_counts(summary) ? work_out_and_add(summary, route, timeline) : 0;
}

int summary_add_total(void *summary, const struct timeline *timeline, uint32_t category)
{
    return add_total(summary, route_guess(summary, timeline, category), timeline) ? 0 : -ENOMEM;
}

/* Each stage asks for the memory that the next one needs, for the whole group. */
static void find_routes(struct summary *summary, const struct summary_item *items, size_t count,
                        struct route **routes)
{
    const struct map *map = &summary->by_hash;
    uint64_t keys[SUMMARY_GROUP_MAX];
    for (size_t i = 0; i < count; i++) {
        keys[i] = route_hash(items[i].timeline.points, items[i].timeline.count, items[i].category);
        if (map->count)
            __builtin_prefetch(&map->entries[map_home(map, keys[i])]);
    }
    for (size_t i = 0; i < count; i++) {
        const struct route *route = map_pointer(map, keys[i]);
        if (route) {
            __builtin_prefetch((const uint16_t *)route - 4); /* its names */
            __builtin_prefetch(&route->total.ns.list);
        }
    }
    for (size_t i = 0; i < count; i++)
        routes[i] = route_find(summary, items[i].timeline.points, items[i].timeline.count,
                               items[i].category, keys[i]);
    for (size_t i = 0; i < count; i++) {
        for (uint32_t k = 0; routes[i] && k < MIN(routes[i]->count, FETCHED_SEGMENTS_MAX); k++) {
            const struct distribution *ns = &series_at(routes[i], k)->ns;
            __builtin_prefetch(ns, 1);
            if (ns->list)
                __builtin_prefetch(ns->list + ns->listed, 1);
        }
    }
}

int summary_add_group(struct summary *summary, const struct summary_item *items, size_t count)
{
    struct route *routes[SUMMARY_GROUP_MAX];
    find_routes(summary, items, count, routes);
    for (size_t i = 0; i < count; i++) {
        const struct summary_item *item = &items[i];
        if (!add_times(summary, routes[i], &item->timeline) ||
            (has_counts(summary) &&
             add_counters(summary, routes[i], &item->timeline, item->totals, item->values) < 0))
            return -ENOMEM;
    }
    return 0;
}

static int by_count(const void *a, const void *b)
{
    const struct route *left = *(struct route *const *)a, *right = *(struct route *const *)b;
    if (left->total.ns.count != right->total.ns.count)
        return left->total.ns.count > right->total.ns.count ? -1 : 1;
    return left->index < right->index ? -1 : 1;
}

static void totals_free(struct summary *summary)
{
    series_free(&summary->total);
    ARRAY_EACH (category, summary->categories)
        series_free(category);
    summary->categories.count = 0;
}

static void finish_metrics(struct summary *summary)
{
    ARRAY_EACH (route, summary->routes) {
        series_finish(&(*route)->total, &summary->metrics);
        for (uint32_t i = 1; i < (*route)->count; i++)
            series_finish(&(*route)->segments[i - 1], &summary->metrics);
    }
    ARRAY_EACH (category, summary->categories)
        series_finish(category, &summary->metrics);
    series_finish(&summary->total, &summary->metrics);
}

int summary_finish(struct summary *summary)
{
    totals_free(summary);
    if (summary->routes.count)
        qsort(summary->routes.items, summary->routes.count, sizeof(struct route *), by_count);
    ARRAY_EACH (route, summary->routes) {
        while (summary->categories.count <= (*route)->category)
            if (!ARRAY_PUSH(summary->categories, (struct series){0}))
                return -ENOMEM;
        if (!series_merge(&summary->categories.items[(*route)->category], &(*route)->total))
            return -ENOMEM;
    }
    ARRAY_EACH (category, summary->categories)
        if (!series_merge(&summary->total, category))
            return -ENOMEM;
    if (summary->metrics.texts.count)
        finish_metrics(summary);
    return 0;
}

struct bottleneck summary_bottleneck(const struct summary *summary, const struct series *series)
{
    double values[METRICS_MAX];
    const size_t count = MIN(summary->metrics.texts.count, METRICS_MAX);
    for (uint32_t i = 0; i < count; i++)
        values[i] = series_metric(series, i)->overall.value;
    return bottleneck_find((const char *const *)summary->metrics.texts.items, values, count);
}

void summary_free(struct summary *summary)
{
    ARRAY_EACH (route, summary->routes) {
        series_free(&(*route)->total);
        for (uint32_t i = 1; i < (*route)->count; i++)
            series_free(&(*route)->segments[i - 1]);
        free((void *)(*route)->names);
    }
    totals_free(summary);
    free(summary->routes.items);
    free(summary->categories.items);
    names_free(&summary->counters);
    names_free(&summary->metrics);
    free(summary->values.items);
    map_free(&summary->by_hash);
    *summary = (struct summary){0};
}
