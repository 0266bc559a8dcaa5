#include "base/must.h"
#include "formats/json.h"
#include "report/compare/print.h"

static const char *const verdict_keys[COMPARE_VERDICTS] = {"passed", "failed", "inconclusive"};

static void texts_put(json_t *object, const char *key, const char *const *texts, size_t count)
{
    json_t *list = json_put(object, key, json_array());
    for (size_t i = 0; i < count; i++)
        json_push(list, json_text(texts[i]));
}

#define TEXTS_PUT(object, key, array) \
    texts_put(object, key, (const char *const *)(array).items, (array).count)

static json_t *change_json(const struct change *change)
{
    json_t *object = MUST(json_object());
    json_put(object, "base", json_number(change->values[SIDE_BASE]));
    json_put(object, "new", json_number(change->values[SIDE_NEW]));
    json_put(object, "change", json_number(change->change));
    json_put(object, "low", json_number(change->low));
    json_put(object, "high", json_number(change->high));
    json_put(object, "detectable", json_number(change->detectable));
    json_put(object, "adjusted", json_boolean(change->adjusted));
    json_put(object, "verdict", json_text(change_verdict_names[change->verdict]));
    return object;
}

static json_t *row_json(const struct compare_row *row)
{
    json_t *object = MUST(json_object());
    if (row->from) {
        json_put(object, "from", json_text(row->from));
        json_put(object, "to", json_text(row->to));
        json_put(object, "estimated", json_boolean(row->estimated));
    }
    json_t *ns = json_put(object, "ns", json_object());
    for (size_t i = 0; i < COMPARE_STATISTICS; i++)
        json_put(ns, compare_statistic_names[i], change_json(&row->ns[i]));
    json_t *counters = json_put(object, "counters", json_object());
    json_t *metrics = json_put(object, "metrics", json_object());
    ARRAY_EACH (column, row->columns)
        json_put(column->is_metric ? metrics : counters, column->name,
                 change_json(&column->change));
    return object;
}

json_t *comparison_route_json(const struct compare_route *route)
{
    json_t *object = MUST(json_object());
    json_put(object, "category", json_text(route->category));
    TEXTS_PUT(object, "probes", route->probes);
    json_put(object, "base_count", json_count(route->counts[SIDE_BASE]));
    json_put(object, "new_count", json_count(route->counts[SIDE_NEW]));
    json_put(object, "total", row_json(&route->total));
    json_t *segments = json_put(object, "segments", json_array());
    ARRAY_EACH (row, route->segments)
        json_push(segments, row_json(row));
    return object;
}

static json_t *side_json(const struct compare_totals *side)
{
    json_t *object = MUST(json_object());
    json_put(object, "runs", json_count(side->runs));
    json_put(object, "transactions", json_count(side->transactions));
    json_put(object, "incomplete", json_count(side->incomplete));
    json_put(object, "events", json_count(side->events));
    json_put(object, "lost_events", json_count(side->lost_events));
    return object;
}

static json_t *lone_json(const struct compare_totals *side)
{
    json_t *object = MUST(json_object());
    TEXTS_PUT(object, "probes", side->lone_probes);
    json_t *routes = json_put(object, "routes", json_array());
    ARRAY_EACH (route, side->lone_routes) {
        json_t *entry = json_push(routes, json_object());
        json_put(entry, "category", json_text(route->category));
        TEXTS_PUT(entry, "probes", route->probes);
        json_put(entry, "count", json_count(route->count));
    }
    return object;
}

json_t *comparison_overview_json(const struct comparison *comparison)
{
    json_t *object = MUST(json_object());
    json_put(object, "verdict", json_text(verdict_keys[comparison->verdict]));
    json_put(object, "headline", json_text(comparison->headline));
    TEXTS_PUT(object, "failures", comparison->failures);
    TEXTS_PUT(object, "doubts", comparison->doubts);
    TEXTS_PUT(object, "warnings", comparison->warnings);
    json_put(object, "tests", json_count(comparison->tests));
    json_put(object, "base", side_json(&comparison->sides[SIDE_BASE]));
    json_put(object, "new", side_json(&comparison->sides[SIDE_NEW]));
    json_put(object, "appeared", lone_json(&comparison->sides[SIDE_NEW]));
    json_put(object, "vanished", lone_json(&comparison->sides[SIDE_BASE]));
    json_put(object, "total", row_json(&comparison->total));
    return object;
}

void comparison_print_json(const struct comparison *comparison)
{
    putchar('{');
    json_write(comparison_overview_json(comparison), stdout, JSON_EMBED);
    fputs(", \"routes\": [", stdout);
    for (size_t i = 0; i < comparison->routes.count; i++) {
        fputs(i ? ",\n" : "\n", stdout);
        json_write(comparison_route_json(comparison->routes.items[i]), stdout, 0);
    }
    puts("]}");
}
