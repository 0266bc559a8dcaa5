#include "timeline/timeline.h"

#include <string.h>

#include "metrics/set.h"

int64_t timeline_delta(const struct timeline *timeline, uint32_t from, uint32_t to, uint32_t column)
{
    uint64_t sum = 0;
    bool any = false;
    for (uint32_t i = from + 1; i <= to; i++) {
        if (timeline->points[i].waited)
            continue;
        const int64_t delta = timeline_row(timeline, i)[column];
        if (delta == COUNTER_NONE)
            return COUNTER_NONE;
        sum += (uint64_t)delta;
        any = true;
    }
    return any ? (int64_t)sum : COUNTER_NONE;
}

void timeline_run_metrics(const struct timeline *timeline, uint32_t from, uint32_t to)
{
    int64_t deltas[COUNTERS_MAX] = {0};
    for (uint32_t i = 0; i < timeline->catalog->counter_count; i++)
        deltas[i] = timeline_delta(timeline, from, to, i);
    const struct metric_set *set = timeline->catalog->metrics;
    metric_set_load(set, set->program.cells.items, 0, deltas, timeline_ns(timeline, from, to));
    program_run(&set->program, 1);
}

struct timeline *timeline_copy(const struct timeline *timeline)
{
    const size_t point_bytes = timeline->count * sizeof(struct point);
    const size_t delta_bytes = (size_t)timeline->count * timeline->columns * sizeof(int64_t);
    struct timeline *copy = malloc(sizeof(*copy) + point_bytes + delta_bytes);
    if (!copy)
        return NULL;
    *copy = *timeline;
    copy->points = memcpy(copy + 1, timeline->points, point_bytes);
    if (delta_bytes)
        copy->deltas = memcpy((char *)(copy + 1) + point_bytes, timeline->deltas, delta_bytes);
    return copy;
}
