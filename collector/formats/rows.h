/* Transactions, segments and call trees as rows, for CSV and for SQLite. */
#pragma once

#include <stdio.h>

#include "profile/profile.h"
#include "timeline/query.h"

enum field_type { FIELD_NULL, FIELD_INTEGER, FIELD_NS, FIELD_REAL, FIELD_TEXT };

struct field {
    enum field_type type;
    uint32_t length; /* of text */
    union {
        int64_t integer;
        double real;
        const char *text;
    };
};

struct field field_text(const char *text);
struct field field_real(double value);

/* Takes a row, which lasts for the call. Any value but 0 stops the export. */
typedef int (*row_handler)(void *sink, const struct field *fields, size_t count);

enum row_kind { ROW_TRANSACTION, ROW_SEGMENT, ROW_KIND_COUNT };

/* Adds the titles of a kind of row, all different in any case, to an empty table. */
void rows_titles(struct names *titles, enum row_kind kind, const struct catalog *catalog);
/* The timeline must have its OS columns. */
int rows_of_timeline(enum row_kind kind, const struct timeline *timeline, const char *category,
                     row_handler handler, void *sink);

/* A row_handler whose sink is a struct stream. */
int csv_row(void *stream, const struct field *fields, size_t count);
