#include "base/must.h"
#include "report/metrics_json.h"
#include "report/report.h"
#include "report/stats_json.h"

static json_t *name_json(const struct report *report, uint32_t name)
{
    return json_text(name < report->names->texts.count ? names_text(report->names, name) : NULL);
}

static json_t *category_json(const struct report *report, uint32_t category)
{
    return json_text(report->options->by ? names_text(report->categories, category) : NULL);
}

static void series_put(json_t *object, const struct report *report, const struct series *series)
{
    json_put(object, "ns", distribution_json(&series->ns, &report->percentiles));
    json_t *counters = json_put(object, "counters", json_object());
    const struct names *names = &report->summary->counters;
    for (uint32_t i = 0; i < names->texts.count; i++)
        json_put(counters, names_text(names, i),
                 distribution_json(series_counter(series, i), &report->percentiles));
    json_put(object, "metrics", metrics_json(report->summary, series, &report->percentiles));
}

void report_put_total(json_t *object, const struct report *report, const struct series *total)
{
    series_put(json_put(object, "total", json_object()), report, total);
}

json_t *report_route_head_json(const struct report *report, const struct route *route)
{
    json_t *object = MUST(json_object());
    json_put(object, "category", category_json(report, route->category));
    json_t *probes = json_put(object, "probes", json_array());
    for (uint32_t i = 0; i < route->count; i++)
        json_push(probes, name_json(report, route->names[i]));
    if (!route->count)
        json_push(probes, json_text("(other)"));
    json_put(object, "count", json_count(route->total.ns.count));
    report_put_total(object, report, &route->total);
    return object;
}

json_t *report_segment_json(const struct report *report, const struct route *route,
                            uint32_t segment)
{
    json_t *object = MUST(json_object());
    json_put(object, "from", name_json(report, route->names[segment]));
    json_put(object, "to", name_json(report, route->names[segment + 1]));
    json_put(object, "share", json_number(route_share(route, segment)));
    series_put(object, report, &route->segments[segment]);
    return object;
}

json_t *report_route_json(const struct report *report, const struct route *route)
{
    json_t *object = report_route_head_json(report, route);
    json_t *segments = json_put(object, "segments", json_array());
    for (uint32_t i = 0; i + 1 < route->count; i++)
        json_push(segments, report_segment_json(report, route, i));
    return object;
}

static json_t *recordings_json(const struct report *report)
{
    json_t *list = MUST(json_array());
    ARRAY_EACH (recording, report->recordings) {
        const struct catalog *catalog = recording->catalog;
        json_t *object = json_push(list, json_object());
        json_put(object, "path", json_text(recording->path));
        json_put(object, "duration_ns", json_number(recording->duration_ns));
        json_put(object, "events", json_count(catalog->events));
        json_put(object, "lost_events", json_count(catalog->lost_events));
        json_put(object, "threads", json_count(catalog->thread_count));
        json_put(object, "cut_short", json_boolean(!catalog->stopped));
        json_put(object, "skipped_bytes", json_count(catalog->skipped_bytes));
        if (catalog->flight.keep) {
            json_t *flight = json_put(object, "flight", json_object());
            json_put(flight, "kept", json_count(catalog->flight.timelines));
            json_put(flight, "covers_all", json_boolean(catalog->flight.shows_all));
        }
        json_t *info = json_put(object, "info", json_object());
        ARRAY_EACH (fact, catalog->info)
            json_put(info, fact->key, json_text(fact->value));
    }
    return list;
}

static json_t *reasons_json(const struct report *report)
{
    json_t *list = MUST(json_array());
    ARRAY_EACH (reason, report->reasons) {
        json_t *object = json_push(list, json_object());
        json_put(object, "outcome", json_text(outcome_class(reason->outcome)));
        json_put(object, "reason", json_text(outcomes[reason->outcome].key));
        json_put(object, "probe", name_json(report, reason->name));
        json_put(object, "count", json_count(reason->count));
    }
    return list;
}

static json_t *hits_json(const struct report *report)
{
    json_t *object = MUST(json_object());
    for (uint32_t name = 0; name < report->points.count; name++)
        if (report->points.items[name].kinds)
            json_put(object, names_text(report->names, name),
                     json_count(report->points.items[name].hits));
    return object;
}

static json_t *categories_json(const struct report *report)
{
    json_t *list = MUST(json_array());
    ARRAY_EACH (category, report->category_order) {
        const struct series *total = &report->summary->categories.items[*category];
        json_t *object = json_push(list, json_object());
        json_put(object, "category", category_json(report, *category));
        json_put(object, "count", json_count(total->ns.count));
        report_put_total(object, report, total);
    }
    return list;
}

json_t *report_overview_json(const struct report *report)
{
    const struct tally *tally = report->tally;
    json_t *object = MUST(json_object());
    json_put(object, "events", json_count(report->events));
    json_put(object, "lost_events", json_count(report->lost_events));
    json_put(object, "transactions", json_count(report->transactions));
    json_put(object, "filtered_out", json_count(tally->transactions - report->transactions));
    json_put(object, "cancelled", json_count(tally->counts[OUTCOME_CANCELLED]));
    json_put(object, "abandoned", json_count(tally->counts[OUTCOME_ABANDONED]));
    json_put(object, "incomplete", json_count(tally_incomplete(tally)));
    json_put(object, "reasons", reasons_json(report));
    json_put(object, "resolution_ns", json_number(report->resolution_ns));
    json_put(object, "probe_cost_ns", json_number(report->probe_cost_ns));
    json_put(object, "counter_cost_ns", json_number(report->counter_cost_ns));
    json_put(object, "recordings", recordings_json(report));
    json_put(object, "hits", hits_json(report));
    report_put_total(object, report, &report->summary->total);
    json_put(object, "categories", categories_json(report));
    return object;
}

/* Route by route, since the whole document would take many times the summary's memory. */
void report_print_json(const struct report *report)
{
    putchar('{');
    json_write(report_overview_json(report), stdout, JSON_EMBED);
    fputs(", \"routes\": [", stdout);
    ARRAY_EACH (route, report->summary->routes) {
        fputs(route == report->summary->routes.items ? "\n" : ",\n", stdout);
        json_write(report_route_json(report, *route), stdout, 0);
    }
    puts("]}");
}
