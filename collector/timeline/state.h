/* The engine's insides.
 *
 *   engine.c   queues each thread's records until a watermark, then runs the threads, merging them
 *              by time only at hand-offs, since nothing else depends on another thread
 *   thread.c   makes and frees threads and processes
 *   stack.c    one thread's open transactions
 *   direct.c   a short cut past the stack, for the usual transactions
 *   handoff.c  the transactions that wait on keys
 *   finish.c   checks and assembles a timeline
 *
 * A transaction that is known to be incomplete is counted at once, and stays on as a *ghost*: it
 * holds no points, and takes up the end or the resume that was meant for it, so that a broken
 * chain counts once. */
#pragma once

#include <errno.h>
#include <sys/queue.h>

#include "timeline/engine.h"
#include "timeline/os_state.h"
#include "timeline/spans.h"
#include "trace/block.h"

/* The part of a transaction up to a hand-off. Rows of readings follow the points. */
struct leg {
    struct leg *before;
    uint32_t references;
    uint32_t count;
    uint32_t total; /* with all the legs before */
    uint32_t pid;   /* where it began */
    struct point points[];
};

/* Points of one thread, with a row of readings for each if there are any columns. */
struct stretch {
    const struct point *points;
    const int64_t *readings;
    uint32_t count;
};

/* The transactions that move as one: several after a PARK. All zeros is none. */
struct bundle {
    uint32_t count, capacity;
    struct leg *first;
    struct leg **rest;
};

struct frame {
    uint64_t serial;
    uint32_t start; /* of its points, in the thread's */
    bool is_scope, is_ghost;
    struct bundle legs; /* what it continues; none if it began here */
};

struct open_scope {
    uint64_t serial; /* of the frame that it opened */
    uint16_t probe;
};

struct process {
    int64_t serial;
    uint32_t pid;
    uint32_t thread_count;
    bool has_ended;        /* it goes with its last thread */
    int64_t toggling_from; /* TOGGLE_UNFINISHED if it is not */
    struct spans toggles;
    struct spans lost_handoffs;
    struct map waiting; /* key -> struct waiter */
};

/* A record that waits for a watermark. */
struct queued {
    STAILQ_ENTRY(queued) link;
    uint64_t pass;
    enum record_type type;
    uint32_t count, bytes;
    uint8_t blob[];
};

struct thread {
    int64_t serial;
    uint32_t tid;
    struct process *process;
    struct process *keys; /* whose keys it uses */

    STAILQ_HEAD(, queued) queue;
    struct block block;
    size_t next;         /* in `block` */
    uint64_t block_pass; /* in which `block` arrived */
    int64_t *rows;       /* the block's readings, with the OS columns if asked for */
    ARRAY(int64_t) wide_rows;
    size_t direct; /* points before `next` of a transaction that is not on the stack */
    size_t stop;   /* of the events in `block` that are before the watermark */
    bool is_busy, has_ended;
    struct os_state os;

    ARRAY(struct frame) frames;
    ARRAY(struct open_scope) scopes;
    ARRAY(struct point) points; /* since the outermost frame that is no ghost began */
    ARRAY(int64_t) readings;    /* a row for each of those */
    uint32_t live;              /* frames that are not ghosts */
    uint64_t last_serial;
};

struct turn {
    int64_t ticks;
    uint64_t order; /* among equal times */
    struct thread *thread;
};

TAILQ_HEAD(waiter_list, waiter);

/* The latest suspend, until another hand-off needs it to be among the waiters. */
struct held {
    struct process *keys; /* NULL if there is none */
    uint32_t pid;
    int64_t steps; /* negative if time ran backwards in it */
    ARRAY(struct point) points;
    ARRAY(int64_t) readings; /* a row for each of those */
};

struct engine {
    struct engine_options options;
    struct catalog *catalog;
    int status;       /* the first failure */
    uint32_t columns; /* in a row of readings */

    struct map threads, processes;
    struct process joined;
    ARRAY(struct thread *) busy;
    ARRAY(struct turn) turns; /* a heap */
    ARRAY(struct block) spare_blocks;
    struct block_codec *codec;
    uint64_t pass;
    size_t queued_bytes;
    int64_t watermark;
    int32_t begin_name, end_name;

    struct record syncs[2];      /* the latest two */
    bool clock_jumped;           /* in this pass */
    uint64_t damaged_until;      /* or 0: any hand-off of an earlier pass may be missing */
    struct spans unowned_losses; /* of hand-offs, in a process that is not known */

    struct waiter_list waiters, spent; /* oldest first; `spent` are only of use to a resume */
    size_t waiting_count, waiting_points, spent_count, spent_points;
    struct held held;
    struct waiter *spare_waiters;
    struct leg *spare_legs[16]; /* by count */

    ARRAY(struct point) points; /* of the timeline being assembled */
    ARRAY(int64_t) deltas;
};

static inline bool engine_need(struct engine *engine, bool allocated)
{
    if (UNLIKELY(!allocated) && !engine->status)
        engine->status = -ENOMEM;
    return allocated;
}

