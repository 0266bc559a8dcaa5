#include <string.h>

#include "timeline/state.h"

enum { SCOPES_MAX = 1 << 16 };

static struct frame *innermost(const struct thread *thread)
{
    return thread->frames.count ? &thread->frames.items[thread->frames.count - 1] : NULL;
}

static uint16_t last_name(const struct thread *thread)
{
    return thread->points.items[thread->points.count - 1].name;
}

static struct stretch frame_stretch(const struct engine *engine, const struct thread *thread,
                                    const struct frame *frame)
{
    const size_t row = (size_t)frame->start * engine->columns;
    return (struct stretch){thread->points.items + frame->start,
                            engine->columns ? thread->readings.items + row : NULL,
                            (uint32_t)thread->points.count - frame->start};
}

static void make_ghost(struct engine *engine, struct thread *thread, struct frame *frame)
{
    if (frame->is_ghost)
        return;
    if (frame->legs.count)
        bundle_release(engine, &frame->legs);
    frame->is_ghost = true;
    frame->is_scope = false; /* its end may never be seen */
    if (--thread->live == 0)
        thread->points.count = 0;
}

static void count_frame(struct engine *engine, struct thread *thread, struct frame *frame,
                        enum outcome outcome)
{
    if (!frame->is_ghost)
        tally_add(engine->options.tally, outcome, last_name(thread), MAX(frame->legs.count, 1));
    make_ghost(engine, thread, frame);
}

static void pop(struct engine *engine, struct thread *thread)
{
    make_ghost(engine, thread, innermost(thread));
    thread->frames.count--;
}

/* A transaction whose end was turned off is not the program's doing. */
static void abandon(struct engine *engine, struct thread *thread, int64_t ticks)
{
    struct frame *frame = innermost(thread);
    const bool toggled =
        !frame->is_ghost &&
        process_toggled(thread->keys, thread->points.items[frame->start].ticks, ticks);
    count_frame(engine, thread, frame, toggled ? OUTCOME_TOGGLED : OUTCOME_ABANDONED);
    pop(engine, thread);
}

/* Gives up the outermost transactions until the rest are well within the limit on points. */
static void shed_points(struct engine *engine, struct thread *thread)
{
    const size_t count = thread->points.count, columns = engine->columns;
    size_t keep_from = count;
    ARRAY_EACH (frame, thread->frames) {
        if (count - frame->start >= ENGINE_POINTS_MAX)
            count_frame(engine, thread, frame, OUTCOME_LIMIT);
        if (!frame->is_ghost)
            keep_from = MIN(keep_from, frame->start);
    }
    if (!thread->live)
        return;
    thread->points.count -= keep_from;
    memmove(thread->points.items, thread->points.items + keep_from,
            thread->points.count * sizeof(struct point));
    if (columns)
        memmove(thread->readings.items, thread->readings.items + keep_from * columns,
                thread->points.count * columns * sizeof(int64_t));
    ARRAY_EACH (frame, thread->frames)
        frame->start -= frame->is_ghost ? 0 : (uint32_t)keep_from;
}

/* Adds the block's points from `from` to `to` to every open transaction. */
ALWAYS_INLINE void keep(struct engine *engine, struct thread *thread, size_t from, size_t to)
{
    if (!thread->live)
        return;
    const size_t count = to - from, at = thread->points.count, columns = engine->columns;
    if (!engine_need(engine, ARRAY_RESERVE(thread->points, at + count) &&
                                 ARRAY_RESERVE(thread->readings, (at + count) * columns)))
        return;
    struct point *out = thread->points.items + at;
    const struct point *in = thread->block.points.items + from;
    for (size_t i = 0; i < count; i++) {
        out[i] = in[i];
        __asm__(""); /* these runs are too short to gain from a call to memcpy */
    }
    if (columns && count)
        memcpy(thread->readings.items + at * columns, thread->rows + from * columns,
               count * columns * sizeof(int64_t));
    thread->points.count += count;
}

static NO_INLINE void shed_outermost(struct engine *engine, struct thread *thread)
{
    count_frame(engine, thread, thread->frames.items, OUTCOME_LIMIT);
    memmove(thread->frames.items, thread->frames.items + 1,
            --thread->frames.count * sizeof(struct frame));
}

/* Opens a frame whose first point is the next one kept. NULL when memory is short. */
ALWAYS_INLINE struct frame *push(struct engine *engine, struct thread *thread, bool is_ghost)
{
    if (UNLIKELY(thread->frames.count == ENGINE_DEPTH_MAX))
        shed_outermost(engine, thread);
    if (!engine_need(engine, ARRAY_RESERVE(thread->frames, thread->frames.count + 1)))
        return NULL;
    struct frame *frame = &thread->frames.items[thread->frames.count++];
    *frame = (struct frame){.serial = ++thread->last_serial,
                            .start = (uint32_t)thread->points.count,
                            .is_ghost = is_ghost};
    thread->live += !is_ghost;
    return frame;
}

