#include "profile/lane.h"

#include <math.h>
#include <string.h>

#include "base/must.h"

enum { LEDGER_SPARE_ENTRIES = 256, NAME_KEY = 1 << 16 };

static uint32_t path_add(struct forest *forest, uint32_t parent, uint16_t name, uint16_t probe)
{
    MUST(ARRAY_PUSH(forest->paths, (struct path){.parent = parent, .name = name, .probe = probe}));
    return (uint32_t)forest->paths.count - 1;
}

static NO_INLINE uint32_t path_child(struct forest *forest, uint32_t parent, uint16_t name,
                                     uint16_t probe)
{
    const uint64_t key = (uint64_t)parent << 16 | name;
    const uint64_t found = map_get(&forest->path_index, key);
    if (found)
        return (uint32_t)found;
    const uint32_t path = path_add(forest, parent, name, probe);
    MUST(map_put(&forest->path_index, key, path));
    return path;
}

struct lane *lane_new(struct forest *forest, uint32_t number)
{
    struct lane *lane = NEW_ARRAY(struct lane, 0);
    lane->number = number;
    lane->root = lane->last_path = path_add(forest, NODE_NONE, 0, 0);
    return lane;
}

/* Adds to the path's entry at or after `first`, or else makes one at `*count`. */
ALWAYS_INLINE void ledger_put(struct lane *lane, struct path *paths, uint32_t path, size_t first,
                              size_t *count, const double *values, size_t width)
{
    const size_t hint = paths[path].entry;
    if (hint - first < *count - first && lane->entry_paths.items[hint] == path) {
        for (size_t i = 0; i < width; i++)
            lane->entry_values[hint * width + i] += values[i];
        return;
    }
    const size_t entry = (*count)++;
    paths[path].entry = (uint32_t)entry;
    lane->entry_paths.items[entry] = path;
    for (size_t i = 0; i < width; i++)
        lane->entry_values[entry * width + i] = values[i];
}

ALWAYS_INLINE void ledger_sum(struct forest *forest, struct lane *lane, size_t width)
{
    size_t kept = 0, at = 0;
    for (size_t depth = 0; depth <= lane->open.count; depth++) {
        struct open_region *next = depth < lane->open.count ? &lane->open.items[depth] : NULL;
        const size_t first = kept, end = next ? next->first_entry : lane->entry_paths.count;
        for (; at < end; at++)
            ledger_put(lane, forest->paths.items, lane->entry_paths.items[at], first, &kept,
                       lane->entry_values + at * width, width);
        if (next)
            next->first_entry = (uint32_t)kept;
    }
    lane->entry_paths.count = kept;
}

static void ledger_resize(const struct forest *forest, struct lane *lane, size_t capacity)
{
    lane->entry_paths.items =
        MUST(reallocarray(lane->entry_paths.items, capacity, sizeof(uint32_t)));
    lane->entry_values = MUST(
        reallocarray(lane->entry_values, capacity, forest_entry_width(forest) * sizeof(double)));
    lane->entry_paths.capacity = capacity;
}

/* Leaves as much room as summing again will cost. */
static NO_INLINE void ledger_make_room(struct forest *forest, struct lane *lane)
{
    if (forest->column_count)
        ledger_sum(forest, lane, forest_entry_width(forest));
    else
        ledger_sum(forest, lane, ENTRY_COLUMNS);
    const size_t wanted = 2 * lane->entry_paths.count + lane->open.count + LEDGER_SPARE_ENTRIES;
    if (wanted > lane->entry_paths.capacity)
        ledger_resize(forest, lane, wanted + wanted / 4);
}

static void count_open(struct lane *lane, uint64_t key, int64_t change)
{
    const uint64_t count = map_get(&lane->open_counts, key) + (uint64_t)change;
    if (count)
        MUST(map_put(&lane->open_counts, key, count));
    else
        map_remove(&lane->open_counts, key);
}

static void count_region(const struct forest *forest, struct lane *lane, size_t depth,
                         int64_t change)
{
    const struct open_region *region = &lane->open.items[depth];
    count_open(lane, region->probe, change);
    count_open(lane, NAME_KEY | forest->paths.items[region->path].name, change);
}

/* Open regions are counted only when someone asks, so that a deep stack is never searched twice. */
static bool is_open(const struct forest *forest, struct lane *lane, uint64_t key)
{
    enum { SEARCHED = 8 };
    while (lane->counted + SEARCHED < lane->open.count)
        count_region(forest, lane, lane->counted++, 1);
    for (size_t depth = lane->counted; depth < lane->open.count; depth++) {
        const struct open_region *region = &lane->open.items[depth];
        if (key == region->probe || key == (NAME_KEY | forest->paths.items[region->path].name))
            return true;
    }
    return map_get(&lane->open_counts, key);
}

