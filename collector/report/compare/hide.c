/* Hides the points that only one side has, so that a new probe does not break the comparison.
 * A trace is read again, which is exact. A stored run has only its segments' distributions, so the
 * segment across a hidden point is estimated. The ends of a route always stay. */
#include "base/must.h"
#include "report/compare/work.h"
#include "timeline/reshape.h"

enum { ON_BOTH_SIDES = 1 << SIDE_BASE | 1 << SIDE_NEW };

struct hiding {
    const struct compare_work *work;
    struct summary *shown;
    struct reshaper reshaper;
    ARRAY(uint32_t) places;
};

static bool is_shown(const struct compare_work *work, uint16_t name, uint32_t place, uint32_t count)
{
    return place == 0 || place + 1 == count || work->enabled[name] == ON_BOTH_SIDES;
}

bool route_has_lone_points(const struct compare_work *work, const struct route *route)
{
    for (uint32_t i = 0; i < route->count; i++)
        if (!is_shown(work, route->names[i], i, route->count))
            return true;
    return false;
}

static int timeline_take(void *context, const struct timeline *timeline, uint32_t category)
{
    struct hiding *hiding = context;
    uint32_t kept = 0;
    MUST(ARRAY_RESERVE(hiding->places, timeline->count));
    for (uint32_t i = 0; i < timeline->count; i++)
        if (is_shown(hiding->work, timeline->points[i].name, i, timeline->count))
            hiding->places.items[kept++] = i;
    if (kept == timeline->count)
        return summary_add(hiding->shown, timeline, category);
    MUST(reshape_keep(&hiding->reshaper, timeline, hiding->places.items, kept) > 0);
    return summary_add(hiding->shown, &hiding->reshaper.timeline, category);
}

struct shifting {
    struct distribution *into;
    double by;
};

static void bucket_shift(void *context, double value, uint64_t count)
{
    const struct shifting *shifting = context;
    distribution_add_bucket(shifting->into, value + shifting->by, count);
}

static const struct distribution *series_part(const struct series *series, int32_t counter)
{
    return counter < 0 ? &series->ns : series_counter(series, (uint32_t)counter);
}

/* The part that varies most, moved up by the others' medians. Its mean is exact. */
static void parts_add_up(const struct series *parts, uint32_t count, int32_t counter,
                         struct distribution *sum)
{
    const struct distribution *widest = NULL;
    double widest_spread = -1, widest_median = 0, medians = 0, means = 0;
    for (uint32_t i = 0; i < count; i++) {
        const struct distribution *part = series_part(&parts[i], counter);
        if (!part)
            return;
        const struct stats stats = distribution_stats(part);
        medians += stats.p50;
        means += stats.mean;
        if (stats.p99 - stats.p50 > widest_spread) {
            widest = part;
            widest_spread = stats.p99 - stats.p50;
            widest_median = stats.p50;
        }
    }
    if (!widest)
        return;
    struct shifting shifting = {sum, medians - widest_median};
    distribution_each(widest, bucket_shift, &shifting);
    sum->count = widest->count;
    sum->min = widest->min + shifting.by;
    sum->max = widest->max + shifting.by;
    sum->squares = widest->squares;
    sum->sum = widest->sum;
    sum->shift = means - widest->sum / (double)widest->count;
}

static void segments_join(const struct series *parts, uint32_t count, struct series *into)
{
    struct series sum = {0};
    MUST(series_widen(&sum, parts->counter_count, 0));
    for (int32_t counter = -1; counter < (int32_t)sum.counter_count; counter++)
        parts_add_up(parts, count, counter, counter < 0 ? &sum.ns : &sum.counters[counter]);
    MUST(series_merge(into, &sum));
    series_free(&sum);
}

static void stored_route_take(const struct compare_work *work, const struct route *route,
                              struct summary *shown, struct map *estimated)
{
    struct point *points = NEW_ARRAY(struct point, route->count);
    struct timeline names = {.points = points};
    for (uint32_t i = 0; i < route->count; i++)
        if (is_shown(work, route->names[i], i, route->count))
            points[names.count++].name = route->names[i];
    struct route *into = MUST(summary_route(shown, &names, route->category));
    free(points);
    MUST(series_merge(&into->total, &route->total));
    for (uint32_t from = 0, to = 1, place = 0; to < route->count && into->count; to++) {
        if (!is_shown(work, route->names[to], to, route->count))
            continue;
        struct series *segment = &into->segments[place++];
        if (to - from == 1 || into->count == 2) {
            MUST(series_merge(segment, into->count == 2 ? &route->total : &route->segments[from]));
        } else {
            segments_join(&route->segments[from], to - from, segment);
            MUST(map_put(estimated, (uintptr_t)segment, 1));
        }
        from = to;
    }
}

static void names_copy(struct names *into, const struct names *from)
{
    ARRAY_EACH (text, from->texts)
        MUST(names_add(into, *text, SIZE_MAX / 2) >= 0);
}

int hide_lone_points(struct compare_work *work, size_t index, const struct summary *recorded,
                     struct summary *shown, struct map *estimated, struct error *error)
{
    const struct baseline_run *run = &work->runs.list.items[index];
    int status = 0;
    if (run->is_trace && !run->catalog->flight.shows_all) {
        struct hiding hiding = {.work = work, .shown = shown};
        work->query.handler = timeline_take;
        work->query.context = &hiding;
        status = query_read(&work->query, run->file->path, error);
        work->query.context = NULL;
        reshaper_free(&hiding.reshaper);
        free(hiding.places.items);
    } else {
        names_copy(&shown->counters, &recorded->counters);
        names_copy(&shown->metrics, &recorded->metrics);
        ARRAY_EACH (route, recorded->routes)
            stored_route_take(work, *route, shown, estimated);
    }
    MUST(summary_finish(shown) == 0);
    return status;
}
