#include "formats/stream.h"

#include <math.h>

#include "base/must.h"
#include "formats/digits.h"
#include "formats/text.h"

void stream_open(struct stream *stream, FILE *file)
{
    stream->file = file;
    stream->used = 0;
    stream->failed = false;
}

static void file_write(struct stream *stream, const char *bytes, size_t length)
{
    stream->failed |= fwrite(bytes, 1, length, stream->file) != length;
}

void stream_flush(struct stream *stream)
{
    file_write(stream, stream->buffer, stream->used);
    stream->used = 0;
}

void stream_spill(struct stream *stream, const char *bytes, size_t length)
{
    stream_flush(stream);
    file_write(stream, bytes, length);
}

struct phrase phrase_of(const char *text, size_t length)
{
    char *copy = NEW_ARRAY(char, MAX(length, PHRASE_SHORT_BYTES));
    return (struct phrase){memcpy(copy, text, length), length};
}

void phrases_free(phrases *list)
{
    ARRAY_EACH (phrase, *list)
        free(phrase->text);
    free(list->items);
}

void stream_integer(struct stream *stream, int64_t value)
{
    stream_commit(stream, digits_integer(stream_room(stream, DIGITS_ROOM), value));
}

void stream_fixed(struct stream *stream, double value, int decimals)
{
    if (LIKELY(fabs(value) < 0x1p63))
        stream_commit(stream, digits_fixed(stream_room(stream, DIGITS_ROOM), value, decimals));
    else
        stream_real(stream, value);
}

void stream_real(struct stream *stream, double value)
{
    if (!isfinite(value)) {
        stream_text(stream, "null");
    } else if (fabs(value) < 0x1p63 && value == (double)(int64_t)value) {
        stream_integer(stream, (int64_t)value);
    } else {
        char *out = stream_room(stream, DIGITS_ROOM);
        stream_commit(stream, out + snprintf(out, DIGITS_ROOM, "%.15g", value));
    }
}

static void escape_write(struct stream *stream, const char *prefix, unsigned char byte)
{
    static const char hex[] = "0123456789abcdef";
    stream_text(stream, prefix);
    stream_bytes(stream, (char[]){hex[byte >> 4], hex[byte & 15]}, 2);
}

static bool is_plain(unsigned char byte)
{
    return byte >= ' ' && byte < 0x7f && byte != '"' && byte != '\\';
}

void stream_json_string(struct stream *stream, const char *bytes, size_t length)
{
    stream_char(stream, '"');
    size_t at = 0;
    while (at < length && is_plain(bytes[at]))
        at++;
    stream_bytes(stream, bytes, at);
    while (at < length) {
        const struct character character = text_character(bytes + at, length - at);
        if (!character.valid)
            escape_write(stream, "\\\\x", bytes[at]);
        else if (character.bytes == 1 && !is_plain(bytes[at]))
            escape_write(stream, "\\u00", bytes[at]);
        else
            stream_bytes(stream, bytes + at, character.bytes);
        at += character.bytes;
    }
    stream_char(stream, '"');
}

static bool starts_formula(const char *bytes, size_t length)
{
    size_t at = 0;
    while (at < length && bytes[at] == ' ')
        at++;
    return at < length && bytes[at] && strchr("=+-@\t\r\n", bytes[at]);
}

void stream_csv_cell(struct stream *stream, const char *bytes, size_t length)
{
    /* Some spreadsheets also split at semicolons. */
    size_t plain = 0;
    while (plain < length && is_plain(bytes[plain]) && bytes[plain] != ',' && bytes[plain] != ';')
        plain++;
    const bool formula = starts_formula(bytes, length);
    if (plain == length && !formula) {
        stream_bytes(stream, bytes, length);
        return;
    }
    stream_text(stream, formula ? "\"'" : "\"");
    for (size_t at = 0; at < length;) {
        const struct character character = text_character(bytes + at, length - at);
        const bool space = bytes[at] == '\t' || bytes[at] == '\r' || bytes[at] == '\n';
        if (!character.valid || (character.bytes == 1 && character.width < 0 && !space))
            escape_write(stream, "\\x", bytes[at]);
        else if (bytes[at] == '"')
            stream_text(stream, "\"\"");
        else
            stream_bytes(stream, bytes + at, character.bytes);
        at += character.bytes;
    }
    stream_char(stream, '"');
}
