#include <string.h>

#include "timeline/state.h"

/* A trace that gives no watermark for this long is run as if it had. */
enum { QUEUED_BYTES_MAX = 256 << 20, SPARE_BLOCKS_MAX = 8 };
/* A pass also holds events from after its watermark, so damage to one reaches into the next. */
enum { DAMAGED_PASSES = 2 };
static const double early_ns_max = 10e9;

/* Among hand-offs at one tick: a resume of a suspend, then the givers, then the other resumes. */
enum turn_rank { RANK_RESUME, RANK_GIVE, RANK_LATE_RESUME };

struct engine *engine_new(struct catalog *catalog, const struct engine_options *options)
{
    struct engine *engine = calloc(1, sizeof(*engine));
    if (!engine || !(engine->codec = block_codec_new())) {
        free(engine);
        return NULL;
    }
    engine->options = *options;
    if (!options->end)
        engine->options.begin = NULL;
    engine->catalog = catalog;
    engine->joined.toggling_from = TOGGLE_UNFINISHED;
    TAILQ_INIT(&engine->waiters);
    TAILQ_INIT(&engine->spent);
    return engine;
}

/* Gives the block's events from `from` to thread->stop their OS columns. */
static void widen_rows(struct engine *engine, struct thread *thread, size_t from)
{
    const size_t counters = engine->catalog->counter_count, columns = engine->columns;
    if (from == thread->stop)
        return;
    if (!engine_need(engine,
                     ARRAY_RESERVE(thread->wide_rows, thread->block.points.count * columns)))
        return;
    thread->rows = thread->wide_rows.items;
    const struct point *points = thread->block.points.items;
    int64_t totals[OS_COLUMN_COUNT];
    const size_t stop = thread->stop;
    int64_t *os = thread->rows + from * columns + counters;
    for (size_t i = from; i < stop;) {
        const int64_t steady_until = os_state_read(&thread->os, points[i].ticks, totals);
        do {
            memcpy(os, totals, sizeof(totals));
            os += columns;
        } while (++i < stop && points[i].ticks < steady_until);
    }
    for (size_t i = from; counters && i < stop; i++)
        for (size_t c = 0; c < counters; c++)
            thread->rows[i * columns + c] = thread->block.counters.items[i * counters + c];
}

/* Finds how far the block may be run. A hand-off at the watermark's own tick waits, since its
 * partner may be still to come. A time far in the future stalls its thread for one pass only. */
static void find_stop(struct engine *engine, struct thread *thread)
{
    const struct point *points = thread->block.points.items;
    const size_t from = thread->stop;
    thread->stop = thread->block.points.count;
    for (size_t i = thread->stop; i-- > from && points[i].ticks >= engine->watermark;) {
        const double early_ns = catalog_ns(engine->catalog, engine->watermark, points[i].ticks);
        if ((early_ns > 0 || kind_is_handoff(points[i].kind)) &&
            (early_ns < early_ns_max || thread->block_pass == engine->pass))
            thread->stop = i;
    }
    if (engine->options.os)
        widen_rows(engine, thread, from);
}

static void note_damage(struct engine *engine)
{
    engine->damaged_until = engine->pass + DAMAGED_PASSES;
}

static void decode(struct engine *engine, struct thread *thread, const struct queued *queued)
{
    struct catalog *catalog = engine->catalog;
    if (!thread->block.points.items && engine->spare_blocks.count)
        thread->block = engine->spare_blocks.items[--engine->spare_blocks.count];
    const struct record record = {
        .events.count = queued->count, .blob = queued->blob, .blob_bytes = queued->bytes};
    const int status = block_decode(engine->codec, &record, thread->tid, catalog, &thread->block);
    if (status == -EBADMSG) {
        catalog->events -= queued->count;
        catalog->skipped_bytes += queued->bytes;
        catalog->damaged_places++;
        stack_break(engine, thread, OUTCOME_DAMAGED);
        note_damage(engine);
    }
    engine_need(engine, status != -ENOMEM);
    thread->next = thread->stop = 0;
    thread->block_pass = queued->pass;
    thread->rows = thread->block.counters.items;
    find_stop(engine, thread);
}

/* An idle thread holds no decoded block, so that a thousand of them cost little. */
static void release_block(struct engine *engine, struct thread *thread)
{
    if (!thread->block.points.items || engine->spare_blocks.count == SPARE_BLOCKS_MAX ||
        !ARRAY_PUSH(engine->spare_blocks, thread->block))
        block_free(&thread->block);
    thread->block = (struct block){0};
    free(thread->wide_rows.items);
    memset(&thread->wide_rows, 0, sizeof(thread->wide_rows));
    thread->next = thread->stop = 0;
}

