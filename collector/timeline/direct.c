/* Most transactions start on a thread with nothing open, and pass only plain points before they end
 * or leave it, all within one block. Those are taken from where they lie in the block, with the
 * results that the stack would give. Where a queue is short, the next hand-off after a suspend is
 * its resume, so the latest suspend is held apart from the waiters. */
#include <string.h>

#include "timeline/state.h"

/* The first point after `at` that is not plain, or the last that may be run. Makes `steps` negative
 * if time runs backwards on the way. */
static inline size_t skip_plain(const struct thread *thread, size_t at, int64_t *steps)
{
    const struct point *point = thread->block.points.items + at;
    for (const struct point *last = thread->block.points.items + thread->stop - 1; point < last;) {
        *steps |= point[1].ticks - point->ticks;
        if (!point_is_plain(++point))
            break;
    }
    return (size_t)(point - thread->block.points.items);
}

static inline struct stretch block_stretch(const struct engine *engine, const struct thread *thread,
                                           size_t first, size_t last)
{
    return (struct stretch){thread->block.points.items + first,
                            engine->columns ? thread->rows + first * engine->columns : NULL,
                            (uint32_t)(last + 1 - first)};
}

static inline bool opens(const struct point *point)
{
    return point->kind == KIND_BEGIN || point->kind == KIND_TXN_SCOPE;
}

static inline bool closes(const struct point *point, const struct point *first)
{
    return first->kind == KIND_BEGIN
               ? point->kind == KIND_END
               : point->kind == KIND_TXN_SCOPE_END && point->probe - 1 == first->probe;
}

bool direct_run(struct engine *engine, struct thread *thread)
{
    const struct point *points = thread->block.points.items;
    size_t at = thread->next;
    while (at < thread->stop && opens(&points[at]) && !engine->status) {
        int64_t steps = 0;
        const size_t last = skip_plain(thread, at, &steps);
        if (!closes(&points[last], &points[at])) {
            /* The stack must remember a scope, which outlasts its transaction's stay. */
            const bool leaves = points[at].kind == KIND_BEGIN && points[last].kind != KIND_RESUME &&
                                kind_is_handoff(points[last].kind);
            thread->direct = leaves ? last - at : 0;
            at += thread->direct;
            break;
        }
        const struct stretch stretch = block_stretch(engine, thread, at, last);
        if (engine->columns)
            finish_transaction(engine, thread, NULL, &stretch);
        else
            timeline_deliver(engine, thread,
                             &(struct timeline){.catalog = engine->catalog,
                                                .pid = thread->process->pid,
                                                .count = stretch.count,
                                                .points = stretch.points},
                             steps);
        at = last + 1;
    }
    thread->next = at;
    return at < thread->stop && kind_is_handoff(points[at].kind);
}

static void give(struct engine *engine, struct process *keys, uint32_t pid,
                 const struct stretch *stretch)
{
    struct leg *leg = leg_new(engine, NULL, pid, stretch);
    handoff_give(engine, keys, &stretch->points[stretch->count - 1],
                 &(struct bundle){.count = leg != NULL, .first = leg});
}

void direct_settle(struct engine *engine)
{
    struct held *held = &engine->held;
    if (held->keys)
        give(engine, held->keys, held->pid,
             &(struct stretch){held->points.items, held->readings.items,
                               (uint32_t)held->points.count});
    held->keys = NULL;
}

/* Adds to the held points, which have room for two blocks. */
static inline void hold(struct engine *engine, const struct stretch *stretch, int64_t before)
{
    struct held *held = &engine->held;
    if (stretch->readings)
        memcpy(held->readings.items + held->points.count * engine->columns, stretch->readings,
               (size_t)stretch->count * engine->columns * sizeof(int64_t));
    struct point *out = held->points.items + held->points.count;
    int64_t steps = held->steps;
    held->points.count += stretch->count;
    for (const struct point *in = stretch->points, *end = in + stretch->count; in < end; in++) {
        steps |= in->ticks - before;
        before = in->ticks;
        *out++ = *in;
    }
    held->steps = steps;
}

static void leave(struct engine *engine, struct thread *thread)
{
    const size_t at = thread->next++;
    const struct stretch stretch = block_stretch(engine, thread, at - thread->direct, at);
    const struct point *point = &stretch.points[thread->direct];
    struct held *held = &engine->held;
    thread->direct = 0;
    direct_settle(engine);
    if (point->kind != KIND_SUSPEND || engine->options.os_in_waits ||
        map_get(&thread->keys->waiting, (uint64_t)point->data[0]) ||
        !ARRAY_RESERVE(held->points, (size_t)2 * BLOCK_EVENTS_MAX) ||
        !ARRAY_RESERVE(held->readings, (size_t)2 * BLOCK_EVENTS_MAX * engine->columns)) {
        give(engine, thread->keys, thread->process->pid, &stretch);
        return;
    }
    held->keys = thread->keys;
    held->pid = thread->process->pid;
    held->steps = 0;
    held->points.count = 0;
    hold(engine, &stretch, stretch.points->ticks);
}

/* False if the stretch does not surely continue the held suspend. */
static bool finish_held(struct engine *engine, const struct thread *thread,
                        const struct stretch *stretch)
{
    struct held *held = &engine->held;
    if (held->keys != thread->keys || engine->damaged_until)
        return false;
    struct point *suspend = &held->points.items[held->points.count - 1];
    if (suspend->data[0] != stretch->points->data[0] ||
        handoff_was_lost(engine, held->keys, suspend->ticks, stretch->points->ticks))
        return false;
    hold(engine, stretch, suspend->ticks);
    suspend[1].waited = true;
    held->keys = NULL;
    if (engine->columns)
        finish_joined(engine, thread, held->points.count - stretch->count);
    else
        timeline_deliver(engine, thread,
                         &(struct timeline){.catalog = engine->catalog,
                                            .pid = held->pid,
                                            .count = (uint32_t)held->points.count,
                                            .points = held->points.items},
                         held->steps);
    return true;
}

bool direct_hand_off(struct engine *engine, struct thread *thread)
{
    if (thread->direct) {
        leave(engine, thread);
        return true;
    }
    const struct point *points = thread->block.points.items;
    if (thread->frames.count || engine->options.begin || points[thread->next].kind != KIND_RESUME)
        return false;
    const size_t last = skip_plain(thread, thread->next, &(int64_t){0});
    if (points[last].kind != KIND_END)
        return false;
    const struct stretch stretch = block_stretch(engine, thread, thread->next, last);
    thread->next = last + 1;
    if (finish_held(engine, thread, &stretch))
        return true;
    struct bundle legs = {0};
    direct_settle(engine);
    handoff_take(engine, thread->keys, stretch.points, &legs);
    for (uint32_t i = 0; i < legs.count; i++)
        finish_transaction(engine, thread, bundle_leg(&legs, i), &stretch);
    bundle_release(engine, &legs);
    return true;
}