static void abandon_unless_scope(struct engine *engine, struct thread *thread, int64_t ticks)
{
    if (thread->frames.count && !innermost(thread)->is_scope)
        abandon(engine, thread, ticks);
}

/* The wait before a BEGIN_AT is a leg of its own, like the wait at a hand-off. */
static void add_arrival(struct engine *engine, const struct thread *thread, struct frame *frame,
                        const struct point *begin)
{
    struct point arrived = *begin;
    arrived.ticks = arrival_ticks(engine, begin);
    arrived.name = engine->catalog->probes.items[begin->probe].arrived;
    arrived.kind = KIND_ARRIVED;
    bundle_add(engine, &frame->legs,
               leg_new(engine, NULL, thread->process->pid, &(struct stretch){&arrived, NULL, 1}));
}

static void enter_scope(struct engine *engine, struct thread *thread, const struct point *point)
{
    struct frame *frame = push(engine, thread, false);
    if (!frame)
        return;
    frame->is_scope = true;
    if (thread->scopes.count == SCOPES_MAX) {
        thread->scopes.count /= 2;
        memcpy(thread->scopes.items, thread->scopes.items + SCOPES_MAX / 2,
               SCOPES_MAX / 2 * sizeof(struct open_scope));
    }
    engine_need(engine,
                ARRAY_PUSH(thread->scopes, (struct open_scope){frame->serial, point->probe}));
}

ALWAYS_INLINE void end(struct engine *engine, struct thread *thread, const struct point *point)
{
    const struct frame *frame = innermost(thread);
    if (UNLIKELY(!frame)) {
        tally_add(engine->options.tally, OUTCOME_NO_BEGIN, point->name, 1);
        return;
    }
    if (!frame->is_ghost && !engine->status) {
        const struct stretch last = frame_stretch(engine, thread, frame);
        for (uint32_t i = 0; i < MAX(frame->legs.count, 1); i++)
            finish_transaction(engine, thread, bundle_leg(&frame->legs, i), &last);
    }
    pop(engine, thread);
}

static void leave_scope(struct engine *engine, struct thread *thread, size_t at)
{
    const struct point *point = &thread->block.points.items[at];
    size_t depth = thread->scopes.count;
    while (depth && thread->scopes.items[depth - 1].probe != point->probe - 1)
        depth--;
    const uint64_t serial = depth ? thread->scopes.items[depth - 1].serial : UINT64_MAX;
    while (thread->frames.count && innermost(thread)->serial > serial)
        abandon(engine, thread, point->ticks);
    keep(engine, thread, at, at + 1);
    if (!depth) {
        tally_add(engine->options.tally, OUTCOME_NO_BEGIN, point->name, 1);
        return;
    }
    thread->scopes.count = depth - 1;
    if (thread->frames.count && innermost(thread)->serial == serial)
        end(engine, thread, point);
}

/* With --begin and --end, other begins and ends are plain points. */
static enum probe_kind chosen_role(const struct engine *engine, const struct thread *thread,
                                   const struct point *point)
{
    if (point->name == engine->end_name &&
        (point->name != engine->begin_name || thread->frames.count))
        return KIND_END;
    if (point->name == engine->begin_name)
        return KIND_BEGIN;
    return point->kind == KIND_CANCEL || point->kind == KIND_UNKNOWN ? point->kind : KIND_PROBE;
}

/* The points before `at` are kept already. */
ALWAYS_INLINE void act(struct engine *engine, struct thread *thread, size_t at,
                       enum probe_kind role)
{
    const struct point *point = &thread->block.points.items[at];
    if (role == KIND_BEGIN || role == KIND_BEGIN_AT) {
        abandon_unless_scope(engine, thread, point->ticks);
        struct frame *frame = push(engine, thread, false);
        if (frame && role == KIND_BEGIN_AT)
            add_arrival(engine, thread, frame, point);
    } else if (role == KIND_TXN_SCOPE) {
        enter_scope(engine, thread, point);
    } else if (role == KIND_TXN_SCOPE_END) {
        leave_scope(engine, thread, at);
        return;
    } else if (UNLIKELY(role == KIND_UNKNOWN)) {
        /* It may have been a begin, an end or a hand-off. */
        stack_break(engine, thread, OUTCOME_DAMAGED);
        engine_need(engine, spans_add(&thread->keys->lost_handoffs, point->ticks, point->ticks));
    }
    keep(engine, thread, at, at + 1);
    if (role == KIND_CANCEL && thread->frames.count && !engine->status)
        count_frame(engine, thread, innermost(thread), OUTCOME_CANCELLED);
    if (role == KIND_END || role == KIND_CANCEL)
        end(engine, thread, point);
}

