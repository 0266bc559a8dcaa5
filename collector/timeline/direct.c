/* Most transactions start on a thread with nothing open, and pass only plain points before they end
 * or leave it, all within one block. Those are taken from where they lie in the block, with the
 * results that the stack would give. */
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

bool direct_run(struct engine *engine, struct thread *thread)
{
    const struct point *points = thread->block.points.items;
    size_t at = thread->next;
    while (at < thread->stop && points[at].kind == KIND_BEGIN && !engine->status) {
        int64_t steps = 0;
        const size_t last = skip_plain(thread, at, &steps);
        if (points[last].kind != KIND_END) {
            const bool leaves =
                points[last].kind != KIND_RESUME && kind_is_handoff(points[last].kind);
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

static void give(struct engine *engine, struct thread *thread)
{
    const size_t at = thread->next++;
    const struct stretch stretch = block_stretch(engine, thread, at - thread->direct, at);
    struct leg *leg = leg_new(engine, NULL, thread->process->pid, &stretch);
    thread->direct = 0;
    handoff_give(engine, thread->keys, &thread->block.points.items[at],
                 &(struct bundle){.count = leg != NULL, .first = leg});
}

bool direct_hand_off(struct engine *engine, struct thread *thread)
{
    if (thread->direct) {
        give(engine, thread);
        return true;
    }
    const struct point *points = thread->block.points.items;
    if (thread->frames.count || engine->options.begin || points[thread->next].kind != KIND_RESUME)
        return false;
    const size_t last = skip_plain(thread, thread->next, &(int64_t){0});
    if (points[last].kind != KIND_END)
        return false;
    const struct stretch stretch = block_stretch(engine, thread, thread->next, last);
    struct bundle legs = {0};
    thread->next = last + 1;
    handoff_take(engine, thread->keys, stretch.points, &legs);
    for (uint32_t i = 0; i < legs.count; i++)
        finish_transaction(engine, thread, bundle_leg(&legs, i), &stretch);
    bundle_release(engine, &legs);
    return true;
}
