/* Writes the part of a pass that lies in windows. Threads are defined only once they have something
 * in the file, and where one's events were left out, a GAP that lost nothing marks the place. */
#include <errno.h>

#include "session/flight_history.h"
#include "trace/os.h"

enum { TIMELINES_BYTES_USUAL = 8 << 10, THREAD_BYTES_MAX = 512, OS_BATCH = 256 };

/* The catalog may have forgotten a process by the time that its passes leave. */
struct flight_process {
    int64_t pid;
    char name[16];
    uint32_t generation; /* as a thread's */
};

struct flight_thread {
    int64_t serial, process, tid;
    char name[16];
    uint32_t generation; /* the store's, when it was last defined */
    bool is_cut;         /* events were left out since the last that was written */
    bool is_out;         /* `out` waits for its switch back in */
    struct os_event watch, out;
};

static struct flight_thread *thread_of(struct history *history, const struct record *record)
{
    const uint64_t serial = (uint64_t)record->thread.thread;
    struct flight_thread *thread = map_pointer(&history->threads, serial);
    if (thread)
        return thread;
    thread = malloc(sizeof(*thread));
    if (!thread || !map_put(&history->threads, serial, (uintptr_t)thread)) {
        free(thread);
        store_need(history->store, -ENOMEM);
        return NULL;
    }
    *thread = (struct flight_thread){record->thread.thread, record->thread.process,
                                     .watch.kind = OS_UNWATCHED};
    return thread;
}

static void thread_define(struct history *history, struct flight_thread *thread)
{
    struct flight_store *store = history->store;
    struct flight_process *process = map_pointer(&history->processes, (uint64_t)thread->process);
    if (process && process->generation != store->generation) {
        store_write(store,
                    &(struct record){RECORD_PROCESS, .process = {thread->process, process->pid},
                                     .name = process->name});
        process->generation = store->generation;
    }
    store_write(store, &(struct record){RECORD_THREAD,
                                        .thread = {thread->serial, thread->process, thread->tid},
                                        .name = thread->name});
    thread->generation = store->generation;
    if (thread->watch.kind != OS_WATCHED)
        return;
    uint8_t bytes[OS_EVENT_BYTES_MAX];
    struct record watch = {RECORD_OS, .events = {thread->serial, thread->process}};
    os_encode(&thread->watch, 1, bytes, &watch);
    store_write(store, &watch);
}

static void thread_write(struct history *history, struct flight_thread *thread,
                         const struct record *record)
{
    store_reserve(history->store, record_bound(record) + THREAD_BYTES_MAX);
    if (thread->generation != history->store->generation)
        thread_define(history, thread);
    if (thread->is_cut && record->type == RECORD_EVENTS) {
        store_write(history->store,
                    &(struct record){RECORD_GAP, .gap = {thread->serial, thread->process}});
        thread->is_cut = false;
    }
    store_write(history->store, record);
    history->has_written = true;
}

/* In halves, if it is too large for a small file. */
static void write_run(struct history *history, struct flight_thread *thread, size_t first,
                      size_t count)
{
    struct block_input *input = history->input;
    const size_t counters = history->catalog->counter_count;
    input->count = (uint32_t)count;
    input->counter_count = (uint32_t)counters;
    for (size_t i = 0; i < count; i++) {
        const struct point *point = &history->block.points.items[first + i];
        input->probe[i] = point->probe;
        input->ticks[i] = point->ticks;
        memcpy(input->data[i], point->data, sizeof(point->data));
        history->words[point->probe] = kinds[point->kind].words;
    }
    if (counters)
        memcpy(input->counters, history->block.counters.items + first * counters,
               count * counters * sizeof(int64_t));
    struct record record = {RECORD_EVENTS,
                            .events = {thread->serial, thread->process, (int64_t)count}};
    block_encode(history->codec, input, history->words, &record);
    if (record.blob_bytes <= store_share(history->store) || count == 1) {
        thread_write(history, thread, &record);
    } else {
        write_run(history, thread, first, count / 2);
        write_run(history, thread, first + count / 2, count - count / 2);
    }
}

static bool is_kept(const struct history *history, int64_t ticks)
{
    return spans_overlap(&history->windows, ticks, ticks);
}

