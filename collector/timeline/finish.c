#include <string.h>

#include "timeline/state.h"

/* How far a time from clock_gettime() may seem to lie after the probe that follows it. */
static const double conversion_error_ns = 1000;

int64_t arrival_ticks(const struct engine *engine, const struct point *begin)
{
    const struct catalog *catalog = engine->catalog;
    const struct record *older = &engine->syncs[0], *newer = &engine->syncs[1];
    const int64_t ticks = newer->type ? newer->sync.ticks : catalog->origin_ticks;
    const int64_t realtime_ns = newer->type ? newer->sync.realtime_ns : catalog->origin_realtime_ns;
    if (begin->data[0] <= 0 || realtime_ns <= 0)
        return TICKS_MAX;
    /* The system clock may be slewing: prefer its recent rate, unless it was stepped. */
    double ns_per_tick = catalog->ns_per_tick;
    if (older->type && ticks > older->sync.ticks) {
        const double recent =
            (double)(realtime_ns - older->sync.realtime_ns) / (double)(ticks - older->sync.ticks);
        if (__builtin_fabs(recent / ns_per_tick - 1) < 1e-3)
            ns_per_tick = recent;
    }
    const double offset = (double)(begin->data[0] - realtime_ns) / ns_per_tick;
    /* A time from before the machine started is on some other clock. */
    if (!(__builtin_fabs(offset) < 0x1p60) || offset * ns_per_tick < -86400e9)
        return TICKS_MAX;
    const int64_t arrived = ticks + (int64_t)(offset + (offset < 0 ? -0.5 : 0.5));
    const bool barely_late =
        arrived > begin->ticks && catalog_ns(catalog, begin->ticks, arrived) < conversion_error_ns;
    return barely_late && newer->type ? begin->ticks : arrived;
}

static void put_deltas(const struct engine *engine, const int64_t *readings, uint32_t count,
                       int64_t *deltas)
{
    const size_t columns = engine->columns;
    bool all_known = true;
    for (size_t i = 0; i < columns; i++) {
        deltas[i] = COUNTER_NONE;
        all_known &= readings[i] != COUNTER_NONE;
    }
    /* The OS columns seldom change within a transaction. */
    const size_t bytes = (count - 1) * columns * sizeof(*deltas);
    if (all_known && memcmp(readings, readings + columns, bytes) == 0) {
        memset(deltas + columns, 0, bytes);
        return;
    }
    for (size_t i = columns; i < count * columns; i++) {
        const int64_t from = readings[i - columns], to = readings[i];
        const bool known = from != COUNTER_NONE && to >= from;
        deltas[i] = known ? (int64_t)((uint64_t)to - (uint64_t)from) : COUNTER_NONE;
    }
}

/* Copies a leg to its place, which ends at `end`, and returns where it starts. */
ALWAYS_INLINE uint32_t put_leg(struct engine *engine, struct stretch stretch, uint32_t end,
                               int64_t *steps)
{
    const uint32_t start = end - stretch.count;
    struct point *out = engine->points.items + start;
    out[0] = stretch.points[0];
    out[0].waited = start > 0;
    for (uint32_t i = 1; i < stretch.count; i++) {
        out[i] = stretch.points[i];
        *steps |= stretch.points[i].ticks - stretch.points[i - 1].ticks;
    }
    if (engine->columns)
        put_deltas(engine, stretch.readings, stretch.count,
                   engine->deltas.items + (size_t)start * engine->columns);
    return start;
}

/* The OS columns of the hand-off that follows `leg`, if its own thread took it up again. */
static void put_wait(struct engine *engine, const struct leg *leg, uint32_t segment,
                     const int64_t *to)
{
    const size_t columns = engine->columns;
    const int64_t *from = leg_readings(leg) + (leg->count - 1) * columns;
    if (leg->points[leg->count - 1].tid != engine->points.items[segment].tid)
        return;
    for (size_t i = engine->catalog->counter_count; i < columns; i++)
        if (from[i] != COUNTER_NONE && to[i] >= from[i])
            engine->deltas.items[segment * columns + i] =
                (int64_t)((uint64_t)to[i] - (uint64_t)from[i]);
}

/* Puts the legs and the last stretch together. Negative if time runs backwards in them. */
static int64_t assemble(struct engine *engine, const struct leg *leg, const struct stretch *last,
                        uint32_t count)
{
    int64_t steps = 0, next_ticks = last->points->ticks;
    const int64_t *next_readings = last->readings;
    for (uint32_t end = put_leg(engine, *last, count, &steps); leg; leg = leg->before) {
        if (UNLIKELY(engine->options.os_in_waits) && engine->options.os) {
            put_wait(engine, leg, end, next_readings);
            next_readings = leg_readings(leg);
        }
        steps |= next_ticks - leg->points[leg->count - 1].ticks;
        next_ticks = leg->points->ticks;
        end = put_leg(engine, (struct stretch){leg->points, leg_readings(leg), leg->count}, end,
                      &steps);
    }
    return steps;
}

void finish_transaction(struct engine *engine, const struct thread *thread,
                        const struct leg *before, const struct stretch *last)
{
    struct timeline timeline = {.catalog = engine->catalog,
                                .pid = before ? before->pid : thread->process->pid,
                                .count = last->count + (before ? before->total : 0),
                                .points = last->points,
                                .columns = engine->columns};
    if (!engine_need(engine,
                     ARRAY_RESERVE(engine->deltas, (size_t)timeline.count * timeline.columns) &&
                         (!before || ARRAY_RESERVE(engine->points, timeline.count))))
        return;
    timeline.deltas = engine->deltas.items;
    int64_t steps = 0;
    if (before) {
        steps = assemble(engine, before, last, timeline.count);
        timeline.points = engine->points.items;
    } else {
        for (uint32_t i = 1; i < timeline.count; i++)
            steps |= last->points[i].ticks - last->points[i - 1].ticks;
        if (timeline.columns)
            put_deltas(engine, last->readings, last->count, engine->deltas.items);
    }
    timeline_deliver(engine, thread, &timeline, steps);
}

void finish_joined(struct engine *engine, const struct thread *thread, size_t resume)
{
    const struct held *held = &engine->held;
    const size_t columns = engine->columns, count = held->points.count;
    if (!engine_need(engine, ARRAY_RESERVE(engine->deltas, count * columns)))
        return;
    put_deltas(engine, held->readings.items, (uint32_t)count, engine->deltas.items);
    for (size_t i = 0; i < columns; i++)
        engine->deltas.items[resume * columns + i] = COUNTER_NONE;
    timeline_deliver(engine, thread,
                     &(struct timeline){.catalog = engine->catalog,
                                        .pid = held->pid,
                                        .count = (uint32_t)count,
                                        .points = held->points.items,
                                        .columns = engine->columns,
                                        .deltas = engine->deltas.items},
                     held->steps);
}
