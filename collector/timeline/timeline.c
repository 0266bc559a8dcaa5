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

/* Two columns at a time, unless a row has something to leave out: COUNTER_NONE is negative. */
static void timeline_deltas(const struct timeline *timeline, uint32_t from, uint32_t to,
                            int64_t *sums)
{
    typedef uint64_t pair __attribute__((vector_size(16), aligned(8), may_alias));
    const uint32_t counters = timeline->catalog->counter_count;
    uint32_t column = 0;
    for (; from < to && column + 1 < counters; column += 2) {
        pair sum = {0}, signs = {0};
        for (uint32_t i = from + 1; i <= to; i++) {
            const pair deltas = *(const pair *)(timeline_row(timeline, i) + column);
            sum += deltas;
            signs |= deltas;
        }
        if ((signs[0] | signs[1]) >> 63)
            break;
        *(pair *)(sums + column) = sum;
    }
    for (; column < counters; column++)
        sums[column] = timeline_delta(timeline, from, to, column);
}

void timeline_run_metrics(const struct timeline *timeline, uint32_t from, uint32_t to)
{
    int64_t deltas[COUNTERS_MAX];
    timeline_deltas(timeline, from, to, deltas);
    const struct metric_set *set = timeline->catalog->metrics;
    metric_set_load(set, 0, deltas, timeline_ns(timeline, from, to));
    program_run(&set->program, 1);
}

void timeline_work_out(const struct timeline *timeline, int64_t *totals, double *values)
{
    const struct metric_set *set = timeline->catalog->metrics;
    const size_t metrics = metric_set_count(set);
    timeline_deltas(timeline, 0, timeline->count - 1, totals);
    for (uint32_t first = 0; metrics && first < timeline->count; first += PROGRAM_LANES) {
        const uint32_t lanes = MIN(timeline->count - first, PROGRAM_LANES);
        for (uint32_t lane = 0, i = first; lane < lanes; lane++, i++)
            metric_set_load(set, lane, i && timeline->columns ? timeline_row(timeline, i) : totals,
                            i ? timeline_ns(timeline, i - 1, i) : timeline_total_ns(timeline));
        program_run(&set->program, lanes);
        for (size_t k = 0; k < metrics; k++) {
            const program_cell results = set->program.cells.items[set->metrics.items[k].cell];
#pragma GCC unroll 4
            for (uint32_t lane = 0; lane < PROGRAM_LANES; lane++)
                if (lane < lanes)
                    values[(first + lane) * metrics + k] = results[lane];
        }
    }
}

struct timeline *timeline_copy(const struct timeline *timeline)
{
    const size_t point_bytes = timeline->count * sizeof(struct point);
    const size_t delta_bytes = (size_t)timeline->count * timeline->columns * sizeof(int64_t);
    struct timeline *copy = malloc(sizeof(*copy) + point_bytes + delta_bytes);
    if (!copy)
        return NULL;
    *copy = *timeline;
    copy->whole = NULL;
    copy->points = memcpy(copy + 1, timeline->points, point_bytes);
    if (delta_bytes)
        copy->deltas = memcpy((char *)(copy + 1) + point_bytes, timeline->deltas, delta_bytes);
    return copy;
}