static void trim_events(struct history *history, struct flight_thread *thread,
                        const struct record *record)
{
    struct block *block = &history->block;
    if (!store_need(history->store,
                    block_decode(history->codec, record, 0, history->catalog, block)))
        return;
    const struct point *points = block->points.items;
    const size_t count = block->points.count;
    /* The engine has counted them already. */
    for (size_t i = 0; i < count; i++)
        history->catalog->probes.items[points[i].probe].hits--;
    for (size_t at = 0, end; at < count; at = end) {
        const int64_t ticks = points[at].ticks;
        const struct span *window = history_window(history, ticks);
        const bool is_inside = window && window->from <= ticks;
        const int64_t last = !window ? INT64_MAX : is_inside ? window->to : window->from - 1;
        for (end = at + 1; end < count && points[end].ticks >= ticks && points[end].ticks <= last;)
            end++;
        if (is_inside)
            write_run(history, thread, at, end - at);
        else
            thread->is_cut = true;
    }
}

static void write_os(struct history *history, struct flight_thread *thread,
                     const struct os_event *events, size_t count)
{
    uint8_t bytes[OS_BATCH * OS_EVENT_BYTES_MAX];
    struct record record = {RECORD_OS, .events = {thread->serial, thread->process}};
    os_encode(events, count, bytes, &record);
    if (count)
        thread_write(history, thread, &record);
}

/* A switch out and its switch back in are kept or left out together. */
static void trim_os(struct history *history, struct flight_thread *thread, struct record record)
{
    struct os_event kept[OS_BATCH];
    size_t count = 0;
    for (struct os_event event = {0}; os_next(&record, &event);) {
        const bool is_watch = event.kind == OS_WATCHED || event.kind == OS_UNWATCHED;
        if (event.kind == OS_PREEMPTED || event.kind == OS_BLOCKED) {
            thread->out = event;
            thread->is_out = true;
            continue;
        }
        const bool is_pair = thread->is_out && event.kind != OS_FAULT &&
                             (thread->out.ticks <= history->retired_ticks ||
                              spans_overlap(&history->windows, thread->out.ticks, event.ticks));
        if (is_pair)
            kept[count++] = thread->out;
        if (is_pair || (is_watch ? thread->generation != 0 : is_kept(history, event.ticks)))
            kept[count++] = event;
        thread->is_out &= event.kind == OS_FAULT;
        if (is_watch || count + 2 > OS_BATCH) {
            write_os(history, thread, kept, count);
            count = 0;
        }
        if (is_watch)
            thread->watch = event;
    }
    write_os(history, thread, kept, count);
}

enum coverage { COVERS_NONE, COVERS_PART, COVERS_ALL };

static void release_of_thread(struct history *history, const struct record *record,
                              enum coverage coverage)
{
    struct flight_thread *thread = thread_of(history, record);
    if (!thread)
        return;
    if (record->type == RECORD_THREAD) {
        thread->tid = record->thread.tid;
        snprintf(thread->name, sizeof(thread->name), "%s", record->name);
        if (thread->generation)
            thread_write(history, thread, record);
    } else if (record->type == RECORD_THREAD_END) {
        if (thread->generation)
            store_put(history->store, record);
        map_remove(&history->threads, (uint64_t)thread->serial);
        free(thread);
    } else if (record->type == RECORD_OS) {
        trim_os(history, thread, *record);
    } else if (coverage == COVERS_NONE) {
        thread->is_cut = true;
    } else if (record->type == RECORD_GAP ||
               (coverage == COVERS_ALL && record->blob_bytes <= store_share(history->store))) {
        thread_write(history, thread, record);
    } else {
        trim_events(history, thread, record);
    }
}

static void release_of_process(struct history *history, const struct record *record)
{
    const uint64_t serial = (uint64_t)record->process.process;
    struct flight_process *process = map_pointer(&history->processes, serial);
    if (process && record->type == RECORD_PROCESS_END) {
        if (process->generation)
            store_put(history->store, record);
        map_remove(&history->processes, serial);
        free(process);
    } else if (!process && record->type == RECORD_PROCESS) {
        process = calloc(1, sizeof(*process));
        if (!process || !map_put(&history->processes, serial, (uintptr_t)process)) {
            free(process);
            store_need(history->store, -ENOMEM);
            return;
        }
        process->pid = record->process.pid;
        snprintf(process->name, sizeof(process->name), "%s", record->name);
    }
}

