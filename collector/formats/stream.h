/* A buffered writer for output of millions of lines, where printf would be most of the time.
 *
 *     struct stream stream;
 *     stream_open(&stream, stdout);
 *     stream_text(&stream, "{\"id\": ");
 *     stream_integer(&stream, id);
 *     stream_flush(&stream);
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "runtime/macros.h"

enum { STREAM_BYTES = 1 << 16 };

struct stream {
    FILE *file;
    size_t used;
    bool failed; /* a write has failed, as ferror(file) also says: a long loop should stop */
    char buffer[STREAM_BYTES];
};

void stream_open(struct stream *stream, FILE *file);
/* Hands what is buffered to the file. Call it last; there is nothing to free. */
void stream_flush(struct stream *stream);

void stream_spill(struct stream *stream, const char *bytes, size_t length);

static inline void stream_bytes(struct stream *stream, const char *bytes, size_t length)
{
    if (UNLIKELY(length > STREAM_BYTES - stream->used)) {
        stream_spill(stream, bytes, length);
        return;
    }
    memcpy(stream->buffer + stream->used, bytes, length);
    stream->used += length;
}

/* As it is: for our own text, not the user's. */
static inline void stream_text(struct stream *stream, const char *text)
{
    stream_bytes(stream, text, strlen(text));
}

static inline void stream_char(struct stream *stream, char character)
{
    stream_bytes(stream, &character, 1);
}

void stream_integer(struct stream *stream, int64_t value);
/* Fast. Rounded to `decimals` places (0 to 9), less the zeros at the end. "null" unless finite. */
void stream_fixed(struct stream *stream, double value, int decimals);
/* 15 significant digits; slow unless it is whole. "null" unless finite. */
void stream_real(struct stream *stream, double value);

/* A JSON string with its quotes, from any bytes (formats/text.h). */
void stream_json_string(struct stream *stream, const char *bytes, size_t length);
/* A CSV cell without its comma, from any bytes. Text that a spreadsheet would run as a formula gets
 * an apostrophe in front. */
void stream_csv_cell(struct stream *stream, const char *bytes, size_t length);