/* Runs a thread as far as it can go alone. True if it stopped at a hand-off. */
static bool thread_run(struct engine *engine, struct thread *thread)
{
    while (!engine->status) {
        if (stack_run(engine, thread))
            return true;
        if (thread->next < thread->block.points.count)
            return false;
        struct queued *queued = STAILQ_FIRST(&thread->queue);
        if (!queued) {
            release_block(engine, thread);
            return false;
        }
        STAILQ_REMOVE_HEAD(&thread->queue, link);
        engine->queued_bytes -= sizeof(*queued) + queued->bytes;
        if (queued->type == RECORD_EVENTS)
            decode(engine, thread, queued);
        else if (queued->type == RECORD_GAP)
            stack_break(engine, thread, OUTCOME_LOST);
        else
            thread->has_ended = true;
        free(queued);
    }
    return false;
}

static const struct point *next_point(const struct thread *thread)
{
    return &thread->block.points.items[thread->next];
}

static struct turn turn_ranked(struct thread *thread, enum turn_rank rank)
{
    return (struct turn){next_point(thread)->ticks,
                         (uint64_t)rank << 62 | ((uint64_t)thread->serial & TICKS_MAX), thread};
}

static struct turn turn_of(struct thread *thread)
{
    return turn_ranked(thread, next_point(thread)->kind == KIND_RESUME ? RANK_RESUME : RANK_GIVE);
}

static bool turn_before(const struct turn *a, const struct turn *b)
{
    return a->ticks != b->ticks ? a->ticks < b->ticks : a->order < b->order;
}

ALWAYS_INLINE void heap_sink(struct engine *engine, size_t at, struct turn turn)
{
    struct turn *heap = engine->turns.items;
    for (size_t child; (child = 2 * at + 1) < engine->turns.count; at = child) {
        child += child + 1 < engine->turns.count && turn_before(&heap[child + 1], &heap[child]);
        if (!turn_before(&heap[child], &turn))
            break;
        heap[at] = heap[child];
    }
    heap[at] = turn;
}

static bool must_yield(struct engine *engine)
{
    const struct turn *heap = engine->turns.items;
    const size_t count = engine->turns.count;
    const bool tied =
        (count > 1 && heap[1].ticks == heap->ticks) || (count > 2 && heap[2].ticks == heap->ticks);
    if (!tied || heap->order >> 62 != RANK_RESUME)
        return false;
    direct_settle(engine);
    return !handoff_is_suspended(heap->thread->keys, next_point(heap->thread)->data[0]);
}

static void run_hand_offs(struct engine *engine)
{
    for (size_t i = engine->turns.count / 2; i-- > 0;)
        heap_sink(engine, i, engine->turns.items[i]);
    while (engine->turns.count && !engine->status) {
        struct thread *thread = engine->turns.items->thread;
        if (must_yield(engine)) {
            heap_sink(engine, 0, turn_ranked(thread, RANK_LATE_RESUME));
            continue;
        }
        const bool direct = direct_hand_off(engine, thread);
        if (!direct) {
            direct_settle(engine);
            stack_hand_off(engine, thread);
        }
        if ((direct && direct_run(engine, thread)) || thread_run(engine, thread))
            heap_sink(engine, 0, turn_of(thread));
        else
            heap_sink(engine, 0, engine->turns.items[--engine->turns.count]);
    }
    direct_settle(engine);
    engine->turns.count = 0;
}

static void run_pass(struct engine *engine, int64_t watermark)
{
    engine->watermark = watermark;
    engine->columns = engine->catalog->counter_count + (engine->options.os ? OS_COLUMN_COUNT : 0);
    if (engine->options.begin) {
        engine->begin_name = names_find(engine->catalog->names, engine->options.begin);
        engine->end_name = names_find(engine->catalog->names, engine->options.end);
    }
    ARRAY_EACH (thread, engine->busy) {
        find_stop(engine, *thread);
        if (thread_run(engine, *thread))
            engine_need(engine, ARRAY_PUSH(engine->turns, turn_of(*thread)));
    }
    run_hand_offs(engine);
    size_t still = 0;
    ARRAY_EACH (place, engine->busy) {
        struct thread *thread = *place;
        thread->is_busy = thread->block.points.count || !STAILQ_EMPTY(&thread->queue);
        if (thread->is_busy) {
            engine->busy.items[still++] = thread;
        } else if (thread->has_ended) {
            map_remove(&engine->threads, (uint64_t)thread->serial);
            thread_free(engine, thread);
        }
    }
    engine->busy.count = still;
    engine->pass++;
}

/* Runs all that is queued, and then trusts nothing that is still open or waiting. */
static void break_all(struct engine *engine, enum outcome open, enum outcome waiting)
{
    const int64_t watermark = engine->watermark;
    run_pass(engine, INT64_MAX);
    engine->watermark = watermark;
    for (size_t i = 0; i < engine->threads.capacity; i++) {
        if (engine->threads.entries[i].value) {
            struct thread *thread = engine->threads.entries[i].pointer;
            stack_break(engine, thread, open);
            thread->os.watched &= open != OUTCOME_DAMAGED;
        }
    }
    handoff_break(engine, waiting);
}

