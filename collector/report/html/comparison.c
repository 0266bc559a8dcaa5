#include "report/compare/print.h"
#include "report/html/budget.h"
#include "report/html/sections.h"
#include "report/sentence.h"

enum { ROUTES_MAX = 50, ROUTES_BYTES_MAX = 200000, SEGMENTS_MAX = 60, SEGMENTS_BYTES_MAX = 100000 };

/* Cuts a list, and puts its whole length beside it. */
static void list_trim(json_t *object, const char *key, const char *count_key)
{
    json_t *list = json_object_get(object, key);
    json_put(object, count_key, json_count(json_array_size(list)));
    budget_trim((struct budget){10, 10000}, list);
}

static void points_trim(json_t *route)
{
    json_t *probes = json_object_get(route, "probes");
    json_put(route, "point_count", json_count(json_array_size(probes)));
    budget_trim((struct budget){SEGMENTS_MAX + 1, SIZE_MAX}, probes);
}

static void lone_trim(json_t *side)
{
    json_t *routes = json_object_get(side, "routes");
    for (size_t i = 0; i < json_array_size(routes); i++)
        points_trim(json_array_get(routes, i));
    list_trim(side, "routes", "route_count");
    list_trim(side, "probes", "probe_count");
}

/* Segments that got worse are given room first. The page puts them back in order. */
static json_t *route_json(const struct compare_route *route, size_t place)
{
    json_t *object = comparison_route_json(route), *kept = json_array();
    struct budget budget = {SEGMENTS_MAX, SEGMENTS_BYTES_MAX};
    for (int worse = 1; worse >= 0; worse--) {
        for (size_t i = 0; i < route->segments.count && budget_is_left(&budget); i++) {
            if (row_moved(&route->segments.items[i], CHANGE_WORSE) != worse)
                continue;
            json_t *segment = json_array_get(json_object_get(object, "segments"), i);
            json_put(segment, "place", json_count(i));
            budget_push(&budget, kept, json_incref(segment));
        }
    }
    json_put(object, "segments", kept);
    json_put(object, "rank", json_count(place + 1));
    json_put(
        object, "title",
        answer_sentence(sentence_route(route->category, route->probes.items, route->probes.count)));
    json_put(object, "worse", json_boolean(route_got_worse(route)));
    points_trim(object);
    return object;
}

/* Those that got worse come first. */
static json_t *routes_json(const struct comparison *comparison)
{
    json_t *list = json_array();
    struct budget budget = {ROUTES_MAX, ROUTES_BYTES_MAX};
    for (int worse = 1; worse >= 0; worse--)
        for (size_t i = 0; i < comparison->routes.count && budget_is_left(&budget); i++)
            if (route_got_worse(comparison->routes.items[i]) == worse)
                budget_push(&budget, list, route_json(comparison->routes.items[i], i));
    return list;
}

void comparison_put(json_t *page, const struct comparison *comparison)
{
    json_t *object = json_put(page, "comparison", comparison_overview_json(comparison));
    list_trim(object, "failures", "failure_count");
    list_trim(object, "doubts", "doubt_count");
    list_trim(object, "warnings", "warning_count");
    lone_trim(json_object_get(object, "appeared"));
    lone_trim(json_object_get(object, "vanished"));
    json_put(object, "routes", routes_json(comparison));
    json_put(object, "route_count", json_count(comparison->routes.count));
    json_put(object, "one_route", json_boolean(comparison_is_one_route(comparison)));
    json_put(object, "base_path", json_text(comparison->files[0].name));
    json_put(object, "base_file_count", json_count(comparison->file_counts[SIDE_BASE]));
}
