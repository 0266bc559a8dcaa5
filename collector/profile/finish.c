/* Puts a profile in depth-first order and derives its values. A parent is always added before its
 * children, so every pass is a loop over an array, at any depth. */
#include <string.h>

#include "base/must.h"
#include "profile/profile.h"

/* Gives every cell a cell above it, and returns those: NODE_NONE for a root's. */
static uint32_t *cells_close_upward(struct profile *profile)
{
    ARRAY(uint32_t) above = {0};
    for (size_t at = 0; at < profile->cells.count; at++) {
        const struct profile_cell cell = profile->cells.items[at];
        const uint32_t parent = profile->nodes.items[cell.node].parent;
        MUST(ARRAY_PUSH(above, parent == NODE_NONE ? NODE_NONE
                                                   : profile_cell(profile, parent, cell.thread)));
    }
    return above.items;
}

/* Returns each node's new place. */
static uint32_t *nodes_reorder(struct profile *profile)
{
    const size_t count = profile->nodes.count;
    const struct profile_node *old = profile->nodes.items;
    uint32_t *size = NEW_ARRAY(uint32_t, count), *place = NEW_ARRAY(uint32_t, count);
    for (size_t at = count; at-- > 0;) {
        size[at]++;
        if (old[at].parent != NODE_NONE)
            size[old[at].parent] += size[at];
    }
    /* Until all its children are placed, a node's `end` is the place of the next one. */
    struct profile_node *nodes = NEW_ARRAY(struct profile_node, count);
    uint32_t roots_end = 0;
    for (size_t at = 0; at < count; at++) {
        struct profile_node node = old[at];
        const bool root = node.parent == NODE_NONE;
        node.parent = root ? NODE_NONE : place[node.parent];
        uint32_t *next = root ? &roots_end : &nodes[node.parent].end;
        place[at] = *next;
        *next += size[at];
        node.level = root ? 0 : nodes[node.parent].level + 1;
        node.end = place[at] + 1;
        node.id = node.id == NODE_NONE ? place[at] : node.id;
        nodes[place[at]] = node;
    }
    free(profile->nodes.items);
    profile->nodes.items = nodes;
    profile->nodes.capacity = count;
    free(size);
    return place;
}

static void nodes_count_recursion(struct profile *profile)
{
    struct profile_node *nodes = profile->nodes.items;
    uint32_t *active = NEW_ARRAY(uint32_t, profile->names.texts.count);
    for (uint32_t at = 0; at < profile->nodes.count; at++) {
        for (uint32_t left = at - 1; left != nodes[at].parent; left = nodes[left].parent)
            active[nodes[left].name]--;
        nodes[at].recursion = active[nodes[at].name]++;
    }
    free(active);
}

/* The cells' present numbers, in order of node and then thread: two counting sorts. */
static uint32_t *cells_order(struct profile *profile)
{
    const size_t count = profile->cells.count;
    const struct profile_cell *cells = profile->cells.items;
    uint32_t *starts = NEW_ARRAY(uint32_t, profile->threads.count + 1);
    uint32_t *by_thread = NEW_ARRAY(uint32_t, count), *order = NEW_ARRAY(uint32_t, count);
    for (size_t at = 0; at < count; at++) {
        starts[cells[at].thread + 1]++;
        profile->nodes.items[cells[at].node].cell_count++;
    }
    for (size_t thread = 1; thread < profile->threads.count; thread++)
        starts[thread] += starts[thread - 1];
    for (uint32_t at = 0; at < count; at++)
        by_thread[starts[cells[at].thread]++] = at;

    uint32_t first = 0;
    ARRAY_EACH (node, profile->nodes) {
        node->first_cell = first;
        first += node->cell_count;
        node->cell_count = 0;
    }
    for (size_t at = 0; at < count; at++) {
        struct profile_node *node = &profile->nodes.items[cells[by_thread[at]].node];
        order[node->first_cell + node->cell_count++] = by_thread[at];
    }
    free(starts);
    free(by_thread);
    return order;
}

static void metric_derive(struct profile_metric *metric, const uint32_t *order,
                          const uint32_t *above, size_t count)
{
    if (metric->given == SCOPE_COUNT)
        return;
    double *exclusive = metric->cells[EXCLUSIVE], *inclusive = metric->cells[INCLUSIVE];
    const bool subtract = metric->given == INCLUSIVE && metric->combine == COMBINE_SUM;
    memcpy(metric->cells[!metric->given], metric->cells[metric->given], count * sizeof(double));
    for (size_t at = count; at-- > 0;) {
        const uint32_t cell = order[at], parent = above[cell];
        if (subtract && metric->never_negative && exclusive[cell] < 0)
            exclusive[cell] = 0;
        if (parent == NODE_NONE)
            continue;
        if (subtract)
            exclusive[parent] -= inclusive[cell];
        else
            inclusive[parent] = metric_combine(metric, inclusive[parent], inclusive[cell]);
    }
}

/* The profile's cells are already in their new order. */
static void metric_reorder(const struct profile *profile, struct profile_metric *metric,
                           const uint32_t *order)
{
    for (int scope = 0; scope < SCOPE_COUNT; scope++) {
        double *cells = NEW_ARRAY(double, profile->cells.count);
        for (size_t at = 0; at < profile->cells.count; at++)
            cells[at] = metric->cells[scope][order[at]];
        free(metric->cells[scope]);
        metric->cells[scope] = cells;

        double *total = metric->nodes[scope] = NEW_ARRAY(double, profile->nodes.count);
        ARRAY_EACH (node, profile->nodes) {
            *total = metric_identity(metric);
            for (uint32_t at = 0; at < node->cell_count; at++)
                *total = metric_combine(metric, *total, *cells++);
            total++;
        }
    }
    metric->capacity = profile->cells.count;
}

static void metric_move_presence(struct profile_metric *metric, const uint32_t *place, size_t count)
{
    if (!metric->present)
        return;
    bool *present = NEW_ARRAY(bool, count);
    for (size_t at = 0; at < count; at++)
        present[place[at]] = metric->present[at];
    free(metric->present);
    metric->present = present;
}

void profile_finish(struct profile *profile)
{
    uint32_t *above = cells_close_upward(profile);
    map_free(&profile->node_index);
    map_free(&profile->cell_index);
    uint32_t *place = nodes_reorder(profile);
    nodes_count_recursion(profile);
    ARRAY_EACH (cell, profile->cells)
        cell->node = place[cell->node];

    const size_t count = profile->cells.count;
    uint32_t *order = cells_order(profile);
    struct profile_cell *cells = NEW_ARRAY(struct profile_cell, count);
    for (size_t at = 0; at < count; at++)
        cells[at] = profile->cells.items[order[at]];
    free(profile->cells.items);
    profile->cells.items = cells;
    profile->cells.capacity = count;

    ARRAY_EACH (metric, profile->metrics) {
        metric_derive(metric, order, above, count);
        metric_reorder(profile, metric, order);
        metric_move_presence(metric, place, profile->nodes.count);
    }
    free(above);
    free(place);
    free(order);
}
