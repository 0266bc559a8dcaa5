/* The pool's lists are of no use here, since the collector may have died with announcements in its
 * hands. A chunk is in use if it names a thread, and a thread's chunks are in order of time. */
#include "session/replay.h"

#include "session/collector.h"
#include "trace/os.h"

struct found_chunk {
    int64_t ticks;
    uint32_t cell;
};

const struct checkpoint *replay_checkpoint(const struct pool *pool)
{
    const struct journal *journal = pool->journal;
    const uint32_t current = journal->current;
    return current == 1 || current == 2 ? &journal->checkpoints[current - 1] : NULL;
}

static bool is_chunk(const struct pool *pool, uint32_t cell)
{
    return cell_is(pool, cell, CELL_SMALL) || cell_is(pool, cell, CELL_LARGE);
}

static int64_t sound_ticks(int64_t ticks)
{
    return MIN(MAX(ticks, 0), TICKS_MAX - 1);
}

static void restore_process(struct collector *collector, struct saved_process saved)
{
    if (!cell_is(&collector->pool, saved.cell, CELL_PROCESS))
        return;
    struct process *process = malloc(sizeof(*process));
    if (!collector_need(collector, process && ARRAY_PUSH(collector->processes, process))) {
        free(process);
        return;
    }
    *process = (struct process){.serial = saved.serial,
                                .cell = saved.cell,
                                .toggles_done = saved.toggles_done,
                                .toggles_told = saved.toggles_told};
    const struct pool_process *shared = cell_process(&collector->pool, saved.cell);
    for (size_t i = 0; i + 1 < sizeof(process->name); i++)
        process->name[i] = shared->name[i];
    collector->cells[saved.cell].process = process;
}

/* The kernel's records died with the collector, so what it did from here on is unknown. */
static void end_watch(struct collector *collector, const struct stream *stream, int64_t ticks)
{
    uint8_t bytes[OS_EVENT_BYTES_MAX];
    struct record record = {RECORD_OS, .events = {stream->serial, stream->process->serial}};
    const struct os_event event = {MAX(ticks, collector->written_watermark), OS_UNWATCHED, 0};
    os_encode(&event, 1, bytes, &record);
    collector_write(collector, &record);
}

static void restore_stream(struct collector *collector, struct saved_stream saved)
{
    const struct pool *pool = &collector->pool;
    if (!cell_is(pool, saved.cell, CELL_THREAD) ||
        !cell_is(pool, saved.process_cell, CELL_PROCESS) ||
        !collector->cells[saved.process_cell].process)
        return;
    struct stream *stream = malloc(sizeof(*stream));
    if (!collector_need(collector, stream && ARRAY_PUSH(collector->streams, stream))) {
        free(stream);
        return;
    }
    *stream = (struct stream){.serial = saved.serial,
                              .process = collector->cells[saved.process_cell].process,
                              .cell = saved.cell,
                              .last_ticks = sound_ticks(saved.last_ticks),
                              .lost_events = saved.lost_events,
                              .lost_handoffs = saved.lost_handoffs};
    collector->cells[saved.cell].stream = stream;
    if (is_chunk(pool, saved.first_chunk) && !collector->cells[saved.first_chunk].uses) {
        stream->first_chunk = stream->last_chunk = saved.first_chunk;
        stream->at = saved.at;
        collector->cells[saved.first_chunk].uses = 1;
    }
    if (saved.watched_ticks >= 0)
        end_watch(collector, stream, sound_ticks(saved.watched_ticks));
}

static void restore_hole(struct collector *collector, struct saved_hole saved)
{
    const struct pool *pool = &collector->pool;
    struct stream *stream = cell_is(pool, saved.stream_cell, CELL_THREAD)
                                ? collector->cells[saved.stream_cell].stream
                                : NULL;
    if (!stream || stream->hole_count == HOLES_MAX || !is_chunk(pool, saved.cell) ||
        saved.at >= saved.end || saved.end > chunk_room(pool, saved.cell))
        return;
    stream->holes[stream->hole_count++] = (struct hole){saved.cell, saved.at, saved.end};
    collector->cells[saved.cell].uses++;
}

