#include "report/top.h"

#include "base/must.h"

struct top_counts top_counts_of(const struct query *query)
{
    const struct catalog *catalog = query->catalogs.items[0];
    const struct tally *tally = &query->tally;
    return (struct top_counts){catalog_ns(catalog, catalog->origin_ticks, catalog->latest_ticks),
                               catalog->events,
                               catalog->lost_events,
                               tally->counts[OUTCOME_CANCELLED],
                               tally->counts[OUTCOME_ABANDONED],
                               tally_incomplete(tally)};
}

const struct route *top_recent_route(const struct top *top, const struct route *route)
{
    ARRAY_EACH (each, top->recent->routes) {
        const struct route *like = *each;
        if (like->count == route->count && like->category == route->category &&
            memcmp(like->names, route->names, route->count * sizeof(*route->names)) == 0)
            return like;
    }
    return NULL;
}

static void routes_put(json_t *object, const struct report *report, size_t most)
{
    const struct summary *summary = report->summary;
    json_put(object, "route_count", json_count(summary->routes.count));
    json_t *routes = json_put(object, "routes", json_array());
    for (size_t i = 0; i < MIN(summary->routes.count, most); i++)
        json_push(routes, report_route_json(report, summary->routes.items[i]));
}

static json_t *interval_json(const struct top *top)
{
    const struct top_counts *now = &top->now, *before = &top->before;
    struct report recent = *top->report;
    recent.summary = top->recent;
    json_t *object = MUST(json_object());
    json_put(object, "duration_ns", json_number(now->ns - before->ns));
    json_put(object, "events", json_count(now->events - before->events));
    json_put(object, "lost_events", json_count(now->lost_events - before->lost_events));
    json_put(object, "transactions", json_count(top->recent->total.ns.count));
    json_put(object, "cancelled", json_count(now->cancelled - before->cancelled));
    json_put(object, "abandoned", json_count(now->abandoned - before->abandoned));
    json_put(object, "incomplete", json_count(now->incomplete - before->incomplete));
    report_put_total(object, &recent, &top->recent->total);
    routes_put(object, &recent, top->routes);
    return object;
}

json_t *top_json(const struct top *top)
{
    struct report report = *top->report;
    if (!top->is_final)
        report.category_order.count = MIN(report.category_order.count, top->routes);
    json_t *object = report_overview_json(&report);
    routes_put(object, &report, top->is_final ? SIZE_MAX : top->routes);
    json_put(object, "interval", interval_json(top));
    json_put(object, "final", json_boolean(top->is_final));
    return object;
}
