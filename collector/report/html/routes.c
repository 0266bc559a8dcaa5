#include "base/must.h"
#include "report/html/budget.h"
#include "report/html/sections.h"

enum {
    ROUTES_MAX = 200,
    ROUTES_BYTES_MAX = 800000,
    TAIL_ROUTES = 10, /* with the most of the tail, which are shown however rare */
    SEGMENTS_MAX = 60,
    TAIL_PARTS_MAX = 40,
};

static void pair_put(json_t *object, struct why_pair ns)
{
    json_put(object, "typical_ns", json_number(ns.typical));
    json_put(object, "slow_ns", json_number(ns.slow));
}

/* The rounds of a loop are added up, by name. */
static void tail_parts_put(json_t *tail, const struct why_group *group)
{
    const struct why_segment *parts[TAIL_PARTS_MAX];
    struct why_pair sums[TAIL_PARTS_MAX + 1] = {0};
    size_t count = 0;
    ARRAY_EACH (segment, group->segments) {
        size_t at = 0;
        while (at < count && (strcmp(parts[at]->from, segment->from) != 0 ||
                              strcmp(parts[at]->to, segment->to) != 0))
            at++;
        if (at == count && count < TAIL_PARTS_MAX)
            parts[count++] = segment;
        sums[at].typical += segment->ns.typical;
        sums[at].slow += segment->ns.slow;
    }
    json_t *segments = json_put(tail, "segments", json_array());
    for (size_t i = 0; i < count; i++) {
        json_t *part = json_push(segments, json_object());
        json_put(part, "from", json_text(parts[i]->from));
        json_put(part, "to", json_text(parts[i]->to));
        pair_put(part, sums[i]);
    }
    pair_put(json_put(tail, "others", json_object()), sums[TAIL_PARTS_MAX]);
}

static json_t *tail_json(const struct why *why, const struct why_group *group)
{
    json_t *tail = json_object();
    json_put(tail, "headline", answer_sentence(why_headline(why, group)));
    json_put(tail, "too_few", json_boolean(group->verdict == WHY_TOO_FEW));
    json_put(tail, "share", json_number(group->tail_share));
    json_put(tail, "slow_count", json_count(group->slow_count));
    pair_put(tail, group->ns);
    tail_parts_put(tail, group);
    return tail;
}

/* A long route keeps its longest segments, in their order. */
static json_t *segments_json(const struct report *report, const struct route *route)
{
    bool *shown = route_largest_segments(route, SEGMENTS_MAX);
    json_t *list = json_array();
    for (uint32_t i = 0; i + 1 < route->count; i++)
        if (shown[i])
            json_put(json_push(list, report_segment_json(report, route, i)), "handoff",
                     json_boolean(report_is_handoff(report, route, i)));
    free(shown);
    return list;
}

static json_t *route_json(const struct report *report, size_t place, const struct why *why,
                          const struct why_group *group)
{
    const struct route *route = report->summary->routes.items[place];
    json_t *object = report_route_head_json(report, route);
    budget_trim((struct budget){SEGMENTS_MAX + 1, SIZE_MAX}, json_object_get(object, "probes"));
    json_put(object, "rank", json_count(place + 1));
    json_put(object, "point_count", json_count(route->count));
    json_put(object, "segments", segments_json(report, route));
    if (group)
        json_put(object, "tail", tail_json(why, group));
    return object;
}

/* The lower a route's urgency, the sooner it is given room in the page. */
struct candidate {
    size_t place, urgency;
    const struct why_group *group;
};

static int most_urgent_first(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    if (a->urgency != b->urgency)
        return a->urgency < b->urgency ? -1 : 1;
    return (a->place > b->place) - (a->place < b->place);
}

/* The commonest routes, the commonest of each category, and those with most of the tail. */
static struct candidate *candidates_list(const struct summary *summary, const struct why *why)
{
    struct candidate *list = NEW_ARRAY(struct candidate, summary->routes.count);
    bool *seen = NEW_ARRAY(bool, summary->categories.count);
    size_t categories = 0;
    for (size_t place = 0; place < summary->routes.count; place++) {
        const struct route *route = summary->routes.items[place];
        list[route->index] =
            (struct candidate){place, seen[route->category] ? place : categories++, NULL};
        seen[route->category] = true;
    }
    for (size_t i = 0; i < why->routes.count; i++) {
        struct candidate *candidate = &list[why->routes.items[i]->route->index];
        candidate->group = why->routes.items[i];
        if (i < TAIL_ROUTES)
            candidate->urgency = MIN(candidate->urgency, i);
    }
    qsort(list, summary->routes.count, sizeof(*list), most_urgent_first);
    free(seen);
    return list;
}

void routes_skip_unshown(struct why *why)
{
    struct candidate *candidates = candidates_list(why->summary, why);
    for (size_t i = ROUTES_MAX; i < why->summary->routes.count; i++)
        why_skip(why, candidates[i].group);
    free(candidates);
}

static json_t *topdown_json(void)
{
    json_t *list = json_array();
    for (const struct topdown_part *part = topdown_parts; part->name; part++)
        json_push(list, json_pack("{ss ss? ss}", "name", part->name, "parent", part->parent,
                                  "about", part->about));
    return list;
}

void routes_put(json_t *page, const struct report *report, const struct why *why)
{
    const size_t count = report->summary->routes.count;
    struct candidate *candidates = candidates_list(report->summary, why);
    struct budget budget = {ROUTES_MAX, ROUTES_BYTES_MAX};
    json_t *list = json_put(page, "routes", json_array());
    for (size_t i = 0; i < count && budget_is_left(&budget); i++)
        budget_push(&budget, list,
                    route_json(report, candidates[i].place, why, candidates[i].group));
    json_put(page, "route_count", json_count(count));
    json_put(page, "topdown", topdown_json());
    free(candidates);
}
