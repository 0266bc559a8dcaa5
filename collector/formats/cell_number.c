#include "formats/cell_number.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "formats/source.h"

#define DIGITS "0123456789"

enum { CELL_BYTES_MAX = 64 };

double cell_scale(char letter)
{
    static const char letters[] = "KMGBT";
    static const double scales[] = {1e3, 1e6, 1e9, 1e9, 1e12};
    const char *found = letter ? strchr(letters, toupper((unsigned char)letter)) : NULL;
    return found ? scales[found - letters] : 0;
}

/* The length of the mark between thousands that `text` starts with, or 0. */
static size_t mark_length(const char *text)
{
    static const char *const marks[] = {",", ".", " ", "'", "\u00a0", "\u202f", "\u2019"};
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (strncmp(text, marks[i], strlen(marks[i])) == 0)
            return strlen(marks[i]);
    return 0;
}

/* Copies the digits that `cell` starts with, through any groups of three. Returns the rest. */
static const char *copy_groups(const char *cell, char *out, size_t *groups)
{
    const size_t lead = strspn(cell, DIGITS);
    const char *mark = cell + lead, *at = mark;
    const size_t length = lead && lead <= 3 && *cell != '0' ? mark_length(mark) : 0;
    out = mempcpy(out, cell, lead);
    for (*groups = 0; length && strncmp(at, mark, length) == 0 && strspn(at + length, DIGITS) == 3;
         at += length + 3, ++*groups)
        out = mempcpy(out, at + length, 3);
    *out = '\0';
    return at;
}

/* Rewrites the cell as C would write it. False if it could be read in two ways. */
static bool normalise(const char *cell, struct cell_style style, char *out)
{
    size_t groups;
    const char *rest = copy_groups(cell, out, &groups);
    const char mark = cell[strspn(cell, DIGITS)];
    if (groups == 1 && strchr(".,", mark) && !(*rest && strchr(".,", *rest))) {
        /* 1.234 or 1,234: a count with a scale or an exponent may have decimals. */
        const bool exponent = toupper((unsigned char)*rest) == 'E';
        const bool whole = style.scale == 1 && !*rest;
        if (exponent || (mark == '.' && !whole)) {
            *out = '\0';
            rest = cell;
        } else if (mark == '.' || (!whole && style.delimiter != ',')) {
            return false;
        }
    }
    for (out += strlen(out); *rest; rest++)
        *out++ = *rest == ',' ? '.' : *rest;
    *out = '\0';
    return true;
}

const char *cell_count(const char *cell, struct cell_style style, double *count)
{
    size_t length = strlen(cell);
    if (strspn(cell, DIGITS) != length || !source_number(cell, length, count)) {
        char text[CELL_BYTES_MAX];
        if (length >= sizeof(text))
            return "is not a count";
        if (!normalise(cell, style, text))
            return "could have thousands or decimals; save the numbers without separators";
        length = strlen(text);
        if (length && cell_scale(text[length - 1]))
            style.scale *= cell_scale(text[--length]);
        while (length && text[length - 1] == ' ')
            length--;
        if (!source_number(text, length, count))
            return "is not a count";
    }
    *count = round(*count * style.scale);
    return *count >= 0 && *count <= 0x1p64 ? NULL : "is not from 0 to 2^64";
}
