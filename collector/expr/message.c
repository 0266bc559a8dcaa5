/* Errors that point at their place in an expression. */
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/names.h"
#include "expr/expr.h"

enum { CONTEXT_BYTES = 60 /* shown on each side of the mark */ };

static bool continues_character(char byte)
{
    return (byte & 0xc0) == 0x80;
}

static int count_characters(const char *text, size_t bytes)
{
    int count = 0;
    for (size_t i = 0; i < bytes; i++)
        count += !continues_character(text[i]);
    return count;
}

static void blank_controls(char *text)
{
    for (; *text; text++)
        if ((unsigned char)*text < ' ' || *text == 0x7f)
            *text = ' ';
}

int expr_fail(struct error *error, int code, const char *source, uint32_t offset,
              const char *format, ...)
{
    char message[640], excerpt[2 * CONTEXT_BYTES + 1];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof(message), format, arguments);
    va_end(arguments);

    size_t from = offset - MIN(offset, CONTEXT_BYTES);
    size_t to = offset + strnlen(source + offset, CONTEXT_BYTES);
    while (from < offset && continues_character(source[from]))
        from++;
    while (to > offset && continues_character(source[to]))
        to--;
    snprintf(excerpt, sizeof(excerpt), "%.*s", (int)(to - from), source + from);
    blank_controls(message);
    blank_controls(excerpt);
    return error_set(error, code, "column %d: %s\n  %s\n  %*s^",
                     count_characters(source, offset) + 1, message, excerpt,
                     count_characters(source + from, offset - from), "");
}

int expr_unknown(const struct expr_reference *reference, const char *const *known, size_t count,
                 struct error *error)
{
    char near[256];
    names_suggest(reference->name.text, known, count, near, sizeof(near));
    return expr_fail(error, ENOENT, reference->source, reference->name.offset,
                     "unknown %s '%.100s'.%s", reference->called ? "function" : "name",
                     reference->name.text, near);
}
