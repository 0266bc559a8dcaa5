#include "formats/json.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

#include "base/must.h"
#include "formats/text.h"

json_t *json_bytes(const char *bytes, size_t length)
{
    json_t *string = json_stringn(bytes, length);
    if (string)
        return string;
    char *text = MUST(malloc(4 * length + 1)), *out = text;
    for (size_t at = 0; at < length;) {
        const struct character character = text_character(bytes + at, length - at);
        out = character.valid ? mempcpy(out, bytes + at, character.bytes)
                              : out + sprintf(out, "\\x%02x", (unsigned char)bytes[at]);
        at += character.bytes;
    }
    string = MUST(json_stringn(text, (size_t)(out - text)));
    free(text);
    return string;
}

json_t *json_text(const char *text)
{
    return text ? json_bytes(text, strlen(text)) : json_null();
}

json_t *json_number(double value)
{
    if (!isfinite(value))
        return json_null();
    const bool whole = fabs(value) < 0x1p63 && value == (double)(json_int_t)value;
    return MUST(whole ? json_integer((json_int_t)value) : json_real(value));
}

json_t *json_count(uint64_t count)
{
    return MUST(count <= INT64_MAX ? json_integer((json_int_t)count) : json_real((double)count));
}

json_t *json_put(json_t *object, const char *key, json_t *value)
{
    if (json_object_set(object, key, MUST(value)) != 0) {
        json_t *valid = json_text(key);
        MUST(json_object_set(object, json_string_value(valid), value) == 0);
        json_decref(valid);
    }
    json_decref(value);
    return value;
}

json_t *json_push(json_t *array, json_t *value)
{
    MUST(json_array_append_new(array, value) == 0);
    return value;
}

void json_write(json_t *value, FILE *file, size_t flags)
{
    json_dumpf(value, file, flags | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    json_decref(value);
}

void json_print(json_t *document, FILE *file)
{
    json_write(document, file, 0);
    fputc('\n', file);
}
