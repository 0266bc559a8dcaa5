#include "trace/writer.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "trace/frame.h"

enum {
    DEFINITION_BYTES_MAX = 4 << 20,
    REPEAT_SPACING_FIRST = 16, /* times their own size */
    REPEAT_SPACING_MAX = 128,
    CHUNK_BYTES_FIRST = 1 << 10,
};

static void emit(struct trace_writer *writer, const void *bytes, size_t size)
{
    if (!writer->status)
        writer->status = writer->output(writer->context, bytes, size);
    if (!writer->status)
        writer->bytes += size;
}

/* Returns where the record starts in the chunk. */
static size_t append(struct trace_writer *writer, const struct record *record)
{
    const size_t start = MAX(writer->chunk.count, sizeof(struct chunk_header));
    const size_t most = start + record_bound(record);
    if (!writer->status && most > CHUNK_BYTES_MAX)
        writer->status = -EMSGSIZE;
    if (!writer->status && !ARRAY_RESERVE(writer->chunk, most))
        writer->status = -ENOMEM;
    uint8_t *chunk = writer->chunk.items;
    if (!writer->status)
        writer->chunk.count = (size_t)(record_encode(record, chunk + start) - chunk);
    return start;
}

/* Copies are only a safeguard, so they are left out when they cannot be kept. */
static void remember(struct definitions *definitions, const uint8_t *record, size_t bytes)
{
    const size_t count = definitions->records.count;
    if (count + bytes > DEFINITION_BYTES_MAX || !ARRAY_RESERVE(definitions->records, count + bytes))
        return;
    memcpy(definitions->records.items + count, record, bytes);
    definitions->records.count += bytes;
}

static void forget_process(struct definitions *processes, int64_t serial)
{
    uint8_t *const all = processes->records.items;
    const size_t count = processes->records.count;
    processes->records.count = 0;
    for (size_t at = 0, bytes; at < count; at += bytes) {
        struct record record;
        bytes = (size_t)(record_decode(all + at, all + count, &record) - (all + at));
        if (record.process.process != serial) {
            memmove(all + processes->records.count, all + at, bytes);
            processes->records.count += bytes;
        }
    }
}

static void repeat(struct trace_writer *writer, const struct definitions *definitions)
{
    if (definitions->records.count)
        append(writer, &(struct record){RECORD_REPEAT, .blob = definitions->records.items,
                                        .blob_bytes = definitions->records.count});
}

/* One damaged chunk must not take with it the meaning of all that follow. */
static void start_chunk(struct trace_writer *writer)
{
    const uint64_t size = trace_lasting_bytes(writer);
    const uint64_t spacing =
        MIN(MAX(size * REPEAT_SPACING_FIRST, writer->lasting_at * 2), size * REPEAT_SPACING_MAX);
    if (writer->bytes - writer->lasting_at >= spacing) {
        repeat(writer, &writer->lasting);
        repeat(writer, &writer->processes);
        writer->lasting_at = writer->bytes;
    }
    repeat(writer, &writer->recent);
    writer->recent.records.count = 0;
}

void trace_write(struct trace_writer *writer, const struct record *record)
{
    /* What the trace says about itself outlives a cut in its first events. */
    if (record->type == RECORD_EVENTS && !writer->sequence && writer->chunk.count)
        trace_flush(writer);
    if (!writer->chunk.count)
        start_chunk(writer);
    const size_t start = append(writer, record);
    if (writer->status)
        return;
    if (record_is_definition(record->type)) {
        const uint8_t *bytes = writer->chunk.items + start;
        remember(&writer->recent, bytes, writer->chunk.count - start);
        if (record->type != RECORD_STATE && record->type != RECORD_THREAD)
            remember(record->type == RECORD_PROCESS ? &writer->processes : &writer->lasting, bytes,
                     writer->chunk.count - start);
    } else if (record->type == RECORD_PROCESS_END) {
        forget_process(&writer->processes, record->process.process);
    }
    /* The first chunks are small, so that damage to a small trace takes only a part of it. */
    if (writer->chunk.count >= MIN(MAX(writer->bytes / 16, CHUNK_BYTES_FIRST), CHUNK_BYTES_USUAL))
        trace_flush(writer);
}

int trace_flush(struct trace_writer *writer)
{
    if (!writer->bytes) {
        const struct trace_header header = {TRACE_MAGIC, TRACE_VERSION, ~(uint32_t)TRACE_VERSION};
        emit(writer, &header, sizeof(header));
    }
    if (!writer->chunk.count)
        return writer->status;
    chunk_seal(writer->chunk.items, writer->chunk.count, writer->sequence++);
    emit(writer, writer->chunk.items, writer->chunk.count);
    writer->chunk.count = 0;
    return writer->status;
}

void trace_writer_free(struct trace_writer *writer)
{
    free(writer->chunk.items);
    free(writer->recent.records.items);
    free(writer->lasting.records.items);
    free(writer->processes.records.items);
    memset(&writer->chunk, 0, sizeof(writer->chunk));
    writer->recent = writer->lasting = writer->processes = (struct definitions){0};
}

int trace_output_stream(void *stream, const uint8_t *bytes, size_t size)
{
    return fwrite(bytes, 1, size, stream) == size && fflush(stream) == 0 ? 0 : -errno;
}
