/* Users' text as one field of another tool's format. */
#pragma once

#include "formats/stream.h"

struct escapes {
    const char *hex;        /* comes before the two digits of a control or non-UTF-8 byte */
    const char *ascii[128]; /* what stands for a character, in 6 bytes at most; or NULL */
};

extern const struct escapes line_escapes; /* for text that runs to the end of a line */
extern const struct escapes json_escapes; /* for the inside of a string */

/* Release the result with free(). */
char *escape_text(const char *text, size_t length, const struct escapes *escapes);
struct phrase phrase_escaped(const char *text, const struct escapes *escapes);
