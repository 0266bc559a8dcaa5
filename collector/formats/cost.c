#include "formats/cost.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#include "base/must.h"

double cost_unit_ns(const struct profile_metric *metric)
{
    static const struct {
        const char *unit;
        double ns;
    } units[] = {{"ns", 1},     {"us", 1e3}, {"usec", 1e3}, {"ms", 1e6},
                 {"msec", 1e6}, {"s", 1e9},  {"sec", 1e9},  {"seconds", 1e9}};
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (strcasecmp(metric->unit, units[i].unit) == 0)
            return units[i].ns;
    return 0;
}

int cost_check(const struct profile *profile, uint32_t metric, struct error *error)
{
    const struct profile_metric *column = &profile->metrics.items[metric];
    if (column->combine != COMBINE_SUM)
        return error_set(error, EDOM, "%s does not add up", column->name);
    double total = 0;
    for (uint32_t node = 0; node < profile->nodes.count; node++) {
        if (isnan(column->nodes[EXCLUSIVE][node]))
            return error_set(error, EDOM, "%s is not available for '%.200s'", column->name,
                             profile_node_name(profile, node));
        total += fmax(column->nodes[EXCLUSIVE][node], 0);
    }
    if (total * (cost_unit_ns(column) ?: 1) >= 0x1.fp62)
        return error_set(error, EDOM, "the total of %s does not fit in 63 bits", column->name);
    return 0;
}

int64_t *cost_sums(struct profile *profile, uint32_t metric)
{
    const struct profile_metric *column = &profile->metrics.items[metric];
    const double scale = cost_unit_ns(column) ?: 1;
    int64_t *sums = NEW_ARRAY(int64_t, profile->nodes.count + 1);
    double carried = 0;
    size_t negatives = 0;
    for (size_t node = 0; node < profile->nodes.count; node++) {
        const double value = column->nodes[EXCLUSIVE][node] * scale;
        negatives += value <= -1;
        carried += fmax(value, 0);
        const double whole = fmax(round(carried), 0);
        carried -= whole;
        sums[node + 1] = sums[node] + (int64_t)whole;
    }
    if (negatives)
        profile_note(profile, "%s: exclusive values below 0 are written as 0: %zu of them",
                     column->name, negatives);
    return sums;
}

/* Copies a node's values to `to`; or, if it is `folded`, makes all of them exclusive to `to`. */
static void move_cells(struct profile *cut, const struct profile *whole, uint32_t from, uint32_t to,
                       bool folded)
{
    const struct profile_node *node = &whole->nodes.items[from];
    for (uint32_t old = node->first_cell; old < node->first_cell + node->cell_count; old++) {
        const uint32_t cell = profile_cell(cut, to, whole->cells.items[old].thread);
        for (uint32_t metric = 0; metric < whole->metrics.count; metric++) {
            double *const *values = whole->metrics.items[metric].cells;
            const struct profile_metric *column = &cut->metrics.items[metric];
            double *own = &column->cells[EXCLUSIVE][cell];
            if (!folded)
                profile_set(cut, cell, metric, values[EXCLUSIVE][old], values[INCLUSIVE][old]);
            else if (column->given != EXCLUSIVE)
                *own = metric_combine(column, *own, values[INCLUSIVE][old]);
        }
    }
}

static void copy_metrics(struct profile *cut, const struct profile *whole)
{
    const int32_t calls = profile_calls_metric(whole);
    for (int32_t i = 0; i < (int32_t)whole->metrics.count; i++) {
        struct profile_metric metric = whole->metrics.items[i];
        /* Each run's own calls follow their mean. */
        const bool counts_calls =
            calls >= 0 && i >= calls && i <= calls + (int32_t)whole->metrics.items[calls].run_count;
        metric.given = counts_calls ? EXCLUSIVE : SCOPE_COUNT;
        const uint32_t copy = profile_add_metric(cut, metric);
        if (metric.present)
            cut->metrics.items[copy].present = NEW_ARRAY(bool, whole->nodes.count);
    }
}

size_t cost_cut_off(struct profile *profile, uint32_t metric, double least)
{
    struct profile whole = {0};
    whole.nodes = profile->nodes;
    whole.cells = profile->cells;
    whole.metrics = profile->metrics;
    memset(&profile->nodes, 0, sizeof(profile->nodes));
    memset(&profile->cells, 0, sizeof(profile->cells));
    memset(&profile->metrics, 0, sizeof(profile->metrics));
    copy_metrics(profile, &whole);
    uint32_t *places = NEW_ARRAY(uint32_t, whole.nodes.count);
    for (uint32_t at = 0; at < whole.nodes.count;) {
        struct profile_node node = whole.nodes.items[at];
        node.parent = node.parent == NODE_NONE ? NODE_NONE : places[node.parent];
        if (node.parent != NODE_NONE && whole.metrics.items[metric].nodes[INCLUSIVE][at] < least) {
            move_cells(profile, &whole, at, node.parent, true);
            at = node.end;
            continue;
        }
        node.first_cell = node.cell_count = 0;
        places[at] = (uint32_t)profile->nodes.count;
        MUST(ARRAY_PUSH(profile->nodes, node));
        move_cells(profile, &whole, at, places[at], false);
        for (size_t i = 0; i < whole.metrics.count; i++)
            if (whole.metrics.items[i].present)
                profile->metrics.items[i].present[places[at]] = whole.metrics.items[i].present[at];
        at++;
    }
    const size_t folded = whole.nodes.count - profile->nodes.count;
    free(places);
    profile_free(&whole);
    profile_finish(profile);
    return folded;
}
