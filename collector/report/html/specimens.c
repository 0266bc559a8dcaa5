#include "report/html/specimens.h"

#include <math.h>

#include "base/must.h"

enum { SLOW_KEPT_MAX = 2000, SLOW_POINTS_MAX = 1 << 16 };

static bool is_typical_route(const struct specimens *specimens, const struct route *route)
{
    for (size_t i = 0; i < specimens->typical_count; i++)
        if (specimens->typical[i].route == route)
            return true;
    return false;
}

static void typical_route_add(struct specimens *specimens, const struct route *route)
{
    struct typical_route *typical = &specimens->typical[specimens->typical_count++];
    typical->route = route;
    typical->median_ns = distribution_percentile(&route->total.ns, 50);
    for (size_t i = 0; i < SPECIMEN_STRETCHES; i++)
        typical->distances_ns[i] = INFINITY;
}

static void typical_routes_choose(struct specimens *specimens)
{
    const struct summary *summary = specimens->summary;
    const size_t count = MIN(summary->routes.count, SPECIMEN_ROUTES_MAX);
    for (size_t i = 0; i < MIN(count, SPECIMEN_ROUTES_MAX / 2); i++)
        typical_route_add(specimens, summary->routes.items[i]);
    while (specimens->typical_count < count) {
        const struct route *slowest = NULL;
        ARRAY_EACH (route, summary->routes)
            if (!is_typical_route(specimens, *route) &&
                (!slowest || (*route)->total.ns.max > slowest->total.ns.max))
                slowest = *route;
        typical_route_add(specimens, MUST(slowest));
    }
}

static uint64_t stretch_length(const struct specimens *specimens)
{
    return specimens->summary->total.ns.count / SPECIMEN_STRETCHES + 1;
}

void specimens_start(struct specimens *specimens, struct summary *summary)
{
    *specimens = (struct specimens){.summary = summary};
    uint32_t longest = 2;
    ARRAY_EACH (route, summary->routes)
        longest = MAX(longest, (*route)->count);
    const size_t wanted = MAX(MIN(SLOW_POINTS_MAX / longest, SLOW_KEPT_MAX), SPECIMENS_SLOWEST);
    const struct distribution *times = &summary->total.ns;
    specimens->slow.slowest = wanted;
    /* Without a floor, times that keep rising would each be copied. It allows for the percentile's
     * error, so that none is missed. */
    if (times->count > 2 * wanted) {
        const double percent = 100 - 200 * (double)wanted / (double)times->count;
        specimens->slow.has_floor = true;
        specimens->slow.floor_ns = 0.99 * distribution_percentile(times, percent) - 1;
    }
    specimens->left_in_stretch = stretch_length(specimens);
    typical_routes_choose(specimens);
}

static void typical_offer(struct specimens *specimens, const struct timeline *timeline,
                          uint32_t category)
{
    const uint32_t stretch = specimens->stretch;
    const double total_ns = timeline_total_ns(timeline);
    for (size_t i = 0; i < specimens->typical_count; i++) {
        struct typical_route *typical = &specimens->typical[i];
        const double distance_ns = fabs(total_ns - typical->median_ns);
        if (LIKELY(distance_ns >= typical->distances_ns[stretch]) ||
            summary_route(specimens->summary, timeline, category) != typical->route)
            continue;
        free(typical->nearest[stretch].timeline);
        typical->nearest[stretch] =
            (struct pick){MUST(timeline_copy(timeline)), timeline->id, category, total_ns};
        typical->distances_ns[stretch] = distance_ns;
    }
}

void specimens_add(struct specimens *specimens, const struct timeline *timeline, uint32_t category)
{
    picks_offer(&specimens->slow, timeline, category);
    typical_offer(specimens, timeline, category);
    if (!--specimens->left_in_stretch && specimens->stretch + 1 < SPECIMEN_STRETCHES) {
        specimens->stretch++;
        specimens->left_in_stretch = stretch_length(specimens);
    }
}

void specimens_free(struct specimens *specimens)
{
    picks_free(&specimens->slow);
    for (size_t i = 0; i < specimens->typical_count; i++)
        for (size_t stretch = 0; stretch < SPECIMEN_STRETCHES; stretch++)
            free(specimens->typical[i].nearest[stretch].timeline);
}
