/* A ring, from the collector's side. It reads to the first unwritten word, so the records of a
 * thread that is idle or dead arrive unaided.
 *
 * An unwritten word before written ones is a probe that a signal interrupted. It is usually
 * finished at once, but after a siglongjmp it never is. So the collector waits a little, steps over
 * the hole, and keeps looking at it. Either way the thread's order is broken, which a gap says. */
#include <string.h>

#include "session/collector.h"

enum { HOLE_WAIT_NS = 5000000, HOLE_SCAN_RECORDS = 4 };

static uint64_t word_at(const uint64_t *words, uint32_t at)
{
    /* [commit] The stub stores this word after the rest of its record. */
    return __atomic_load_n(&words[at], __ATOMIC_ACQUIRE);
}

static bool is_marker(uint64_t word)
{
    return (uint16_t)word == WORD_MARKER && word >> 16 <= PAYLOAD_WORDS_MAX;
}

static void write_block(struct collector *collector, struct stream *stream)
{
    struct block_input *block = &collector->block;
    if (!block->count)
        return;
    definitions_write_toggles(collector, stream->process);
    struct record record = {.events = {stream->serial, stream->process->serial}};
    block_encode(collector->codec, block, collector->payloads, &record);
    collector_write(collector, &record);
    stream->last_ticks = block->ticks[block->count - 1];
    collector->latest_ticks = MAX(collector->latest_ticks, stream->last_ticks);
    collector->totals.events += block->count;
    block->count = 0;
}

static void write_gap(struct collector *collector, struct stream *stream, uint64_t events,
                      uint64_t handoffs, int64_t to_ticks)
{
    write_block(collector, stream);
    collector_write_gap(collector, stream, events, handoffs, stream->last_ticks, to_ticks);
}

/* Takes the thread's totals, which only grow. */
static void write_losses(struct collector *collector, struct stream *stream, uint64_t events,
                         uint64_t handoffs, int64_t to_ticks)
{
    if (events <= stream->lost_events && handoffs <= stream->lost_handoffs)
        return;
    events = MAX(events, stream->lost_events);
    handoffs = MAX(handoffs, stream->lost_handoffs);
    write_gap(collector, stream, events - stream->lost_events, handoffs - stream->lost_handoffs,
              to_ticks);
    stream->lost_events = events;
    stream->lost_handoffs = handoffs;
}

/* The collector's inner loop. It stops at a word that starts no known record. */
static uint32_t copy_records(struct collector *collector, const uint64_t *words, uint32_t at,
                             uint32_t end)
{
    struct block_input *block = &collector->block;
    const uint32_t counters = block->counter_count;
    const int64_t now_ticks = collector->now_ticks;
    size_t count = block->count;
    for (; at < end && count < BLOCK_EVENTS_MAX; count++) {
        const uint64_t word = word_at(words, at);
        const uint32_t size = collector->sizes[(uint16_t)word];
        const int64_t ticks = clock_widen(word, now_ticks);
        block->probe[count] = (uint16_t)word;
        block->ticks[count] = MAX(ticks, 0);
        if (LIKELY(size == 1)) {
            at++;
            continue;
        }
        if (!size)
            break;
        block->data[count][0] = (int64_t)words[at + 1];
        if (size - counters > 2)
            block->data[count][1] = (int64_t)words[at + 2];
        if (counters)
            memcpy(&block->counters[count * counters], &words[at + size - counters],
                   counters * sizeof(*words));
        at += size;
    }
    block->count = (uint32_t)count;
    return at;
}

/* Returns the first word that is not yet written, or one at or past the end. */
static uint32_t read_records(struct collector *collector, struct stream *stream, uint32_t cell,
                             uint32_t at, uint32_t end)
{
    const uint64_t *words = chunk_words(&collector->pool, cell);
    for (bool in_garbage = false;;) {
        const uint32_t from = at;
        at = copy_records(collector, words, at, end);
        if (collector->block.count == BLOCK_EVENTS_MAX)
            write_block(collector, stream);
        if (at >= end)
            return at;
        const uint64_t word = word_at(words, at);
        if (!word || is_marker(word))
            return at;
        if (word == WORD_VOID && !at)
            return end;
        in_garbage &= at == from;
        if (definitions_learn(collector, (uint16_t)word))
            continue;
        if (!in_garbage)
            write_gap(collector, stream, 1, 1, collector->now_ticks);
        in_garbage = true;
        at++;
    }
}

static void chunk_release(struct collector *collector, struct stream *stream, uint32_t cell)
{
    const struct pool *pool = &collector->pool;
    if (--collector->cells[cell].uses)
        return;
    cell_thread(pool, stream->cell)->smalls_returned += cell_is(pool, cell, CELL_SMALL);
    journal_retire(collector, cell);
}

static void hole_forget(struct collector *collector, struct stream *stream, uint32_t index)
{
    chunk_release(collector, stream, stream->holes[index].cell);
    memmove(&stream->holes[index], &stream->holes[index + 1],
            (--stream->hole_count - index) * sizeof(struct hole));
}

static void read_holes(struct collector *collector, struct stream *stream)
{
    for (uint32_t i = stream->hole_count; i--;) {
        struct hole *hole = &stream->holes[i];
        const uint64_t *words = chunk_words(&collector->pool, hole->cell);
        const uint64_t word = word_at(words, hole->at);
        if (word && !is_marker(word)) {
            write_gap(collector, stream, 0, 0, collector->now_ticks);
            hole->at = read_records(collector, stream, hole->cell, hole->at, hole->end);
            write_gap(collector, stream, 0, 0, collector->now_ticks);
        }
        if (hole->at >= hole->end || stream->has_ended)
            hole_forget(collector, stream, i);
    }
}

