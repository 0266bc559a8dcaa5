#include "formats/escape.h"

#include <string.h>

#include "base/must.h"
#include "formats/text.h"

enum { ESCAPE_BYTES_MAX = 6 };

const struct escapes line_escapes = {.hex = "\\x"};
const struct escapes json_escapes = {"\\\\x", {['"'] = "\\\"", ['\\'] = "\\\\"}};

/* XML allows neither controls nor the last two code points of the basic plane. */
static bool is_safe(const char *text, struct character character)
{
    if (character.bytes == 3)
        return memcmp(text, "\xef\xbf", 2) != 0 || (uint8_t)text[2] < 0xbe;
    return character.bytes > 1 || character.width > 0;
}

char *escape_text(const char *text, size_t length, const struct escapes *escapes)
{
    char *escaped = MUST(malloc(ESCAPE_BYTES_MAX * length + 1)), *out = escaped;
    for (size_t at = 0; at < length;) {
        const uint8_t byte = (uint8_t)text[at];
        const struct character character = text_character(text + at, length - at);
        const bool safe = is_safe(text + at, character);
        if (byte < 0x80 && escapes->ascii[byte])
            out = stpcpy(out, escapes->ascii[byte]);
        else if (safe)
            out = mempcpy(out, text + at, character.bytes);
        else
            out += sprintf(out, "%s%02x", escapes->hex, byte);
        at += safe ? character.bytes : 1;
    }
    *out = '\0';
    return escaped;
}

struct phrase phrase_escaped(const char *text, const struct escapes *escapes)
{
    char *escaped = escape_text(text, strlen(text), escapes);
    const struct phrase phrase = phrase_of(escaped, strlen(escaped));
    free(escaped);
    return phrase;
}