static NO_INLINE void uncount_down_to(const struct forest *forest, struct lane *lane, size_t depth)
{
    while (lane->counted > depth)
        count_region(forest, lane, --lane->counted, -1);
}

/* What `path` becomes when `from`, which is above it, becomes `to`. */
static uint32_t path_move(struct forest *forest, uint32_t path, uint32_t from, uint32_t to)
{
    for (; path != from && forest->paths.items[path].move_stamp != forest->move_stamp;
         path = forest->paths.items[path].parent)
        MUST(ARRAY_PUSH(forest->moving, path));
    uint32_t moved = path == from ? to : forest->paths.items[path].moved_to;
    while (forest->moving.count) {
        path = forest->moving.items[--forest->moving.count];
        moved = path_child(forest, moved, forest->paths.items[path].name,
                           forest->paths.items[path].probe);
        forest->paths.items[path].moved_to = moved;
        forest->paths.items[path].move_stamp = forest->move_stamp;
    }
    return moved;
}

static void start_move(struct forest *forest)
{
    if (++forest->move_stamp)
        return;
    ARRAY_EACH (path, forest->paths)
        path->move_stamp = 0;
    forest->move_stamp = 1;
}

/* Drops the open regions from `kept` up, and gives what closed inside them to the one below. */
static void drop_regions(struct forest *forest, struct lane *lane, size_t kept)
{
    const uint32_t heir = kept ? lane->open.items[kept - 1].path : lane->root;
    for (size_t depth = kept; depth < lane->open.count; depth++) {
        const struct open_region *region = &lane->open.items[depth];
        const size_t end =
            depth + 1 < lane->open.count ? region[1].first_entry : lane->entry_paths.count;
        forest->unmatched[region->probe].begins++;
        start_move(forest);
        for (uint32_t *path = lane->entry_paths.items, at = region->first_entry; at < end; at++)
            path[at] = path_move(forest, path[at], region->path, heir);
    }
    uncount_down_to(forest, lane, kept);
    lane->open.count = kept;
}

void lane_break(struct forest *forest, struct lane *lane)
{
    drop_regions(forest, lane, 0);
    lane->region_ticks = 0;
}

static NO_INLINE void deepen(struct forest *forest, struct lane *lane)
{
    if (lane->open.count >= LANE_DEPTH_MAX)
        drop_regions(forest, lane, 0);
    MUST(ARRAY_RESERVE(lane->open, lane->open.count + 1));
    lane->open.capacity = MIN(lane->open.capacity, LANE_DEPTH_MAX);
    MUST(ARRAY_RESERVE(lane->readings, lane->open.capacity * forest->column_count));
}

ALWAYS_INLINE void region_enter(struct forest *forest, struct lane *lane, const struct point *point,
                                const int64_t *row, uint64_t serial)
{
    if (UNLIKELY(lane->open.count == lane->open.capacity))
        deepen(forest, lane);
    const size_t depth = lane->open.count++;
    const uint32_t parent = depth ? lane->open.items[depth - 1].path : lane->root;
    const struct path *last = &forest->paths.items[lane->last_path];
    uint32_t path = lane->last_left ? last->after_out : last->after_in;
    if (forest->paths.items[path].parent != parent ||
        forest->paths.items[path].name != point->name) {
        path = path_child(forest, parent, point->name, point->probe);
        struct path *wrong = &forest->paths.items[lane->last_path];
        *(lane->last_left ? &wrong->after_out : &wrong->after_in) = path;
    }
    lane->last_path = path;
    lane->last_left = false;
    const bool in_order = point->ticks >= lane->region_ticks;
    lane->region_ticks = MAX(lane->region_ticks, point->ticks);
    lane->open.items[depth] =
        (struct open_region){in_order ? point->ticks : INT64_MAX, serial, path,
                             (uint32_t)lane->entry_paths.count, point->probe};
    if (row)
        memcpy(lane->readings.items + depth * forest->column_count, row,
               forest->column_count * sizeof(*row));
}

/* For an end that is not simply that of the innermost region. True if it then is. */
static NO_INLINE bool unwind_to(struct forest *forest, struct lane *lane, const struct point *end)
{
    const uint16_t probe = (uint16_t)(end->probe - 1);
    if (!is_open(forest, lane, probe)) {
        forest->unmatched[probe].ends++;
        return false;
    }
    size_t depth = lane->open.count;
    while (lane->open.items[depth - 1].probe != probe)
        depth--;
    const bool in_order = end->ticks >= MAX(lane->open.items[depth - 1].ticks, lane->region_ticks);
    drop_regions(forest, lane, in_order ? depth : depth - 1);
    return in_order;
}

static NO_INLINE void observe(struct forest *forest, struct lane *lane, struct open_region region,
                              int64_t ticks)
{
    const uint16_t name = forest->paths.items[region.path].name;
    const struct invocation call = {.begin_ticks = region.ticks,
                                    .end_ticks = ticks,
                                    .serial = region.serial,
                                    .thread = lane->number,
                                    .tid = lane->tid,
                                    .probe = region.probe,
                                    .name = name,
                                    .nested = is_open(forest, lane, NAME_KEY | name)};
    forest->options->observer(forest->options->context, forest->catalog, &call);
}

