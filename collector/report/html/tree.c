#include "base/must.h"
#include "profile/view.h"
#include "report/html/budget.h"
#include "report/html/sections.h"

enum { NODES_MAX = 4000, NODES_BYTES_MAX = 400000, NOTES_MAX = 8 };

/* Only a sum can be a width. In a merged profile, each run's own values are left to `tree`. */
static bool is_drawn(const struct profile_metric *metric)
{
    return metric->combine == COMBINE_SUM && !metric->run;
}

static json_t *values_json(const struct profile *profile, uint32_t node, enum profile_scope scope)
{
    json_t *object = json_object();
    for (uint32_t i = 0; i < profile->metrics.count; i++)
        if (is_drawn(&profile->metrics.items[i]))
            json_put(object, profile->metrics.items[i].name,
                     json_number(profile_value(profile, node, i, scope)));
    return object;
}

static json_t *node_json(const struct profile *profile, uint32_t node)
{
    const uint32_t parent = profile->nodes.items[node].parent;
    json_t *object = json_object();
    json_put(object, "id", json_count(node));
    json_put(object, "parent", parent == NODE_NONE ? json_null() : json_count(parent));
    json_put(object, "name", json_text(profile_node_name(profile, node)));
    json_put(object, "inclusive", values_json(profile, node, INCLUSIVE));
    json_put(object, "exclusive", values_json(profile, node, EXCLUSIVE));
    return object;
}

/* The longest first, so that a node comes after its ancestors, and the least are left out. */
static json_t *nodes_json(const struct profile *profile)
{
    node_list order = {0};
    for (uint32_t node = 0; node < profile->nodes.count; node++)
        MUST(ARRAY_PUSH(order, node));
    profile_sort_nodes(profile, &order, profile_main_metric(profile), INCLUSIVE);
    json_t *list = json_array();
    struct budget budget = {NODES_MAX, NODES_BYTES_MAX};
    for (size_t i = 0; i < order.count && budget_is_left(&budget); i++)
        budget_push(&budget, list, node_json(profile, order.items[i]));
    free(order.items);
    return list;
}

void tree_put(json_t *page, const struct profile *profile)
{
    if (!profile->nodes.count)
        return;
    json_t *tree = json_put(page, "tree", json_object());
    json_put(tree, "nodes", nodes_json(profile));
    json_put(tree, "node_count", json_count(profile->nodes.count));
    json_put(tree, "run_count", json_count(profile->runs.count));
    json_t *total = json_put(tree, "total", json_object());
    json_t *units = json_put(tree, "units", json_object());
    for (uint32_t i = 0; i < profile->metrics.count; i++) {
        const struct profile_metric *metric = &profile->metrics.items[i];
        if (!is_drawn(metric))
            continue;
        json_put(total, metric->name, json_number(profile_total(profile, i)));
        json_put(units, metric->name, json_text(metric->unit));
    }
    json_t *notes = json_put(tree, "notes", json_array());
    for (size_t i = 0; i < MIN(profile->notes.count, NOTES_MAX); i++)
        json_push(notes, json_text(profile->notes.items[i]));
}
