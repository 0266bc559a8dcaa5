#include "profile/merge.h"

#include <math.h>
#include <string.h>

#include "base/must.h"

/* Where a run's nodes and metrics went. */
struct placement {
    uint32_t *nodes;
    uint32_t *means, *copies; /* by metric; a copy is NODE_NONE if no other run has the metric */
};

struct merger {
    struct profile *merged;
    const struct profile *runs;
    struct placement *places;
    size_t count;
    struct map twins; /* from 1 + a node to the next sibling of the same name */
};

static uint32_t find_node(struct merger *merger, uint32_t parent, uint32_t name, struct map *latest)
{
    struct profile *merged = merger->merged;
    /* Siblings that share a name match in order. */
    const uint64_t key = (uint64_t)parent << 32 | name, before = map_get(latest, key);
    uint32_t node =
        before ? (uint32_t)map_get(&merger->twins, before) : profile_child(merged, parent, name);
    if (before && !node) {
        node = profile_append(merged, parent, name);
        MUST(map_put(&merger->twins, before, node));
    }
    MUST(map_put(latest, key, node + 1));
    return node;
}

static uint32_t *place_nodes(struct merger *merger, const struct profile *run)
{
    struct profile *merged = merger->merged;
    uint32_t *places = NEW_ARRAY(uint32_t, run->nodes.count);
    struct map latest = {0};
    for (uint32_t at = 0; at < run->nodes.count; at++) {
        const struct profile_node *node = &run->nodes.items[at];
        const char *name = profile_node_name(run, at);
        const size_t known = merged->nodes.count;
        places[at] = find_node(merger, node->parent == NODE_NONE ? NODE_NONE : places[node->parent],
                               profile_name(merged, name, strlen(name)), &latest);
        if (places[at] == known) {
            merged->nodes.items[known].line = node->line;
            merged->nodes.items[known].file = profile_text(merged, node->file);
            merged->nodes.items[known].module = profile_text(merged, node->module);
        }
    }
    map_free(&latest);
    return places;
}

static uint32_t add_copy(struct profile *merged, struct profile_metric metric, uint32_t run)
{
    char *name;
    MUST(asprintf(&name, "%s@%u", metric.name, run) >= 0);
    metric.name = name;
    metric.run = run;
    const uint32_t copy = profile_add_metric(merged, metric);
    free(name);
    return copy;
}

/* Adds the mean of a metric that first occurs in run `first`, and each run's copy if it is shared.
 */
static void place_metric(struct merger *merger, size_t first, struct profile_metric metric)
{
    metric.given = SCOPE_COUNT;
    uint32_t sharers = 0;
    for (size_t run = first; run < merger->count; run++)
        sharers += profile_find_metric(&merger->runs[run], metric.name) >= 0;
    struct profile_metric mean = metric;
    mean.run_count = sharers > 1 ? sharers : 0;
    mean.only_run = sharers > 1 ? 0 : (uint32_t)first + 1;
    mean.whole &= sharers == 1;
    const uint32_t place = profile_add_metric(merger->merged, mean);
    for (size_t run = first; run < merger->count; run++) {
        const int32_t own = profile_find_metric(&merger->runs[run], metric.name);
        if (own < 0)
            continue;
        merger->places[run].means[own] = place;
        merger->places[run].copies[own] =
            sharers > 1 ? add_copy(merger->merged, metric, (uint32_t)run + 1) : NODE_NONE;
    }
}

static void place_run(struct merger *merger, size_t number)
{
    struct profile *merged = merger->merged;
    const struct profile *run = &merger->runs[number];
    merger->places[number].nodes = place_nodes(merger, run);
    ARRAY_EACH (metric, run->metrics)
        if (profile_find_metric(merged, metric->name) < 0)
            place_metric(merger, number, *metric);
    for (size_t thread = merged->threads.count; thread < run->threads.count; thread++)
        profile_add_thread(merged, run->threads.items[thread]);
    ARRAY_EACH (note, run->notes)
        profile_note(merged, "%s", *note);
    merged->cpu = merged->cpu ? merged->cpu : profile_text(merged, run->cpu);
    merged->run_ns += run->run_ns / (double)merger->count;
    merged->thread_ns += run->thread_ns / (double)merger->count;
    merged->unmatched += run->unmatched;
    merged->events += run->events;
    merged->lost_events += run->lost_events;
}