ALWAYS_INLINE void region_leave(struct forest *forest, struct lane *lane, const struct point *point,
                                const int64_t *row)
{
    const struct open_region *open = lane->open.items;
    size_t depth = lane->open.count;
    if (UNLIKELY(!depth || open[depth - 1].probe != (uint16_t)(point->probe - 1) ||
                 point->ticks < MAX(open[depth - 1].ticks, lane->region_ticks)) &&
        !unwind_to(forest, lane, point))
        return;
    depth = lane->open.count - 1;
    if (UNLIKELY(depth < lane->counted))
        uncount_down_to(forest, lane, depth);
    lane->open.count = depth;
    const struct open_region *region = &open[depth];
    lane->region_ticks = point->ticks;
    lane->last_path = region->path;
    lane->last_left = true;

    double values[ENTRY_COLUMNS + 2 * LANE_COLUMNS_MAX];
    values[ENTRY_TICKS] = (double)(point->ticks - region->ticks);
    values[ENTRY_CALLS] = 1;
    const size_t columns = row ? forest->column_count : 0;
    const double unsound = row && forest->options->estimate ? 0 : NAN;
    for (size_t i = 0; i < columns; i++) {
        const uint64_t delta =
            (uint64_t)row[i] - (uint64_t)lane->readings.items[depth * columns + i];
        const bool sound = lane->sound_from[i] <= region->serial;
        values[ENTRY_COLUMNS + i] = sound ? (double)(int64_t)delta : unsound;
        values[ENTRY_COLUMNS + columns + i] = sound ? values[ENTRY_TICKS] : 0;
    }
    if (UNLIKELY(lane->entry_paths.count == lane->entry_paths.capacity))
        ledger_make_room(forest, lane);
    ledger_put(lane, forest->paths.items, region->path, depth ? region[-1].first_entry : 0,
               &lane->entry_paths.count, values, row ? forest_entry_width(forest) : ENTRY_COLUMNS);
    if (UNLIKELY(forest->options->observer))
        observe(forest, lane, *region, point->ticks);
}

ALWAYS_INLINE void take_point(struct forest *forest, struct lane *lane, const struct point *point,
                              const int64_t *row, uint64_t serial)
{
    if (kind_is_scope(point->kind))
        region_enter(forest, lane, point, row, serial);
    else if (kind_is_scope_end(point->kind))
        region_leave(forest, lane, point, row);
}

static void run_with_columns(struct forest *forest, struct lane *lane, const struct block *block)
{
    const size_t counters = forest->counter_count, columns = forest->column_count;
    if (!lane->sound_from)
        lane->sound_from = NEW_ARRAY(uint64_t, columns);
    int64_t row[LANE_COLUMNS_MAX] = {0}, steady_until = INT64_MIN;
    for (size_t at = 0; at < block->points.count; at++) {
        const struct point *point = &block->points.items[at];
        for (size_t i = 0; i < counters; i++)
            row[i] = block->counters.items[at * counters + i];
        if (columns > counters && point->ticks >= steady_until)
            steady_until = os_state_read(&lane->os, point->ticks, row + counters);
        for (size_t i = 0; i < columns; i++)
            if (UNLIKELY(row[i] == COUNTER_NONE))
                lane->sound_from[i] = lane->serial + at + 1;
        take_point(forest, lane, point, row, lane->serial + at);
    }
}

void lane_run(struct forest *forest, struct lane *lane, const struct block *block)
{
    const struct point *points = block->points.items;
    const size_t count = block->points.count;
    const uint64_t serial = lane->serial;
    if (!serial)
        lane->first_ticks = points[0].ticks;
    lane->last_ticks = MAX(lane->last_ticks, points[count - 1].ticks);
    if (forest->column_count)
        run_with_columns(forest, lane, block);
    else
        for (size_t at = 0; at < count; at++)
            take_point(forest, lane, &points[at], NULL, serial + at);
    lane->serial += count;
}

void lane_close(struct forest *forest, struct lane *lane)
{
    lane_break(forest, lane);
    ledger_sum(forest, lane, forest_entry_width(forest));
    ledger_resize(forest, lane, lane->entry_paths.count + 1);
    free(lane->open.items);
    free(lane->readings.items);
    free(lane->os.events.items);
    map_free(&lane->open_counts);
    memset(&lane->open, 0, sizeof(lane->open));
    memset(&lane->readings, 0, sizeof(lane->readings));
    lane->os = (struct os_state){0};
}

void lane_free(struct lane *lane)
{
    free(lane->sound_from);
    free(lane->entry_paths.items);
    free(lane->entry_values);
    free(lane);
}
