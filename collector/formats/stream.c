#include "formats/stream.h"

#include <math.h>

#include "formats/text.h"

enum { NUMBER_BYTES_MAX = 32 };

static const uint64_t powers_of_ten[] = {1,
                                         10,
                                         100,
                                         1000,
                                         10000,
                                         100000,
                                         1000000,
                                         10000000,
                                         100000000,
                                         1000000000,
                                         10000000000,
                                         100000000000,
                                         1000000000000,
                                         10000000000000,
                                         100000000000000,
                                         1000000000000000,
                                         10000000000000000,
                                         100000000000000000,
                                         1000000000000000000,
                                         10000000000000000000U};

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

/* Room for one number, after its sign. */
static char *number_start(struct stream *stream, bool negative)
{
    if (UNLIKELY(STREAM_BYTES - stream->used <= NUMBER_BYTES_MAX))
        stream_flush(stream);
    stream->buffer[stream->used] = '-';
    return stream->buffer + stream->used + negative;
}

/* Writes exactly `count` digits, and returns their end. */
static inline char *digits_write(char *out, uint64_t value, int count)
{
    static const char pairs[] = "00010203040506070809101112131415161718192021222324"
                                "25262728293031323334353637383940414243444546474849"
                                "50515253545556575859606162636465666768697071727374"
                                "75767778798081828384858687888990919293949596979899";
    char *at = out + count;
    for (; at - out >= 2; value /= 100) {
        at -= 2;
        memcpy(at, pairs + 2 * (value % 100), 2);
    }
    if (at != out)
        *out = (char)('0' + value);
    return out + count;
}

static inline char *whole_write(char *out, uint64_t value)
{
    const int estimate = (64 - __builtin_clzll(value | 1)) * 1233 >> 12; /* times log10(2) */
    return digits_write(out, value, estimate + ((value | 1) >= powers_of_ten[estimate]));
}

void stream_integer(struct stream *stream, int64_t value)
{
    char *out = number_start(stream, value < 0);
    stream->used =
        whole_write(out, value < 0 ? -(uint64_t)value : (uint64_t)value) - stream->buffer;
}

void stream_fixed(struct stream *stream, double value, int decimals)
{
    if (UNLIKELY(!(fabs(value) < 0x1p63))) {
        stream_real(stream, value);
        return;
    }
    const int64_t scale = (int64_t)powers_of_ten[decimals];
    int64_t whole = (int64_t)fabs(value);
    int64_t fraction = (int64_t)rint((fabs(value) - (double)whole) * (double)scale);
    if (fraction == scale) {
        whole++;
        fraction = 0;
    }
    char *out = whole_write(number_start(stream, value < 0 && (whole || fraction)), whole);
    if (fraction) {
        *out++ = '.';
        out = digits_write(out, fraction, decimals);
        while (out[-1] == '0')
            out--;
    }
    stream->used = out - stream->buffer;
}

void stream_real(struct stream *stream, double value)
{
    if (!isfinite(value)) {
        stream_text(stream, "null");
    } else if (fabs(value) < 0x1p63 && value == (double)(int64_t)value) {
        stream_integer(stream, (int64_t)value);
    } else {
        char *out = number_start(stream, false);
        stream->used += snprintf(out, NUMBER_BYTES_MAX, "%.15g", value);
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