static inline struct leg *bundle_leg(const struct bundle *bundle, uint32_t i)
{
    return i ? bundle->rest[i - 1] : bundle->first;
}

static inline int64_t *leg_readings(const struct leg *leg)
{
    return (int64_t *)(leg->points + leg->count);
}

static inline bool point_is_plain(const struct point *point)
{
    return point->kind > KIND_UNKNOWN && point->kind < KIND_BEGIN;
}

/* thread.c. The first two make what is new; thread_get() is NULL when memory is short. */
struct process *keys_get(struct engine *engine, int64_t serial);
struct thread *thread_get(struct engine *engine, int64_t serial, int64_t process);
void thread_queue(struct engine *engine, struct thread *thread, const struct record *record);
void thread_free(struct engine *engine, struct thread *thread);
void process_end(struct engine *engine, int64_t serial);
void process_free(struct process *process);

/* leg.c. A new leg takes over the caller's reference to `before`; a bundle, that to `leg`. */
struct leg *leg_new(struct engine *engine, struct leg *before, uint32_t pid,
                    const struct stretch *stretch);
void leg_release(struct engine *engine, struct leg *leg);
void bundle_add_rest(struct engine *engine, struct bundle *bundle, struct leg *leg);
void bundle_release(struct engine *engine, struct bundle *bundle);
void legs_free_spares(struct engine *engine);

static inline void bundle_add(struct engine *engine, struct bundle *bundle, struct leg *leg)
{
    if (leg && bundle->count) {
        bundle_add_rest(engine, bundle, leg);
    } else if (leg) {
        bundle->first = leg;
        bundle->count = 1;
    }
}

/* stack.c. Runs the block's events up to a hand-off, or else to its stop; true at a hand-off. */
bool stack_run(struct engine *engine, struct thread *thread);
/* Runs the hand-off at which it stopped. */
void stack_hand_off(struct engine *engine, struct thread *thread);
/* Makes every open transaction incomplete. */
void stack_break(struct engine *engine, struct thread *thread, enum outcome outcome);
void stack_free(struct thread *thread);

/* direct.c. Runs what it can of a thread with nothing open. True at a hand-off. */
bool direct_run(struct engine *engine, struct thread *thread);
/* Runs the hand-off at which the thread stopped, or else is false. */
bool direct_hand_off(struct engine *engine, struct thread *thread);
/* Puts any held suspend among the waiters. */
void direct_settle(struct engine *engine);

/* handoff.c. `legs` is taken over; with none, a ghost waits. */
void handoff_give(struct engine *engine, struct process *keys, const struct point *point,
                  struct bundle *legs);
/* Fills in what the resume continues: none for a ghost. */
void handoff_take(struct engine *engine, struct process *keys, const struct point *point,
                  struct bundle *legs);
/* True if a suspend waits on the key. */
bool handoff_is_suspended(const struct process *keys, int64_t key);
/* Makes every waiting transaction incomplete. */
void handoff_break(struct engine *engine, enum outcome outcome);
/* The same for these keys alone, of which nothing is then left. */
void handoff_forget(struct engine *engine, struct process *keys);
void handoff_free(struct engine *engine);

/* finish.c. Ends `before` (or NULL) with the thread's last points. */
void finish_transaction(struct engine *engine, const struct thread *thread,
                        const struct leg *before, const struct stretch *last);
/* Ends the held points, of which the one at `resume` follows the hand-off. */
void finish_joined(struct engine *engine, const struct thread *thread, size_t resume);
/* The time of a BEGIN_AT's earlier point; later than the begin if it cannot be right. */
int64_t arrival_ticks(const struct engine *engine, const struct point *begin);

static inline bool process_toggled(const struct process *process, int64_t from, int64_t to)
{
    return to >= process->toggling_from || spans_overlap(&process->toggles, from, to);
}

/* True if a hand-off of these keys may have been lost in that time. */
static inline bool handoff_was_lost(const struct engine *engine, const struct process *keys,
                                    int64_t from, int64_t to)
{
    return spans_overlap(&keys->lost_handoffs, from, to) ||
           spans_overlap(&engine->unowned_losses, from, to);
}

/* Hands on a whole timeline, or counts why not. `steps` is negative if any segment is. */
static inline void timeline_deliver(struct engine *engine, const struct thread *thread,
                                    struct timeline *timeline, int64_t steps)
{
    const struct point *first = timeline->points, *last = first + timeline->count - 1;
    const int64_t from = first[first->kind == KIND_ARRIVED].ticks;
    const enum outcome outcome = steps < 0 || engine->clock_jumped ? OUTCOME_CLOCK
                                 : process_toggled(thread->keys, from, last->ticks)
                                     ? OUTCOME_TOGGLED
                                 : timeline->count > ENGINE_POINTS_MAX ? OUTCOME_LIMIT
                                                                       : OUTCOME_COUNT;
    if (UNLIKELY(outcome != OUTCOME_COUNT)) {
        tally_add(engine->options.tally, outcome, last->name, 1);
        return;
    }
    engine->options.tally->transactions++;
    timeline->id = ++engine->options.last_id;
    if (!engine->status)
        engine->status = engine->options.handler(engine->options.context, timeline);
}
