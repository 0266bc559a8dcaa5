#include "session/journal.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "runtime/pool_list.h"
#include "session/collector.h"
#include "session/leftovers.h"
#include "trace/catalog.h"

void journal_open(struct collector *collector, int shm_id, const char *path)
{
    struct journal *journal = collector->pool.journal;
    collector->journal = (struct journal_keeping){.mode = JOURNAL_KEPT, .shm_id = shm_id};
    journal->origin_realtime_ns = collector->timebase.origin.realtime_ns;
    journal->pid_namespace = collector->pid_namespace;
    journal->pid = (uint32_t)getpid();
    snprintf(journal->path, sizeof(journal->path), "%s", path);
    journal->layout = JOURNAL_LAYOUT;
    char id[16];
    snprintf(id, sizeof(id), "%d", shm_id);
    collector_write(collector, &(struct record){RECORD_INFO, .key = INFO_RINGS, .value = id});
}

static enum cell_kind kind_of(const struct pool *pool, uint32_t cell)
{
    enum cell_kind kind = CELL_LARGE;
    while (cell < pool->first[kind])
        kind--;
    return kind;
}

void journal_blank(const struct pool *pool, uint32_t cell)
{
    if (cell_is(pool, cell, CELL_PROCESS))
        memset(cell_process(pool, cell), 0, sizeof(struct pool_process));
    else if (cell_is(pool, cell, CELL_THREAD))
        memset(cell_thread(pool, cell), 0, sizeof(struct pool_thread));
    else
        cell_chunk(pool, cell)->thread = 0;
}

static void give_back(const struct pool *pool, uint32_t cell)
{
    const enum cell_kind kind = kind_of(pool, cell);
    if (kind >= CELL_SMALL)
        memset(chunk_words(pool, cell), 0, chunk_size(pool, cell) * sizeof(uint64_t));
    pool_push(pool, &pool->header->free[kind], cell);
}

void journal_retire(struct collector *collector, uint32_t cell)
{
    const struct pool *pool = &collector->pool;
    struct journal_keeping *keeping = &collector->journal;
    if (keeping->mode == JOURNAL_NONE) {
        journal_blank(pool, cell);
        give_back(pool, cell);
    } else if (keeping->mode == JOURNAL_KEPT) {
        collector_need(collector, ARRAY_PUSH(keeping->retired, cell));
        keeping->retired_words += cell >= pool->first[CELL_SMALL] ? chunk_size(pool, cell) : 0;
    }
}

bool journal_is_due(const struct collector *collector)
{
    return collector->journal.retired_words * 16 >
           (size_t)cell_count(&collector->pool, CELL_LARGE) * LARGE_CHUNK_WORDS;
}

static void save_stream(struct checkpoint *checkpoint, const struct stream *stream)
{
    checkpoint->streams[checkpoint->stream_count++ % POOL_THREADS] =
        (struct saved_stream){.serial = stream->serial,
                              .last_ticks = stream->last_ticks,
                              .watched_ticks = stream->os.is_watched ? stream->os.ticks : -1,
                              .lost_events = stream->lost_events,
                              .lost_handoffs = stream->lost_handoffs,
                              .cell = stream->cell,
                              .process_cell = stream->process->cell,
                              .first_chunk = stream->first_chunk,
                              .at = stream->at};
    for (const struct hole *hole = stream->holes; hole < stream->holes + stream->hole_count; hole++)
        checkpoint->holes[checkpoint->hole_count++ % JOURNAL_HOLES] =
            (struct saved_hole){stream->cell, hole->cell, hole->at, hole->end};
}

static void save(struct checkpoint *checkpoint, const struct collector *collector)
{
    checkpoint->bytes = collector->writer.bytes;
    checkpoint->sequence = collector->writer.sequence;
    checkpoint->now_ticks = collector->now_ticks;
    checkpoint->watermark = collector->written_watermark;
    checkpoint->latest_ticks = collector->latest_ticks;
    checkpoint->unowned_events = collector->unowned_events;
    checkpoint->unowned_handoffs = collector->unowned_handoffs;
    checkpoint->process_serial = collector->totals.processes;
    checkpoint->stream_serial = collector->totals.threads;
    checkpoint->process_count = checkpoint->stream_count = checkpoint->hole_count = 0;
    ARRAY_EACH (each, collector->processes)
        checkpoint->processes[checkpoint->process_count++ % POOL_PROCESSES] =
            (struct saved_process){(*each)->serial, (*each)->cell, (*each)->toggles_done,
                                   (*each)->toggles_told};
    ARRAY_EACH (stream, collector->streams)
        save_stream(checkpoint, *stream);
    uint32_t head = 0;
    ARRAY_EACH (cell, collector->journal.retired) {
        atomic_store_explicit(&collector->pool.links[*cell], head, memory_order_relaxed);
        head = *cell;
    }
    checkpoint->retired = head;
}

void journal_commit(struct collector *collector)
{
    const struct pool *pool = &collector->pool;
    struct journal_keeping *keeping = &collector->journal;
    if (keeping->mode != JOURNAL_KEPT || trace_flush(&collector->writer) < 0)
        return;
    struct journal *journal = pool->journal;
    const uint32_t index = journal->current == 1;
    save(&journal->checkpoints[index], collector);
    /* Death may come between any two instructions, so these four steps must keep their order. */
    journal->current = 1 + index;
    atomic_thread_fence(memory_order_seq_cst);
    ARRAY_EACH (cell, keeping->retired)
        journal_blank(pool, *cell);
    journal->checkpoints[index].retired = 0;
    atomic_thread_fence(memory_order_seq_cst);
    ARRAY_EACH (cell, keeping->retired)
        give_back(pool, *cell);
    keeping->retired.count = keeping->retired_words = 0;
}

void journal_close(struct collector *collector)
{
    if (collector->journal.mode == JOURNAL_KEPT)
        leftover_remove(&collector->pool, collector->journal.shm_id);
    free(collector->journal.retired.items);
    collector->journal = (struct journal_keeping){0};
}