static void pour(struct merger *merger, size_t number, const uint32_t *cells, uint32_t from,
                 uint32_t to)
{
    if (to == NODE_NONE)
        return;
    const struct profile *run = &merger->runs[number];
    const struct profile_metric *source = &run->metrics.items[from];
    struct profile_metric *target = &merger->merged->metrics.items[to];
    for (int scope = 0; scope < SCOPE_COUNT; scope++) {
        double *values = target->cells[scope];
        for (size_t at = 0; at < run->cells.count; at++)
            values[cells[at]] = metric_combine(target, values[cells[at]], source->cells[scope][at]);
    }
    if (!target->present)
        target->present = NEW_ARRAY(bool, merger->merged->nodes.count);
    for (size_t at = 0; at < run->nodes.count; at++)
        target->present[merger->places[number].nodes[at]] = true;
}

static void pour_run(struct merger *merger, size_t number)
{
    const struct profile *run = &merger->runs[number];
    const struct placement *place = &merger->places[number];
    uint32_t *cells = NEW_ARRAY(uint32_t, run->cells.count);
    for (size_t at = 0; at < run->cells.count; at++)
        cells[at] = profile_cell(merger->merged, place->nodes[run->cells.items[at].node],
                                 run->cells.items[at].thread);
    for (uint32_t metric = 0; metric < run->metrics.count; metric++) {
        pour(merger, number, cells, metric, place->means[metric]);
        pour(merger, number, cells, metric, place->copies[metric]);
    }
    free(cells);
}

static void take_means(struct profile *merged)
{
    ARRAY_EACH (metric, merged->metrics)
        if (metric->run_count && metric->combine == COMBINE_SUM)
            for (int scope = 0; scope < SCOPE_COUNT; scope++)
                for (size_t at = 0; at < merged->cells.count; at++)
                    metric->cells[scope][at] /= metric->run_count;
}

static void note_differences(const struct merger *merger)
{
    struct profile *merged = merger->merged;
    for (size_t run = 0; run < merger->count; run++) {
        const struct profile *own = &merger->runs[run];
        if (own->nodes.count != merged->nodes.count)
            profile_note(merged, "run %zu (%s) has %zu of the %zu call paths.", run + 1,
                         merged->runs.items[run], own->nodes.count, merged->nodes.count);
        if (own->cpu && strcmp(own->cpu, merged->cpu) != 0)
            profile_note(merged, "run %zu (%s) is from another CPU: %s, not %s.", run + 1,
                         merged->runs.items[run], own->cpu, merged->cpu);
    }
}

void profile_merge(struct profile *merged, const struct profile *runs, const char *const *labels,
                   size_t count)
{
    struct merger merger = {merged, runs, NEW_ARRAY(struct placement, count), count, {0}};
    for (size_t run = 0; run < count; run++) {
        const size_t metrics = runs[run].metrics.count;
        merger.places[run].means = NEW_ARRAY(uint32_t, metrics);
        merger.places[run].copies = NEW_ARRAY(uint32_t, metrics);
        /* A metric whose name an earlier one of its run has is left out. */
        memset(merger.places[run].means, 0xff, metrics * sizeof(uint32_t));
        memset(merger.places[run].copies, 0xff, metrics * sizeof(uint32_t));
        MUST(ARRAY_PUSH(merged->runs, profile_text(merged, labels[run])));
    }
    for (size_t run = 0; run < count; run++)
        place_run(&merger, run);
    for (size_t run = 0; run < count; run++) {
        pour_run(&merger, run);
        free(merger.places[run].nodes);
        free(merger.places[run].means);
        free(merger.places[run].copies);
    }
    take_means(merged);
    note_differences(&merger);
    free(merger.places);
    map_free(&merger.twins);
    profile_finish(merged);
}

double profile_spread(const double *values, size_t count)
{
    double low = NAN, high = NAN;
    size_t known = 0;
    for (size_t at = 0; at < count; at++) {
        known += !isnan(values[at]);
        low = fmin(low, values[at]);
        high = fmax(high, values[at]);
    }
    if (known < 2)
        return NAN;
    return high > low ? (high - low) / fmax(fabs(high), fabs(low)) : 0;
}