static void take_gap(struct engine *engine, const struct record *record)
{
    if (record->gap.thread)
        thread_queue(engine, thread_get(engine, record->gap.thread, record->gap.process), record);
    if (!record->gap.lost_handoffs)
        return;
    struct spans *spans = record->gap.process
                              ? &keys_get(engine, record->gap.process)->lost_handoffs
                              : &engine->unowned_losses;
    engine_need(engine, spans_add(spans, record->gap.from_ticks, record->gap.to_ticks));
}

static void toggle_end(struct engine *engine, struct process *process, int64_t ticks)
{
    if (process->toggling_from != TOGGLE_UNFINISHED)
        engine_need(engine, spans_add(&process->toggles, process->toggling_from, ticks));
    process->toggling_from = TOGGLE_UNFINISHED;
}

static void take_toggle(struct engine *engine, const struct record *record)
{
    struct process *process = keys_get(engine, record->toggle.process);
    process->toggling_from = MIN(process->toggling_from, record->toggle.from_ticks);
    if (record->toggle.to_ticks != TOGGLE_UNFINISHED)
        toggle_end(engine, process, record->toggle.to_ticks);
}

static void take_os(struct engine *engine, const struct record *record)
{
    struct thread *thread = thread_get(engine, record->events.thread, record->events.process);
    if (!thread)
        return;
    if (!thread->is_busy)
        os_state_advance(&thread->os, engine->watermark);
    engine_need(engine, os_state_take(&thread->os, record));
}

static void take_watermark(struct engine *engine, int64_t ticks)
{
    if (engine->clock_jumped)
        break_all(engine, OUTCOME_CLOCK, OUTCOME_CLOCK);
    else
        run_pass(engine, ticks);
    engine->clock_jumped = false;
    if (!engine->damaged_until)
        return;
    handoff_break(engine, OUTCOME_DAMAGED);
    if (engine->pass < engine->damaged_until)
        return;
    /* A watermark that lags keeps the events of those passes waiting. */
    ARRAY_EACH (thread, engine->busy)
        if ((*thread)->block_pass < engine->damaged_until)
            return;
    engine->damaged_until = 0;
    /* The end of a toggle may have been skipped too. */
    toggle_end(engine, &engine->joined, ticks);
    for (size_t i = 0; i < engine->processes.capacity; i++)
        if (engine->processes.entries[i].value)
            toggle_end(engine, engine->processes.entries[i].pointer, ticks);
}

int engine_take(void *context, const struct record *record)
{
    struct engine *engine = context;
    switch (record->type) {
    case RECORD_EVENTS:
    case RECORD_THREAD_END:
        thread_queue(engine, thread_get(engine, record->events.thread, record->events.process),
                     record);
        break;
    case RECORD_PROCESS_END:
        process_end(engine, record->process.process);
        break;
    case RECORD_GAP:
        take_gap(engine, record);
        break;
    case RECORD_TOGGLE:
        take_toggle(engine, record);
        break;
    case RECORD_OS:
        if (engine->options.os)
            take_os(engine, record);
        break;
    case RECORD_SYNC:
        engine->syncs[0] = engine->syncs[1];
        engine->syncs[1] = *record;
        break;
    case RECORD_JUMP:
        engine->clock_jumped = true;
        break;
    case RECORD_WATERMARK:
        take_watermark(engine, record->ticks);
        break;
    case RECORD_DAMAGE:
        note_damage(engine);
        break_all(engine, OUTCOME_DAMAGED, OUTCOME_DAMAGED);
        note_damage(engine); /* that ran a pass of its own */
        break;
    default:
        break;
    }
    if (engine->queued_bytes > QUEUED_BYTES_MAX)
        run_pass(engine, INT64_MAX);
    return engine->status;
}

int engine_finish(struct engine *engine)
{
    /* A cut trace may have only some of its last pass's threads. */
    if (!engine->catalog->stopped)
        note_damage(engine);
    break_all(engine, OUTCOME_STILL_OPEN, OUTCOME_NEVER_RESUMED);
    return engine->status;
}

void engine_free(struct engine *engine)
{
    if (!engine)
        return;
    for (size_t i = 0; i < engine->threads.capacity; i++)
        if (engine->threads.entries[i].value)
            thread_free(engine, engine->threads.entries[i].pointer);
    handoff_break(engine, OUTCOME_NEVER_RESUMED);
    handoff_free(engine);
    legs_free_spares(engine);
    for (size_t i = 0; i < engine->processes.capacity; i++) {
        if (engine->processes.entries[i].value) {
            process_free(engine->processes.entries[i].pointer);
            free(engine->processes.entries[i].pointer);
        }
    }
    process_free(&engine->joined);
    ARRAY_EACH (block, engine->spare_blocks)
        block_free(block);
    map_free(&engine->threads);
    map_free(&engine->processes);
    free(engine->unowned_losses.list.items);
    free(engine->spare_blocks.items);
    free(engine->busy.items);
    free(engine->turns.items);
    free(engine->held.points.items);
    free(engine->held.readings.items);
    free(engine->points.items);
    free(engine->deltas.items);
    free(engine->codec);
    free(engine);
}
