/* Packs records into checksummed chunks. */
#pragma once

#include "base/array.h"
#include "trace/record.h"

/* Takes the file's header, and then one whole chunk a call. Returns 0 or -errno. */
typedef int (*trace_output)(void *context, const uint8_t *bytes, size_t size);

struct definitions {
    ARRAY(uint8_t) records;
};

/* Set `output` and `context`, and leave the rest zero. */
struct trace_writer {
    trace_output output;
    void *context;
    int status; /* the first failure; nothing is written after it */
    uint64_t bytes;
    uint32_t sequence;
    ARRAY(uint8_t) chunk;
    /* Definitions to repeat: the last chunk's in the next, and those that stay true now and then.
     */
    struct definitions recent, lasting, processes;
    uint64_t lasting_at; /* `bytes` when they were last written */
};

void trace_write(struct trace_writer *writer, const struct record *record);
/* Of the definitions that stay true. */
static inline size_t trace_lasting_bytes(const struct trace_writer *writer)
{
    return writer->lasting.records.count + writer->processes.records.count;
}

/* Ends the chunk. Returns writer->status. */
int trace_flush(struct trace_writer *writer);
void trace_writer_free(struct trace_writer *writer);

/* A trace_output whose context is a FILE. It flushes each chunk. */
int trace_output_stream(void *stream, const uint8_t *bytes, size_t size);