static void restore(struct collector *collector, const struct checkpoint *saved)
{
    const struct pool *pool = &collector->pool;
    const uint32_t end = pool->first[CELL_KIND_COUNT];
    for (uint32_t cell = saved->retired, steps = 0; cell && cell < end && steps < end; steps++) {
        journal_blank(pool, cell);
        cell = pool->links[cell];
    }
    collector->writer.bytes = saved->bytes;
    collector->writer.sequence = saved->sequence;
    collector->now_ticks = sound_ticks(saved->now_ticks);
    collector->previous_ticks = collector->written_watermark = sound_ticks(saved->watermark);
    collector->latest_ticks = sound_ticks(saved->latest_ticks);
    collector->unowned_events = saved->unowned_events;
    collector->unowned_handoffs = saved->unowned_handoffs;
    collector->totals.processes = saved->process_serial;
    collector->totals.threads = saved->stream_serial;
    for (uint32_t i = 0; i < MIN(saved->process_count, POOL_PROCESSES); i++)
        restore_process(collector, saved->processes[i]);
    for (uint32_t i = 0; i < MIN(saved->stream_count, POOL_THREADS); i++)
        restore_stream(collector, saved->streams[i]);
    for (uint32_t i = 0; i < MIN(saved->hole_count, JOURNAL_HOLES); i++)
        restore_hole(collector, saved->holes[i]);
}

static bool holds_records(const struct pool *pool, uint32_t cell)
{
    const uint64_t *words = chunk_words(pool, cell);
    for (uint32_t at = 0; cell_chunk(pool, cell)->thread && at < chunk_size(pool, cell); at++)
        if (words[at])
            return true;
    return false;
}

static int by_time(const void *a, const void *b)
{
    const struct found_chunk *first = a, *second = b;
    return (first->ticks > second->ticks) - (first->ticks < second->ticks);
}

static void admit_the_rest(struct collector *collector)
{
    const struct pool *pool = &collector->pool;
    ARRAY(struct found_chunk) chunks = {0};
    for (uint32_t cell = pool->first[CELL_SMALL]; cell < pool->first[CELL_KIND_COUNT]; cell++)
        if (holds_records(pool, cell))
            collector_need(collector, ARRAY_PUSH(chunks, (struct found_chunk){
                                                             cell_chunk(pool, cell)->ticks, cell}));
    if (chunks.count)
        qsort(chunks.items, chunks.count, sizeof(*chunks.items), by_time);
    ARRAY_EACH (chunk, chunks)
        roster_admit_cell(collector, chunk->cell);
    free(chunks.items);
    for (uint32_t cell = pool->first[CELL_THREAD]; cell < pool->first[CELL_SMALL]; cell++)
        if (cell_thread(pool, cell)->lost.events)
            roster_admit_cell(collector, cell);
}

static void drain_all(struct collector *collector)
{
    ARRAY_EACH (stream, collector->streams) {
        (*stream)->has_ended = true;
        drain_stream(collector, *stream, true);
    }
}

/* Losses that no chunk dates are taken to have gone on to the last event of any thread. */
static void finish(struct collector *collector)
{
    definitions_write_states(collector);
    ARRAY_EACH (process, collector->processes)
        definitions_write_toggles(collector, *process);
    drain_all(collector);
    const int64_t end_ticks = sound_ticks(MAX(collector->latest_ticks, collector->now_ticks)) + 1;
    collector_count_losses(collector, end_ticks);
    drain_all(collector);
    collector_write(collector, &(struct record){RECORD_WATERMARK, .ticks = end_ticks});
    collector_write(collector, &(struct record){RECORD_STOP, .ticks = end_ticks});
}

int replay_run(const struct pool *pool, trace_output output, void *context,
               struct session_totals *added)
{
    const struct checkpoint *checkpoint = replay_checkpoint(pool);
    struct collector *collector = checkpoint ? calloc(1, sizeof(*collector)) : NULL;
    if (!collector)
        return checkpoint ? -ENOMEM : -ENODATA;
    collector->pool = *pool;
    collector->writer = (struct trace_writer){.output = output, .context = context};
    collector->timebase.source = pool->settings.clock;
    collector->journal.mode = JOURNAL_REPLAYED;
    int status = collector_open(collector);
    if (status == 0) {
        collector->pid_namespace = ((const struct journal *)pool->journal)->pid_namespace;
        restore(collector, checkpoint);
        collector_write(collector,
                        &(struct record){RECORD_INFO, .key = "recovered", .value = "yes"});
        admit_the_rest(collector);
        finish(collector);
        status = trace_flush(&collector->writer);
    }
    *added = collector->totals;
    collector_close(collector);
    free(collector);
    return status;
}
