/* Tables with a row for each series: a route's segments, or the categories. */
#pragma once

#include "report/report.h"
#include "report/term.h"

enum { PERCENTILES_ACROSS = 5 /* in one table */ };

struct series_row {
    char *label;
    const struct series *series; /* NULL in a row that has only a label, and perhaps a share */
    double share;                /* of the time; NaN for none */
    enum style style;
};

struct series_rows {
    const char *title;
    bool counted; /* rows have different counts, which take the place of the bars */
    ARRAY(struct series_row) rows;
};

__attribute__((format(printf, 5, 6))) void series_rows_add(struct series_rows *rows,
                                                           const struct series *series,
                                                           double share, enum style style,
                                                           const char *format, ...);
struct term_text percentile_title(double percent);
/* Prints the times and the counters, and releases the rows. */
void series_rows_print(const struct report *report, struct series_rows *rows);
