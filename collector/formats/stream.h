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

#include "base/array.h"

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

/* For the hottest loops: a place to write up to `bytes`, which is at most STREAM_BYTES. Commit the
 * end of what was written before any other call. */
static inline char *stream_room(struct stream *stream, size_t bytes)
{
    if (UNLIKELY(bytes > STREAM_BYTES - stream->used))
        stream_flush(stream);
    return stream->buffer + stream->used;
}

static inline void stream_commit(struct stream *stream, const char *end)
{
    stream->used = (size_t)(end - stream->buffer);
}

/* Text that is escaped once and written millions of times. It ends with a NUL, and is padded so
 * that a short one is copied without regard to its length. Release `text` with free(). */
struct phrase {
    char *text;
    size_t length;
};

enum { PHRASE_SHORT_BYTES = 48 };

typedef ARRAY(struct phrase) phrases;

struct phrase phrase_of(const char *text, size_t length);
void phrases_free(phrases *list);

/* Writes at `at`, in a room of `bytes`, of which it uses PHRASE_SHORT_BYTES at most. */
ALWAYS_INLINE char *stream_phrase(struct stream *stream, char *at, size_t bytes,
                                  struct phrase phrase)
{
    if (LIKELY(phrase.length <= PHRASE_SHORT_BYTES))
        return (char *)memcpy(at, phrase.text, PHRASE_SHORT_BYTES) + phrase.length;
    stream_commit(stream, at);
    stream_bytes(stream, phrase.text, phrase.length);
    return stream_room(stream, bytes);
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
