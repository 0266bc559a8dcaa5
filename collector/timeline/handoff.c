#include "timeline/state.h"

enum { WAITING_POINTS_MAX = 1 << 23, SPENT_POINTS_MAX = 1 << 20 };

/* What waits on one key. It is *spent* once it would not count as incomplete if dropped: a fan-out
 * that has been resumed, or ghosts alone. */
struct waiter {
    TAILQ_ENTRY(waiter) link;
    struct process *keys;
    int64_t key;
    enum probe_kind kind;
    bool is_spent;
    bool was_resumed;
    uint32_t ghosts; /* resumes to take up */
    size_t points;
    struct bundle legs;
};

static const struct point *last_point(const struct leg *leg)
{
    return &leg->points[leg->count - 1];
}

static inline void waiter_list(struct engine *engine, struct waiter *waiter)
{
    waiter->is_spent = waiter->was_resumed || !waiter->legs.count;
    if (waiter->is_spent) {
        TAILQ_INSERT_TAIL(&engine->spent, waiter, link);
        engine->spent_count++;
        engine->spent_points += waiter->points;
    } else {
        TAILQ_INSERT_TAIL(&engine->waiters, waiter, link);
        engine->waiting_count += waiter->legs.count;
        engine->waiting_points += waiter->points;
    }
}

static inline void waiter_unlist(struct engine *engine, struct waiter *waiter)
{
    if (waiter->is_spent) {
        TAILQ_REMOVE(&engine->spent, waiter, link);
        engine->spent_count--;
        engine->spent_points -= waiter->points;
    } else {
        TAILQ_REMOVE(&engine->waiters, waiter, link);
        engine->waiting_count -= waiter->legs.count;
        engine->waiting_points -= waiter->points;
    }
}

static void count_legs(struct engine *engine, struct bundle *legs, enum outcome outcome)
{
    for (uint32_t i = 0; i < legs->count; i++)
        tally_add(engine->options.tally, outcome, last_point(bundle_leg(legs, i))->name, 1);
    bundle_release(engine, legs);
}

/* For an unlisted waiter. */
static void waiter_empty(struct engine *engine, struct waiter *waiter, enum outcome outcome)
{
    if (waiter->was_resumed)
        bundle_release(engine, &waiter->legs);
    else
        count_legs(engine, &waiter->legs, outcome);
    waiter->points = 0;
}

static void waiter_delete(struct engine *engine, struct waiter *waiter)
{
    map_remove(&waiter->keys->waiting, (uint64_t)waiter->key);
    waiter->link.tqe_next = engine->spare_waiters;
    engine->spare_waiters = waiter;
}

static void waiter_drop(struct engine *engine, struct waiter *waiter, enum outcome outcome)
{
    waiter_unlist(engine, waiter);
    waiter_empty(engine, waiter, outcome);
    waiter_delete(engine, waiter);
}

static void waiter_make_ghost(struct engine *engine, struct waiter *waiter, enum outcome outcome)
{
    waiter_unlist(engine, waiter);
    waiter_empty(engine, waiter, outcome);
    waiter_list(engine, waiter);
}

static inline void keep_to_limits(struct engine *engine)
{
    struct waiter *oldest;
    while ((engine->waiting_count > ENGINE_WAITING_MAX ||
            engine->waiting_points > WAITING_POINTS_MAX) &&
           (oldest = TAILQ_FIRST(&engine->waiters)))
        waiter_make_ghost(engine, oldest, OUTCOME_LIMIT);
    while ((engine->spent_count > ENGINE_FANOUTS_MAX || engine->spent_points > SPENT_POINTS_MAX) &&
           (oldest = TAILQ_FIRST(&engine->spent)))
        waiter_drop(engine, oldest, OUTCOME_LIMIT);
}

static struct waiter *waiter_new(struct engine *engine, struct process *keys, int64_t key)
{
    struct waiter *waiter = engine->spare_waiters;
    if (waiter)
        engine->spare_waiters = waiter->link.tqe_next;
    else
        waiter = malloc(sizeof(*waiter));
    if (!engine_need(engine, waiter && map_put(&keys->waiting, (uint64_t)key, (uintptr_t)waiter))) {
        free(waiter);
        return NULL;
    }
    *waiter = (struct waiter){.keys = keys, .key = key};
    return waiter;
}

/* True if the resume, or a later hand-off of the same key, may have been lost. */
static bool lost_since(const struct engine *engine, const struct process *keys,
                       const struct leg *leg, int64_t ticks)
{
    return handoff_was_lost(engine, keys, last_point(leg)->ticks, ticks);
}

