#include "profile/segments.h"

#include <math.h>
#include <string.h>

#include "base/must.h"
#include "profile/from_trace.h"

/* A row. Each column's sum and the number of its terms follow. */
enum { SUM_NS, SUM_CALLS, SUM_QUEUED, SUM_COLUMNS };

static size_t row_width(const struct segments *segments)
{
    return SUM_COLUMNS + 2 * (size_t)segments->columns;
}

static double *row_get(struct segments *segments, uint64_t key)
{
    const size_t width = row_width(segments);
    uint64_t place = map_get(&segments->index, key);
    if (UNLIKELY(!place)) {
        MUST(ARRAY_PUSH(segments->keys, key));
        place = segments->keys.count;
        MUST(map_put(&segments->index, key, place));
        for (size_t i = 0; i < width; i++)
            MUST(ARRAY_PUSH(segments->sums, 0));
    }
    return segments->sums.items + (place - 1) * width;
}

static bool of_region(const struct point *point)
{
    return kind_is_scope(point->kind) || kind_is_scope_end(point->kind);
}

int segments_add(void *context, const struct timeline *timeline, uint32_t category)
{
    struct segments *segments = context;
    segments->columns = timeline->columns;
    for (uint32_t at = 1; at < timeline->count; at++) {
        const struct point *from = &timeline->points[at - 1], *to = from + 1;
        double *row =
            row_get(segments, (uint64_t)category << 32 | (uint32_t)from->name << 16 | to->name);
        const double ns = timeline_ns(timeline, at - 1, at);
        row[SUM_NS] += ns;
        row[SUM_CALLS]++;
        row[SUM_QUEUED] += to->waited ? ns : 0;
        segments->outside_regions |= !of_region(from) || !of_region(to);
        for (uint32_t column = 0; column < timeline->columns; column++) {
            const int64_t delta = timeline_row(timeline, at)[column];
            row[SUM_COLUMNS + 2 * column] += delta == COUNTER_NONE ? 0 : (double)delta;
            row[SUM_COLUMNS + 2 * column + 1] += delta != COUNTER_NONE;
        }
    }
    return 0;
}

static void add_metrics(struct profile *profile, const struct catalog *catalog, uint32_t columns)
{
    profile_add_metric(profile, (struct profile_metric){METRIC_NS, .unit = "ns"});
    profile_add_metric(profile, (struct profile_metric){METRIC_CALLS, .unit = "occ"});
    profile_add_metric(profile, (struct profile_metric){METRIC_QUEUED, .unit = "ns"});
    for (uint32_t column = 0; column < columns; column++) {
        const uint32_t os = column - catalog->counter_count;
        profile_add_metric(profile, (struct profile_metric){
                                        column < catalog->counter_count ? catalog->counters[column]
                                                                        : os_metric_names[os],
                                        .unit = os <= OS_BLOCKED_TICKS ? "ns" : ""});
    }
}

static uint32_t add_root(struct profile *profile, const struct query *query, uint64_t key)
{
    const char *category = query->options.by ? names_text(&query->categories, key >> 32) : NULL;
    char *name;
    const int length = asprintf(
        &name, "%s%s%s -> %s", category ? category : "", category ? ": " : "",
        names_text(&query->names, (uint16_t)(key >> 16)), names_text(&query->names, (uint16_t)key));
    MUST(length >= 0);
    const uint32_t root = profile_append(profile, NODE_NONE, profile_name(profile, name, length));
    free(name);
    return root;
}

void segments_finish(struct segments *segments, const struct query *query, struct profile *profile)
{
    const struct catalog *catalog = query->catalogs.count ? query->catalogs.items[0] : NULL;
    const double *row = segments->sums.items;
    if (catalog) {
        profile->cpu = profile_text(profile, catalog_info(catalog, "cpu"));
        profile->events = catalog->events;
        profile_add_thread(profile, (struct profile_thread){0});
        add_metrics(profile, catalog, segments->columns);
    }
    for (size_t at = 0; catalog && at < segments->keys.count; at++, row += row_width(segments)) {
        const uint32_t cell =
            profile_cell(profile, add_root(profile, query, segments->keys.items[at]), 0);
        for (uint32_t metric = 0; metric < SUM_COLUMNS; metric++)
            profile_add(profile, cell, metric, row[metric]);
        for (uint32_t column = 0; column < segments->columns; column++) {
            const double *sum = &row[SUM_COLUMNS + 2 * column];
            const bool ticks = column - catalog->counter_count <= OS_BLOCKED_TICKS;
            const double scale = (ticks ? catalog->ns_per_tick : 1) * row[SUM_CALLS] / sum[1];
            profile_add(profile, cell, SUM_COLUMNS + column, sum[1] ? sum[0] * scale : NAN);
        }
    }
    profile_finish(profile);
    map_free(&segments->index);
    free(segments->keys.items);
    free(segments->sums.items);
}