static uint32_t first_written(const uint64_t *words, uint32_t at, uint32_t end)
{
    while (at < end && !word_at(words, at))
        at++;
    return at;
}

static bool has_written_successor(const struct collector *collector, uint32_t cell)
{
    const uint32_t reach = HOLE_SCAN_RECORDS * (1 + PAYLOAD_WORDS_MAX + COUNTERS_MAX);
    while ((cell = collector->cells[cell].next)) {
        const uint64_t *words = chunk_words(&collector->pool, cell);
        /* In this order, or a chunk that is voided between the two would pass for written. */
        if (first_written(words, 0, reach) < reach && word_at(words, 0) != WORD_VOID)
            return true;
    }
    return false;
}

/* Where the hole at the stream's place ends; 0 if nothing follows it, so that it is no hole. */
static uint32_t hole_end(const struct collector *collector, const struct stream *stream,
                         bool is_thorough)
{
    const uint32_t cell = stream->first_chunk, room = chunk_room(&collector->pool, cell);
    const uint32_t counters = collector->block.counter_count;
    const uint64_t *words = chunk_words(&collector->pool, cell);
    const bool goes_on = has_written_successor(collector, cell);
    const uint32_t reach = HOLE_SCAN_RECORDS * (1 + PAYLOAD_WORDS_MAX + counters);
    const uint32_t limit = goes_on || is_thorough ? room : MIN(room, stream->at + reach);
    const uint64_t word = word_at(words, stream->at);
    uint32_t end = stream->at + 1 + (is_marker(word) ? (uint32_t)(word >> 16) + counters : 0);
    const uint32_t next = first_written(words, end, limit);
    if (next >= limit && !goes_on)
        return 0;
    /* A record that was being written during the search starts before what the search found. */
    return is_marker(word) ? end : first_written(words, end, next);
}

/* True if the stream may go on from its place, which has either been written or stepped over. */
static bool pass_hole(struct collector *collector, struct stream *stream, bool is_last)
{
    const uint32_t cell = stream->first_chunk, room = chunk_room(&collector->pool, cell);
    const uint64_t *words = chunk_words(&collector->pool, cell);
    const uint64_t word = word_at(words, stream->at);
    const bool must = is_last || stream->has_ended;
    const uint32_t end = hole_end(collector, stream, must);
    if ((word && !is_marker(word)) || word_at(words, stream->at) != word)
        return true;
    if (!end)
        return false;
    if (!stream->blocked_ticks)
        stream->blocked_ticks = collector->now_ticks;
    const uint64_t next = end < room ? word_at(words, end) : 0;
    const int64_t next_ticks = collector->sizes[(uint16_t)next]
                                   ? clock_widen(next, collector->now_ticks)
                                   : collector->previous_ticks;
    const int64_t since = collector->sizes[(uint16_t)next] ? MIN(next_ticks, stream->blocked_ticks)
                                                           : stream->blocked_ticks;
    if (!must && (double)llabs(collector->now_ticks - since) <
                     HOLE_WAIT_NS * collector->timebase.ticks_per_ns) {
        collector->watermark = MIN(collector->watermark, next_ticks - 1);
        return false;
    }
    write_gap(collector, stream, 0, 0, collector->now_ticks);
    if (stream->hole_count == HOLES_MAX)
        hole_forget(collector, stream, 0);
    stream->holes[stream->hole_count++] = (struct hole){cell, stream->at, MIN(end, room)};
    collector->cells[cell].uses++;
    stream->at = end;
    return true;
}

static void next_chunk(struct collector *collector, struct stream *stream)
{
    const uint32_t cell = stream->first_chunk;
    stream->first_chunk = collector->cells[cell].next;
    stream->at = 0;
    chunk_release(collector, stream, cell);
    if (journal_is_due(collector)) {
        write_block(collector, stream);
        journal_commit(collector);
    }
}

/* True if it reached the last thing that the thread has written. */
static bool read_chunks(struct collector *collector, struct stream *stream, bool is_last)
{
    const struct pool *pool = &collector->pool;
    for (uint32_t cell; (cell = stream->first_chunk);) {
        const uint32_t from = stream->at, room = chunk_room(pool, cell);
        const struct pool_chunk *chunk = cell_chunk(pool, cell);
        if (!from)
            write_losses(collector, stream, chunk->lost_events, chunk->lost_handoffs, chunk->ticks);
        stream->at = from < room ? read_records(collector, stream, cell, from, room) : from;
        if (stream->at != from)
            stream->blocked_ticks = 0;
        if (stream->at < room && pass_hole(collector, stream, is_last))
            continue;
        if (stream->at < room && !stream->has_ended)
            return !stream->blocked_ticks;
        next_chunk(collector, stream);
    }
    return true;
}

void drain_stream(struct collector *collector, struct stream *stream, bool is_last)
{
    if (!stream->has_ended)
        read_holes(collector, stream);
    const bool is_current = read_chunks(collector, stream, is_last);
    if (stream->has_ended)
        read_holes(collector, stream);
    if (is_current)
        write_losses(collector, stream, stream->due_events, stream->due_handoffs,
                     collector->counted_ticks);
    write_block(collector, stream);
}