static void release_record(struct history *history, const struct record *record,
                           enum coverage coverage)
{
    switch (record->type) {
    case RECORD_SYNC:
    case RECORD_WATERMARK:
        if (history->has_written || history->owes_watermark)
            store_put(history->store, record);
        break;
    case RECORD_GAP:
        if (record->gap.thread)
            release_of_thread(history, record, coverage);
        else if (coverage != COVERS_NONE)
            store_put(history->store, record);
        break;
    case RECORD_PROCESS:
    case RECORD_PROCESS_END:
        release_of_process(history, record);
        break;
    case RECORD_THREAD:
    case RECORD_THREAD_END:
    case RECORD_EVENTS:
    case RECORD_OS:
        release_of_thread(history, record, coverage);
        break;
    default:
        store_put(history->store, record);
        history->has_written |= record->type == RECORD_JUMP;
    }
}

static void timelines_flush(struct history *history, int64_t count)
{
    if (count)
        store_put(history->store,
                  &(struct record){RECORD_TIMELINES, .count = count, .blob = history->out.items,
                                   .blob_bytes = history->out.count});
    history->out.count = 0;
}

static void release_timelines(struct history *history, const uint8_t *at, const uint8_t *end)
{
    struct timeline_head before = {0};
    int64_t count = 0;
    for (struct held_timeline held; at < end; at += sizeof(held) + held.body_bytes) {
        memcpy(&held, at, sizeof(held));
        if (!is_kept(history, held.head.end_ticks) ||
            held.body_bytes > 2 * store_share(history->store))
            continue;
        if (history->out.count + held.body_bytes > TIMELINES_BYTES_USUAL) {
            timelines_flush(history, count);
            count = 0;
            before = (struct timeline_head){0};
        }
        if (!ARRAY_RESERVE(history->out,
                           history->out.count + TIMELINE_HEAD_BYTES_MAX + held.body_bytes)) {
            store_need(history->store, -ENOMEM);
            return;
        }
        uint8_t *out =
            timeline_put_head(held.head, before, history->out.items + history->out.count);
        out = mempcpy(out, at + sizeof(held), held.body_bytes);
        history->out.count = (size_t)(out - history->out.items);
        before = held.head;
        count++;
    }
    timelines_flush(history, count);
}

/* For a reader that makes its own transactions: no hand-off may reach from one window into another.
 */
static void announce_windows(struct history *history, struct span span)
{
    const struct span *end = history->windows.list.items + history->windows.list.count;
    for (const struct span *window =
             history_window(history, MAX(span.from, history->announced_ticks));
         window && window < end && window->from <= span.to; window++) {
        const int64_t from = MAX(window->from, history->skipped_ticks);
        if (from - 1 > history->announced_ticks)
            store_put(
                history->store,
                &(struct record){RECORD_GAP, .gap = {.lost_handoffs = 1,
                                                     .from_ticks = history->announced_ticks + 1,
                                                     .to_ticks = from - 1}});
        history->announced_ticks = window->to;
    }
}

void release_pass(struct history *history, const struct held_pass *pass, struct span span)
{
    const struct span *window = history_window(history, span.from);
    const enum coverage coverage =
        window && window->from <= span.from && window->to >= span.to ? COVERS_ALL
        : pass->has_match || (window && window->from <= span.to)     ? COVERS_PART
                                                                     : COVERS_NONE;
    const uint8_t *at = pass->bytes, *end = at + pass->record_bytes;
    if (coverage == COVERS_NONE)
        history->skipped_ticks = pass->to_ticks;
    else
        announce_windows(history, span);
    for (struct record record; at < end && (at = record_decode(at, end, &record));)
        release_record(history, &record, coverage);
    /* Last, so that they are what remains of a pass that is larger than the bound on the file. */
    if (coverage != COVERS_NONE)
        release_timelines(history, end, end + pass->timeline_bytes);
    history->owes_watermark = history->has_written;
    history->has_written = false;
}
