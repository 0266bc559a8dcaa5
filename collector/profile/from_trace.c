#include "profile/from_trace.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#include "base/must.h"
#include "base/units.h"
#include "profile/lane.h"
#include "trace/reader.h"

/* A trace that gives no watermark for this long is run as if it had. */
enum { HELD_BYTES_MAX = 128 << 20 };

const char *const os_metric_names[OS_COLUMN_COUNT] = {
    [OS_PREEMPTED_TICKS] = "os.preempted",
    [OS_BLOCKED_TICKS] = "os.blocked",
    [OS_SWITCHES] = "os.switches",
    [OS_MIGRATIONS] = "os.migrations",
    [OS_FAULTS] = "os.faults",
};

/* A record that waits for the OS events of its time, which may come a pass later. */
struct held {
    struct record record;
    uint8_t *blob;
};

struct loader {
    struct names names;
    struct catalog catalog;
    struct forest forest;
    struct error *error;
    struct block_codec *codec;
    struct block block;
    ARRAY(struct lane *) lanes;
    struct map lane_index; /* by the thread's serial */
    bool started, has_os, clock_jumped;

    ARRAY(struct held) held;
    size_t held_before_pass, held_bytes;
    int64_t pass_ticks;    /* the latest watermark */
    int64_t settled_ticks; /* the one before: all earlier events have been run */
};

static struct lane *lane_get(struct loader *loader, const struct record *record)
{
    struct lane *lane = map_pointer(&loader->lane_index, (uint64_t)record->thread.thread);
    if (lane)
        return lane;
    lane = lane_new(&loader->forest, (uint32_t)loader->lanes.count);
    lane->pid = catalog_process(&loader->catalog, record->thread.process).pid;
    MUST(ARRAY_PUSH(loader->lanes, lane));
    MUST(map_put(&loader->lane_index, (uint64_t)record->thread.thread, (uintptr_t)lane));
    return lane;
}

static void break_all(struct loader *loader)
{
    ARRAY_EACH (lane, loader->lanes)
        lane_break(&loader->forest, *lane);
}

/* The counters are all known once there are events. */
static void fix_columns(struct loader *loader)
{
    if (loader->started)
        return;
    struct forest *forest = &loader->forest;
    loader->started = true;
    forest->counter_count = loader->catalog.counter_count;
    forest->column_count = forest->counter_count + (forest->options->os ? OS_COLUMN_COUNT : 0);
}

static int run_events(struct loader *loader, const struct record *record)
{
    struct lane *lane = lane_get(loader, record);
    struct catalog *catalog = &loader->catalog;
    const int status = block_decode(loader->codec, record, lane->tid, catalog, &loader->block);
    MUST(status != -ENOMEM);
    if (status) {
        catalog->events -= (uint64_t)record->events.count;
        catalog->skipped_bytes += record->blob_bytes;
        catalog->damaged_places++;
        lane_break(&loader->forest, lane);
        return 0;
    }
    lane_run(&loader->forest, lane, &loader->block);
    if (loader->forest.paths.count > PATHS_MAX)
        return error_set(loader->error, E2BIG,
                         "its threads have more than %s call paths in all. Record fewer regions, "
                         "with -e.",
                         units_count(PATHS_MAX).text);
    return 0;
}

static int run_record(struct loader *loader, const struct record *record)
{
    switch (record->type) {
    case RECORD_EVENTS:
        return run_events(loader, record);
    case RECORD_GAP:
        if (record->gap.thread)
            lane_break(&loader->forest, lane_get(loader, record));
        return 0;
    case RECORD_THREAD_END:
        lane_close(&loader->forest, lane_get(loader, record));
        return 0;
    default:
        break_all(loader);
        return 0;
    }
}

/* Runs the first `count` held records, or only releases them after a failure. */
static int run_held(struct loader *loader, size_t count, int status)
{
    struct held *held = loader->held.items;
    for (size_t at = 0; at < count; at++) {
        status = status ? status : run_record(loader, &held[at].record);
        loader->held_bytes -= sizeof(*held) + held[at].record.blob_bytes;
        free(held[at].blob);
    }
    loader->held_before_pass = loader->held.count -= count;
    if (count)
        memmove(held, held + count, loader->held.count * sizeof(*held));
    return status;
}

static int run_or_hold(struct loader *loader, const struct record *record)
{
    if (!loader->forest.options->os)
        return run_record(loader, record);
    struct held held = {*record, NEW_ARRAY(uint8_t, record->blob_bytes)};
    if (record->blob_bytes)
        held.record.blob = memcpy(held.blob, record->blob, record->blob_bytes);
    MUST(ARRAY_PUSH(loader->held, held));
    loader->held_bytes += sizeof(held) + record->blob_bytes;
    return loader->held_bytes > HELD_BYTES_MAX ? run_held(loader, loader->held.count, 0) : 0;
}

