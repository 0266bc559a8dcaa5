#include "trace/writer.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "trace/frame.h"

static void emit(struct trace_writer *writer, const void *bytes, size_t size)
{
    if (!writer->status)
        writer->status = writer->output(writer->context, bytes, size);
    if (!writer->status)
        writer->bytes += size;
}

void trace_write(struct trace_writer *writer, const struct record *record)
{
    const size_t start = MAX(writer->chunk.count, sizeof(struct chunk_header));
    const size_t most = start + record_bound(record);
    if (!writer->status && most > CHUNK_BYTES_MAX)
        writer->status = -EMSGSIZE;
    if (!writer->status && !ARRAY_RESERVE(writer->chunk, most))
        writer->status = -ENOMEM;
    if (writer->status)
        return;
    uint8_t *chunk = writer->chunk.items;
    writer->chunk.count = (size_t)(record_encode(record, chunk + start) - chunk);
    if (writer->chunk.count >= CHUNK_BYTES_USUAL)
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
    struct chunk_header header = {.mark = CHUNK_MARK,
                                  .bytes = (uint32_t)(writer->chunk.count - sizeof(header)),
                                  .sequence = writer->sequence++};
    header.header_check = chunk_header_check(&header);
    header.records_check = chunk_records_check(&header, writer->chunk.items + sizeof(header));
    memcpy(writer->chunk.items, &header, sizeof(header));
    emit(writer, writer->chunk.items, writer->chunk.count);
    writer->chunk.count = 0;
    return writer->status;
}

void trace_writer_free(struct trace_writer *writer)
{
    free(writer->chunk.items);
    memset(&writer->chunk, 0, sizeof(writer->chunk));
}

int trace_output_stream(void *stream, const uint8_t *bytes, size_t size)
{
    return fwrite(bytes, 1, size, stream) == size && fflush(stream) == 0 ? 0 : -errno;
}
