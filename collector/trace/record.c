#include "trace/record.h"

#include <string.h>

#include "trace/varint.h"

size_t record_bound(const struct record *record)
{
    size_t bytes = 2 + (RECORD_NUMBERS_MAX + 1) * VARINT_BYTES_MAX + record->blob_bytes;
    for (size_t i = 0; i < RECORD_TEXTS_MAX; i++)
        bytes += 1 + (record->texts[i] ? strnlen(record->texts[i], RECORD_TEXT_BYTES_MAX) : 0);
    return bytes;
}

uint8_t *record_encode(const struct record *record, uint8_t *out)
{
    unsigned numbers = RECORD_NUMBERS_MAX, texts = RECORD_TEXTS_MAX;
    while (numbers && !record->numbers[numbers - 1])
        numbers--;
    while (texts && !record->texts[texts - 1])
        texts--;
    *out++ = (uint8_t)record->type;
    *out++ = (uint8_t)(numbers | texts << 4 | (record->blob_bytes ? 0x80 : 0));
    for (unsigned i = 0; i < numbers; i++)
        out = varint_put(out, zigzag(record->numbers[i]));
    for (unsigned i = 0; i < texts; i++) {
        if (record->texts[i])
            out = mempcpy(out, record->texts[i], strnlen(record->texts[i], RECORD_TEXT_BYTES_MAX));
        *out++ = 0;
    }
    if (record->blob_bytes)
        out = mempcpy(varint_put(out, record->blob_bytes), record->blob, record->blob_bytes);
    return out;
}

const uint8_t *record_decode(const uint8_t *in, const uint8_t *end, struct record *record)
{
    if (end - in < 2)
        return NULL;
    *record = (struct record){.type = in[0], .texts = {"", "", "", ""}};
    const unsigned shape = in[1];
    in += 2;
    uint64_t value;
    for (unsigned i = 0; i < (shape & 15); i++) {
        in = varint_get(in, end, &value);
        if (i < RECORD_NUMBERS_MAX)
            record->numbers[i] = unzigzag(value);
    }
    for (unsigned i = 0; in && i < (shape >> 4 & 7); i++) {
        if (i < RECORD_TEXTS_MAX)
            record->texts[i] = (const char *)in;
        in = memchr(in, 0, (size_t)(end - in));
        in = in ? in + 1 : NULL;
    }
    if (!(shape & 0x80))
        return in;
    in = varint_get(in, end, &value);
    if (!in || value > (size_t)(end - in))
        return NULL;
    record->blob = in;
    record->blob_bytes = value;
    return in + value;
}
