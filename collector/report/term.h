/* Text for people, on standard output. Colour and block characters are used only on a terminal. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/array.h"

enum { TERM_COLUMNS = 100 };

enum style { STYLE_PLAIN, STYLE_BOLD, STYLE_DIM, STYLE_GOOD, STYLE_WARN, STYLE_BAD, STYLE_ACCENT };

/* True if `descriptor` is a terminal that takes control codes. */
bool term_is_capable(int descriptor);
/* The codes that switch to `style`; "" off a terminal, or with NO_COLOR or TERM=dumb. */
const char *term_style(enum style style);

/* Returned by value, like struct label. */
struct term_text {
    char text[1024];
};

/* Any bytes, with what is not printable as \xNN, and shortened in the middle to `width` columns. */
struct term_text term_text(const char *text, int width);
/* The columns that term_text() needs to show all of `text`. */
int term_width(const char *text);

/* A bar up to `width` columns long, for `fraction` from 0 to 1. "" for NaN. Not padded. */
struct term_text term_bar(double fraction, int width);
/* One column for each value, as high as its part of the largest. Only 0 is blank. */
struct term_text term_spark(const double *values, size_t count);
/* Three significant digits for a count or a ratio: "0.52", "1,234", "12.5 M". "-" for NaN. */
struct term_text term_number(double value);
/* "12.5%" for 0.125. "-" for NaN. */
struct term_text term_percent(double fraction);

/* "1 route", "1,200 routes" */
struct term_text term_plural(uint64_t count, const char *noun);

/* Prints a paragraph, safely, wrapped at TERM_COLUMNS. Spaces at its start indent all its lines. */
__attribute__((format(printf, 2, 3))) void term_say(enum style style, const char *format, ...);

/* An aligned table that fits TERM_COLUMNS, by shortening its widest left-aligned columns. All text
 * is made safe. Start from {.indent = N}, add the columns, and then the cells, row by row. */
enum align { ALIGN_LEFT, ALIGN_RIGHT };

struct table_cell {
    char *text;
    enum style style;
};

struct table_column {
    char *title;
    enum align align;
    int width;
};

struct table {
    int indent;
    bool overhang; /* a first cell that is too wide gets a line of its own, and is not shortened */
    bool fixed_last; /* the last column is a drawing, and is never shortened */
    ARRAY(struct table_column) columns;
    ARRAY(struct table_cell) cells;
};

/* If all titles are "", there is no title row. */
void table_column(struct table *table, enum align align, const char *title);
__attribute__((format(printf, 3, 4))) void table_cell(struct table *table, enum style style,
                                                      const char *format, ...);
/* Leaves the rest of the row blank. */
void table_end_row(struct table *table);
/* Prints it and releases it. */
void table_print(struct table *table);
void table_free(struct table *table);