/* Settles what already waits on a key that is given again, and the newcomer if that breaks too. */
static void make_room(struct engine *engine, struct waiter *waiter, const struct point *point,
                      struct bundle *newcomer)
{
    if (waiter->kind == KIND_PARK && point->kind == KIND_PARK)
        return;
    const struct leg *oldest = waiter->legs.first;
    const bool lost = oldest && lost_since(engine, waiter->keys, oldest, point->ticks);
    const bool refanned = waiter->kind == KIND_FANOUT && point->kind == KIND_FANOUT;
    /* A lone ghost's resume is as likely to have been missed as to be still to come. */
    const bool clash = !waiter->was_resumed && !refanned && (oldest || waiter->ghosts > 1);
    const enum outcome outcome = engine->damaged_until ? OUTCOME_DAMAGED
                                 : lost                ? OUTCOME_LOST
                                 : clash               ? OUTCOME_KEY_REUSED
                                                       : OUTCOME_NEVER_RESUMED;
    waiter_empty(engine, waiter, outcome);
    if (clash)
        count_legs(engine, newcomer, outcome);
    waiter->ghosts = clash ? waiter->ghosts : 0;
    waiter->was_resumed = false;
}

void handoff_give(struct engine *engine, struct process *keys, const struct point *point,
                  struct bundle *legs)
{
    struct waiter *waiter = map_pointer(&keys->waiting, (uint64_t)point->data[0]);
    if (waiter) {
        waiter_unlist(engine, waiter);
        make_room(engine, waiter, point, legs);
    } else if (!(waiter = waiter_new(engine, keys, point->data[0]))) {
        bundle_release(engine, legs);
        return;
    }
    waiter->kind = point->kind;
    waiter->ghosts = point->kind == KIND_PARK ? 1 : waiter->ghosts + 1;
    for (uint32_t i = 0; i < legs->count; i++) {
        waiter->points += bundle_leg(legs, i)->total;
        bundle_add(engine, &waiter->legs, bundle_leg(legs, i));
    }
    if (legs->rest)
        free(legs->rest);
    waiter_list(engine, waiter);
    keep_to_limits(engine);
}

void handoff_take(struct engine *engine, struct process *keys, const struct point *point,
                  struct bundle *legs)
{
    struct waiter *waiter = map_pointer(&keys->waiting, (uint64_t)point->data[0]);
    if (!waiter) {
        tally_add(engine->options.tally, OUTCOME_NO_SUSPEND, point->name, 1);
        return;
    }
    waiter_unlist(engine, waiter);
    const bool is_last = waiter->kind != KIND_FANOUT && --waiter->ghosts == 0;
    for (uint32_t i = 0; i < waiter->legs.count; i++) {
        struct leg *leg = bundle_leg(&waiter->legs, i);
        leg->references += !is_last;
        if (UNLIKELY(engine->damaged_until || lost_since(engine, keys, leg, point->ticks))) {
            tally_add(engine->options.tally, engine->damaged_until ? OUTCOME_DAMAGED : OUTCOME_LOST,
                      point->name, 1);
            leg_release(engine, leg);
        } else {
            bundle_add(engine, legs, leg);
        }
    }
    waiter->was_resumed = true;
    if (!is_last) {
        waiter_list(engine, waiter);
        keep_to_limits(engine);
    } else {
        if (waiter->legs.rest)
            free(waiter->legs.rest);
        waiter_delete(engine, waiter);
    }
}

bool handoff_is_suspended(const struct process *keys, int64_t key)
{
    const struct waiter *waiter = map_pointer(&keys->waiting, (uint64_t)key);
    return waiter && waiter->kind == KIND_SUSPEND;
}

void handoff_break(struct engine *engine, enum outcome outcome)
{
    /* A fan-out's later resumes are new branches, each to be counted. */
    for (struct waiter *waiter = TAILQ_FIRST(&engine->spent), *next; waiter; waiter = next) {
        next = TAILQ_NEXT(waiter, link);
        if (waiter->legs.count)
            waiter_drop(engine, waiter, outcome);
    }
    while (!TAILQ_EMPTY(&engine->waiters))
        waiter_make_ghost(engine, TAILQ_FIRST(&engine->waiters), outcome);
    keep_to_limits(engine);
}

void handoff_forget(struct engine *engine, struct process *keys)
{
    struct map waiting = keys->waiting;
    keys->waiting = (struct map){0};
    for (size_t i = 0; i < waiting.capacity; i++)
        if (waiting.entries[i].value)
            waiter_drop(engine, waiting.entries[i].pointer,
                        engine->damaged_until ? OUTCOME_DAMAGED : OUTCOME_NEVER_RESUMED);
    map_free(&waiting);
}

void handoff_free(struct engine *engine)
{
    while (!TAILQ_EMPTY(&engine->spent))
        waiter_drop(engine, TAILQ_FIRST(&engine->spent), OUTCOME_NEVER_RESUMED);
    for (struct waiter *waiter; (waiter = engine->spare_waiters); free(waiter))
        engine->spare_waiters = waiter->link.tqe_next;
}