static int end_pass(struct loader *loader, const struct record *record)
{
    /* The jump was somewhere in this pass, so nothing may stay open across either end of it. */
    int status = loader->clock_jumped ? run_or_hold(loader, record) : 0;
    loader->clock_jumped = false;
    status = run_held(loader, loader->held_before_pass, status);
    loader->settled_ticks = loader->pass_ticks;
    loader->pass_ticks = record->ticks;
    return status;
}

static void take_thread(struct loader *loader, const struct record *record)
{
    struct lane *lane = lane_get(loader, record);
    lane->tid = (uint32_t)record->thread.tid;
    snprintf(lane->name, sizeof(lane->name), "%s", record->name);
}

static void take_os(struct loader *loader, const struct record *record)
{
    struct os_state *os = &lane_get(loader, record)->os;
    os_state_advance(os, loader->settled_ticks);
    MUST(os_state_take(os, record));
    loader->has_os = true;
}

static int take_record(void *context, const struct record *record)
{
    struct loader *loader = context;
    switch (record->type) {
    case RECORD_THREAD:
        take_thread(loader, record);
        return 0;
    case RECORD_OS:
        if (loader->forest.options->os)
            take_os(loader, record);
        return 0;
    case RECORD_WATERMARK:
        return end_pass(loader, record);
    case RECORD_EVENTS:
        fix_columns(loader);
        return run_or_hold(loader, record);
    case RECORD_JUMP:
        loader->clock_jumped = true;
        return run_or_hold(loader, record);
    case RECORD_GAP:
    case RECORD_THREAD_END:
    case RECORD_DAMAGE:
        return run_or_hold(loader, record);
    default:
        return 0;
    }
}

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

/* Times are ticks until now, so that exclusive values are exact differences. */
static void scale_times(struct profile *profile, double ns_per_tick)
{
    ARRAY_EACH (metric, profile->metrics) {
        for (int scope = 0; !metric->whole && scope < SCOPE_COUNT; scope++) {
            for (size_t at = 0; at < profile->cells.count; at++)
                metric->cells[scope][at] *= ns_per_tick;
            for (size_t at = 0; at < profile->nodes.count; at++)
                metric->nodes[scope][at] *= ns_per_tick;
        }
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

static void build(struct profile *profile, struct loader *loader)
{
    map_free(&loader->forest.path_index);
    add_metrics(profile, loader);
    uint32_t *nodes = add_nodes(profile, loader);
    ARRAY_EACH (lane, loader->lanes)
        if ((*lane)->entry_paths.count)
            add_lane(profile, loader, *lane, nodes);
    free(nodes);
}

static void loader_free(struct loader *loader)
{
    ARRAY_EACH (lane, loader->lanes)
        lane_free(*lane);
    free(loader->lanes.items);
    free(loader->held.items);
    free(loader->forest.paths.items);
    free(loader->forest.moving.items);
    free(loader->forest.unmatched);
    free(loader->codec);
    map_free(&loader->forest.path_index);
    map_free(&loader->lane_index);
    block_free(&loader->block);
    catalog_free(&loader->catalog);
    names_free(&loader->names);
}

int profile_from_trace_with(struct profile *profile, const char *path,
                            const struct trace_profile_options *options, struct error *error)
{
    struct loader loader = {.error = error, .codec = MUST(block_codec_new())};
    catalog_init(&loader.catalog, &loader.names);
    loader.forest = (struct forest){.options = options,
                                    .catalog = &loader.catalog,
                                    .unmatched = NEW_ARRAY(struct unmatched, UINT16_MAX + 1)};
    int status = trace_read_file(path, &loader.catalog, take_record, &loader, error);
    status = run_held(&loader, loader.held.count, status);
    ARRAY_EACH (lane, loader.lanes)
        lane_close(&loader.forest, *lane);
    if (!status) {
        if (options->observer)
            options->observer(options->context, &loader.catalog, NULL);
        build(profile, &loader);
        describe(profile, &loader, path);
    }
    const double ns_per_tick = loader.catalog.ns_per_tick;
    loader_free(&loader);
    profile_finish(profile);
    scale_times(profile, ns_per_tick);
    return status;
}

int profile_from_trace(struct profile *profile, const char *path, struct error *error)
{
    return profile_from_trace_with(profile, path, &(struct trace_profile_options){0}, error);
}
