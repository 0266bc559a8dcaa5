/* Kosaraju's two searches find the cycles, callers first, so that one pass gives the levels. Both
 * keep their own stack, since a chain of calls may be a million deep. */
#include "profile/levels.h"

#include "base/must.h"

/* Each name's neighbours, one for each call path, in one array. */
struct graph {
    uint32_t *starts, *neighbours;
};

static struct graph graph_build(const struct profile *profile, bool to_callers)
{
    const size_t count = profile->names.texts.count;
    const struct profile_node *nodes = profile->nodes.items;
    struct graph graph = {NEW_ARRAY(uint32_t, count + 1),
                          NEW_ARRAY(uint32_t, profile->nodes.count)};
    ARRAY_EACH (node, profile->nodes)
        if (node->parent != NODE_NONE)
            graph.starts[to_callers ? node->name : nodes[node->parent].name]++;
    for (size_t name = 1; name <= count; name++)
        graph.starts[name] += graph.starts[name - 1];
    ARRAY_EACH (node, profile->nodes) {
        if (node->parent == NODE_NONE)
            continue;
        const uint32_t caller = nodes[node->parent].name, callee = node->name;
        graph.neighbours[--graph.starts[to_callers ? callee : caller]] =
            to_callers ? caller : callee;
    }
    return graph;
}

struct search {
    struct graph graph;
    uint32_t *cursors; /* by name: 1 + its next edge, or 0 if not yet reached */
    uint32_t *stack;
    uint32_t *order; /* the names, as each is done with */
    size_t done;
};

static struct search search_start(const struct profile *profile, bool to_callers)
{
    const size_t count = profile->names.texts.count;
    return (struct search){graph_build(profile, to_callers), NEW_ARRAY(uint32_t, count),
                           NEW_ARRAY(uint32_t, count), NEW_ARRAY(uint32_t, count), 0};
}

static void search_from(struct search *search, uint32_t name)
{
    size_t depth = 0;
    for (;;) {
        if (!search->cursors[name]) {
            search->cursors[name] = 1 + search->graph.starts[name];
            search->stack[depth++] = name;
        }
        if (!depth)
            return;
        name = search->stack[depth - 1];
        if (search->cursors[name] <= search->graph.starts[name + 1])
            name = search->graph.neighbours[search->cursors[name]++ - 1];
        else
            search->order[search->done++] = search->stack[--depth];
    }
}

static void search_free(struct search *search)
{
    free(search->graph.starts);
    free(search->graph.neighbours);
    free(search->cursors);
    free(search->stack);
    free(search->order);
}

/* The cycle is what the search up has done since `first`. Its other callers have their levels. */
static void place_cycle(const struct search *up, size_t first, struct region_level *levels)
{
    const uint32_t cycle = (uint32_t)first + 1, *starts = up->graph.starts;
    uint32_t level = 0;
    for (size_t at = first; at < up->done; at++) {
        for (uint32_t edge = starts[up->order[at]]; edge < starts[up->order[at] + 1]; edge++) {
            const struct region_level caller = levels[up->graph.neighbours[edge]];
            level = caller.cycle ? MAX(level, caller.level + 1) : level;
        }
    }
    for (size_t at = first; at < up->done; at++)
        levels[up->order[at]] = (struct region_level){level, cycle};
}

struct region_level *profile_levels(const struct profile *profile)
{
    const uint32_t count = (uint32_t)profile->names.texts.count;
    struct region_level *levels = NEW_ARRAY(struct region_level, count);
    struct search down = search_start(profile, false), up = search_start(profile, true);
    for (uint32_t name = 0; name < count; name++)
        search_from(&down, name);
    for (uint32_t at = count; at-- > 0;) {
        const size_t first = up.done;
        search_from(&up, down.order[at]);
        place_cycle(&up, first, levels);
    }
    search_free(&down);
    search_free(&up);
    return levels;
}