static NO_INLINE bool run_chosen(struct engine *engine, struct thread *thread)
{
    for (; thread->next < thread->stop && !engine->status; thread->next++) {
        const struct point *point = &thread->block.points.items[thread->next];
        if (kind_is_handoff(point->kind))
            return true;
        const enum probe_kind role = chosen_role(engine, thread, point);
        if (role != KIND_CANCEL || thread->frames.count)
            act(engine, thread, thread->next, role);
        if (role == KIND_END && point->name == engine->begin_name)
            act(engine, thread, thread->next, KIND_BEGIN);
    }
    return false;
}

/* Runs until nothing is open, or as far as it can. True at a hand-off. */
static NO_INLINE bool run_recorded(struct engine *engine, struct thread *thread)
{
    const struct point *points = thread->block.points.items;
    const size_t stop = thread->stop;
    do {
        size_t at = thread->next;
        while (at < stop && point_is_plain(&points[at]))
            at++;
        keep(engine, thread, thread->next, at);
        thread->next = at;
        if (at == stop || kind_is_handoff(points[at].kind))
            return at < stop;
        act(engine, thread, thread->next++, points[at].kind);
    } while (thread->frames.count && !engine->status);
    return false;
}

bool stack_run(struct engine *engine, struct thread *thread)
{
    if (UNLIKELY(thread->points.count >= ENGINE_POINTS_MAX))
        shed_points(engine, thread);
    if (engine->options.begin)
        return run_chosen(engine, thread);
    while (thread->next < thread->stop && !engine->status)
        if ((!thread->frames.count && direct_run(engine, thread)) || run_recorded(engine, thread))
            return !engine->status;
    return false;
}

static void resume(struct engine *engine, struct thread *thread, const struct point *point)
{
    struct bundle legs = {0};
    abandon_unless_scope(engine, thread, point->ticks);
    handoff_take(engine, thread->keys, point, &legs);
    struct frame *frame = push(engine, thread, !legs.count);
    if (frame)
        frame->legs = legs;
    else
        bundle_release(engine, &legs);
}

static void give(struct engine *engine, struct thread *thread, const struct point *point)
{
    struct frame *frame = innermost(thread);
    struct bundle legs = {0};
    if (!frame && !engine->options.begin)
        tally_add(engine->options.tally, OUTCOME_NO_BEGIN, point->name, 1);
    for (uint32_t i = 0; frame && !frame->is_ghost && i < MAX(frame->legs.count, 1); i++) {
        struct leg *before = bundle_leg(&frame->legs, i);
        const struct stretch stretch = frame_stretch(engine, thread, frame);
        if (stretch.count + (before ? before->total : 0) > ENGINE_POINTS_MAX) {
            tally_add(engine->options.tally, OUTCOME_LIMIT, point->name, 1);
            continue;
        }
        if (before)
            before->references++;
        bundle_add(engine, &legs, leg_new(engine, before, thread->process->pid, &stretch));
    }
    if (frame)
        pop(engine, thread);
    handoff_give(engine, thread->keys, point, &legs);
}

void stack_hand_off(struct engine *engine, struct thread *thread)
{
    const size_t at = thread->next++;
    const struct point *point = &thread->block.points.items[at];
    const bool chosen = engine->options.begin;
    if (chosen && point->name == engine->begin_name) {
        abandon_unless_scope(engine, thread, point->ticks);
        push(engine, thread, false);
    } else if (point->kind == KIND_RESUME) {
        resume(engine, thread, point);
    }
    keep(engine, thread, at, at + 1);
    if (engine->status)
        return;
    if (chosen && point->name == engine->end_name && point->name != engine->begin_name)
        end(engine, thread, point);
    if (point->kind != KIND_RESUME)
        give(engine, thread, point);
}

void stack_break(struct engine *engine, struct thread *thread, enum outcome outcome)
{
    ARRAY_EACH (frame, thread->frames) {
        if (thread->points.count)
            count_frame(engine, thread, frame, outcome);
        make_ghost(engine, thread, frame);
    }
}

void stack_free(struct thread *thread)
{
    free(thread->frames.items);
    free(thread->scopes.items);
    free(thread->points.items);
    free(thread->readings.items);
}
