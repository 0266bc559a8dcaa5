#include "profile/from_trace.h"

#include <errno.h>
#include <string.h>

#include "base/must.h"
#include "base/units.h"
#include "profile/loader.h"
#include "trace/reader.h"

/* A trace that gives no watermark for this long is run as if it had. */
enum { HELD_BYTES_MAX = 128 << 20 };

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

int profile_from_trace(struct profile *profile, const char *path,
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
        loader_build(&loader, profile, path);
    }
    const double ns_per_tick = loader.catalog.ns_per_tick;
    loader_free(&loader);
    profile_finish(profile);
    scale_times(profile, ns_per_tick);
    return status;
}
