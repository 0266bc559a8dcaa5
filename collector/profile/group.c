/* Sums groups of call paths into the nodes of another profile. */
#include <string.h>

#include "base/must.h"
#include "profile/view.h"

struct grouping {
    struct profile *out;
    const struct profile *in;
    uint32_t *targets; /* by node: where it goes, or NODE_NONE */
    bool *outermost;   /* by node: no ancestor goes to the same place */
    uint32_t *cells;   /* by cell: where it goes */
};

static struct grouping grouping_start(struct profile *out, const struct profile *in)
{
    const struct grouping grouping = {out, in, NEW_ARRAY(uint32_t, in->nodes.count),
                                      NEW_ARRAY(bool, in->nodes.count),
                                      NEW_ARRAY(uint32_t, in->cells.count)};
    memset(grouping.targets, 0xff, in->nodes.count * sizeof(uint32_t));
    return grouping;
}

static void send_under(struct grouping *grouping, uint32_t node, uint32_t parent)
{
    struct profile *out = grouping->out;
    const struct profile_node *source = &grouping->in->nodes.items[node];
    const char *name = profile_node_name(grouping->in, node);
    const size_t known = out->nodes.count;
    grouping->targets[node] = profile_child(out, parent, profile_name(out, name, strlen(name)));
    if (out->nodes.count == known)
        return;
    struct profile_node *added = &out->nodes.items[known];
    added->id = source->id;
    added->line = source->line;
    added->file = profile_text(out, source->file);
    added->module = profile_text(out, source->module);
}

static void mark_outermost(struct grouping *grouping)
{
    uint32_t *covered_until = NEW_ARRAY(uint32_t, grouping->out->nodes.count);
    for (uint32_t at = 0; at < grouping->in->nodes.count; at++) {
        const uint32_t target = grouping->targets[at];
        if (target == NODE_NONE || at < covered_until[target])
            continue;
        grouping->outermost[at] = true;
        covered_until[target] = grouping->in->nodes.items[at].end;
    }
    free(covered_until);
}

static void sum_metric(const struct grouping *grouping, const struct profile_metric *source)
{
    const struct profile *in = grouping->in;
    struct profile_metric model = *source;
    model.given = SCOPE_COUNT;
    const uint32_t added = profile_add_metric(grouping->out, model);
    struct profile_metric *target = &grouping->out->metrics.items[added];
    double *exclusive = target->cells[EXCLUSIVE], *inclusive = target->cells[INCLUSIVE];
    for (size_t at = 0; at < in->cells.count; at++) {
        const uint32_t node = in->cells.items[at].node, cell = grouping->cells[at];
        if (grouping->targets[node] != NODE_NONE)
            exclusive[cell] = metric_combine(source, exclusive[cell], source->cells[EXCLUSIVE][at]);
        if (grouping->outermost[node])
            inclusive[cell] = metric_combine(source, inclusive[cell], source->cells[INCLUSIVE][at]);
    }
    if (!source->present)
        return;
    target->present = NEW_ARRAY(bool, grouping->out->nodes.count);
    for (size_t at = 0; at < in->nodes.count; at++)
        if (grouping->targets[at] != NODE_NONE)
            target->present[grouping->targets[at]] |= source->present[at];
}

static void grouping_finish(struct grouping *grouping)
{
    struct profile *out = grouping->out;
    const struct profile *in = grouping->in;
    ARRAY_EACH (thread, in->threads)
        profile_add_thread(out, *thread);
    ARRAY_EACH (run, in->runs)
        MUST(ARRAY_PUSH(out->runs, profile_text(out, *run)));
    for (size_t at = 0; at < in->cells.count; at++) {
        const struct profile_cell cell = in->cells.items[at];
        if (grouping->targets[cell.node] != NODE_NONE)
            grouping->cells[at] = profile_cell(out, grouping->targets[cell.node], cell.thread);
    }
    mark_outermost(grouping);
    ARRAY_EACH (metric, in->metrics)
        sum_metric(grouping, metric);
    free(grouping->targets);
    free(grouping->outermost);
    free(grouping->cells);
    profile_finish(out);
}

void profile_flatten_within(struct profile *flat, const struct profile *profile,
                            const node_list *within)
{
    struct grouping grouping = grouping_start(flat, profile);
    uint32_t at = 0;
    for (; !within && at < profile->nodes.count; at++)
        send_under(&grouping, at, NODE_NONE);
    for (size_t i = 0; within && i < within->count; i++)
        for (at = MAX(at, within->items[i]); at < profile->nodes.items[within->items[i]].end; at++)
            send_under(&grouping, at, NODE_NONE);
    grouping_finish(&grouping);
}

void profile_callees(struct profile *callees, const struct profile *profile,
                     const node_list *parents)
{
    struct grouping grouping = grouping_start(callees, profile);
    ARRAY_EACH (parent, *parents)
        send_under(&grouping, *parent, NODE_NONE);
    ARRAY_EACH (parent, *parents)
        PROFILE_EACH_CHILD(child, profile, *parent)
    if (grouping.targets[child] == NODE_NONE)
        send_under(&grouping, child, grouping.targets[*parent]);
    grouping_finish(&grouping);
}
