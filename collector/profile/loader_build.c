#include <math.h>
#include <string.h>

#include "base/must.h"
#include "base/units.h"
#include "profile/loader.h"

const char *const os_metric_names[OS_COLUMN_COUNT] = {
    [OS_PREEMPTED_TICKS] = "os.preempted",
    [OS_BLOCKED_TICKS] = "os.blocked",
    [OS_SWITCHES] = "os.switches",
    [OS_MIGRATIONS] = "os.migrations",
    [OS_FAULTS] = "os.faults",
};

static void add_metrics(struct profile *profile, const struct loader *loader)
{
    const struct profile_metric time = {.name = METRIC_NS, .unit = "ns", .given = INCLUSIVE};
    profile_add_metric(profile, time);
    profile_add_metric(profile, (struct profile_metric){METRIC_CALLS, "occ", .whole = true});
    struct profile_metric count = {.unit = "", .given = INCLUSIVE, .whole = true};
    for (size_t i = 0; i < loader->forest.counter_count; i++) {
        struct profile_metric metric = count;
        metric.name = loader->catalog.counters[i];
        if (strcmp(metric.name, "task-clock") == 0 || strcmp(metric.name, "cpu-clock") == 0)
            metric.unit = "ns";
        profile_add_metric(profile, metric);
    }
    for (size_t i = 0; loader->has_os && loader->started && i < OS_COLUMN_COUNT; i++) {
        struct profile_metric metric = i <= OS_BLOCKED_TICKS ? time : count;
        metric.name = os_metric_names[i];
        profile_add_metric(profile, metric);
    }
}

/* Returns the node of each path that has an entry. Paths are numbered as they first ran. */
static uint32_t *add_nodes(struct profile *profile, const struct loader *loader)
{
    const struct forest *forest = &loader->forest;
    uint32_t *nodes = NEW_ARRAY(uint32_t, forest->paths.count);
    size_t threads = 0; /* the paths of a single one are all different */
    ARRAY_EACH (lane, loader->lanes) {
        threads += (*lane)->entry_paths.count != 0;
        ARRAY_EACH (path, (*lane)->entry_paths)
            nodes[*path] = true;
    }
    struct profile_node *sources = NEW_ARRAY(struct profile_node, loader->catalog.probes.count);
    for (size_t at = 0; at < forest->paths.count; at++) {
        const struct path *path = &forest->paths.items[at];
        if (!nodes[at]) {
            nodes[at] = NODE_NONE;
            continue;
        }
        struct profile_node *source = &sources[path->probe];
        if (!source->id) {
            const struct probe *probe = &loader->catalog.probes.items[path->probe].source;
            *source = (struct profile_node){
                .id = NODE_NONE,
                .name = profile_name(profile, probe->name, strlen(probe->name)),
                .line = probe->line,
                .file = *probe->file ? profile_text(profile, probe->file) : NULL,
                .module = *probe->module ? profile_text(profile, probe->module) : NULL};
        }
        source->parent = nodes[path->parent];
        const size_t known = profile->nodes.count;
        nodes[at] =
            (threads == 1 ? profile_append : profile_child)(profile, source->parent, source->name);
        if (nodes[at] == known)
            profile->nodes.items[known] = *source;
    }
    free(sources);
    return nodes;
}

static double entry_value(const struct forest *forest, const double *values, uint32_t place)
{
    if (!forest->options->estimate || place < ENTRY_COLUMNS)
        return values[place];
    const double sound_ticks = values[place + forest->column_count];
    return sound_ticks == values[ENTRY_TICKS] ? values[place]
           : sound_ticks > 0                  ? values[place] * values[ENTRY_TICKS] / sound_ticks
                                              : NAN;
}

static void add_lane(struct profile *profile, const struct loader *loader, const struct lane *lane,
                     const uint32_t *nodes)
{
    const uint32_t thread =
        profile_add_thread(profile, (struct profile_thread){lane->name, lane->pid, lane->tid});
    const double *values = lane->entry_values;
    ARRAY_EACH (path, lane->entry_paths) {
        const uint32_t cell = profile_cell(profile, nodes[*path], thread);
        for (uint32_t metric = 0; metric < profile->metrics.count; metric++)
            profile_add(profile, cell, metric, entry_value(&loader->forest, values, metric));
        values += forest_entry_width(&loader->forest);
    }
}

/* A region whose begin and end were both seen, but not together, counts once. */
static void note_unmatched(struct profile *profile, const struct loader *loader, const char *path)
{
    uint64_t most = 0;
    const char *name = "?";
    for (size_t probe = 0; probe < loader->catalog.probes.count; probe++) {
        const struct unmatched seen = loader->forest.unmatched[probe];
        const uint64_t count = MAX(seen.begins, seen.ends);
        profile->unmatched += count;
        if (count > most && loader->catalog.probes.items[probe].source.name) {
            most = count;
            name = loader->catalog.probes.items[probe].source.name;
        }
    }
    if (profile->unmatched)
        profile_note(profile,
                     "%s: %s unmatched %s left out, %s of them '%s'. A region is unmatched if it "
                     "does not close on its own thread, in order, while the recording lasts.",
                     path, units_count(profile->unmatched).text,
                     profile->unmatched == 1 ? "region is" : "regions are", units_count(most).text,
                     name);
}

static int by_first_ticks(const void *left, const void *right)
{
    const struct lane *a = *(struct lane *const *)left, *b = *(struct lane *const *)right;
    return (a->first_ticks > b->first_ticks) - (a->first_ticks < b->first_ticks);
}

/* Each thread with regions from its first probe to its last, and what none of them spans. */
static double thread_time_ns(struct loader *loader)
{
    const struct catalog *catalog = &loader->catalog;
    if (loader->lanes.count)
        qsort(loader->lanes.items, loader->lanes.count, sizeof(struct lane *), by_first_ticks);
    double ns = 0;
    int64_t reached = catalog->origin_ticks;
    ARRAY_EACH (each, loader->lanes) {
        const struct lane *lane = *each;
        if (!lane->entry_paths.count)
            continue;
        ns += catalog_ns(catalog, MIN(reached, lane->first_ticks), lane->last_ticks);
        reached = MAX(reached, lane->last_ticks);
    }
    return ns + catalog_ns(catalog, reached, MAX(reached, catalog->latest_ticks));
}

static void describe(struct profile *profile, struct loader *loader, const char *path)
{
    const struct catalog *catalog = &loader->catalog;
    profile->cpu = profile_text(profile, catalog_info(catalog, "cpu"));
    profile->run_ns = catalog_ns(catalog, catalog->origin_ticks, catalog->latest_ticks);
    profile->thread_ns = thread_time_ns(loader);
    profile->events = catalog->events;
    profile->lost_events = catalog->lost_events;
    struct error damage;
    if (catalog_damage(catalog, &damage))
        profile_note(profile, "%s %s", path, damage.text);
    if (catalog_kept(catalog, &damage))
        profile_note(profile, "%s %s", path, damage.text);
    if (catalog->lost_events)
        profile_note(profile, "%s: %s events were lost, so the tree is short of some calls.", path,
                     units_count(catalog->lost_events).text);
    note_unmatched(profile, loader, path);
}

void loader_build(struct loader *loader, struct profile *profile, const char *path)
{
    map_free(&loader->forest.path_index);
    add_metrics(profile, loader);
    uint32_t *nodes = add_nodes(profile, loader);
    ARRAY_EACH (lane, loader->lanes)
        if ((*lane)->entry_paths.count)
            add_lane(profile, loader, *lane, nodes);
    free(nodes);
    describe(profile, loader, path);
}
