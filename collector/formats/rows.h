/* Transactions, segments and call trees as rows, for CSV and for SQLite. */
#pragma once

#include "formats/stream.h"
#include "timeline/query.h"

enum field_type {
    FIELD_NULL,
    FIELD_INTEGER,
    FIELD_NS,     /* a real, of which text keeps 3 decimals */
    FIELD_METRIC, /* the same with 6 */
    FIELD_REAL,   /* the same with 15 digits */
    FIELD_TEXT,   /* any bytes, which last for the call */
    FIELD_PHRASE, /* from the sink's `prepare`, which outlasts the export of its table */
};

struct field {
    enum field_type type;
    uint32_t length; /* of text */
    union {
        int64_t integer;
        double real;
        const char *text;
    };
};

static inline struct field field_integer(int64_t value)
{
    return (struct field){FIELD_INTEGER, .integer = value};
}

static inline struct field field_phrase(struct phrase phrase)
{
    return (struct field){FIELD_PHRASE, (uint32_t)phrase.length, .text = phrase.text};
}

/* These give a null for NULL, and for what is not finite. */
struct field field_text(const char *text);
struct field field_real(double value);

/* Takes a row, which lasts for the call. Any value but 0 stops the export. */
typedef int (*row_handler)(void *sink, const struct field *fields, size_t count);

enum row_kind { ROW_TRANSACTION, ROW_SEGMENT, ROW_KIND_COUNT };
/* Each row has its own fields, the OS columns, and then the counters and metrics. */
enum { ROW_OWN_FIELDS = 13, ROW_VALUES_MAX = 512 };
enum { ROW_FIELDS_MAX = ROW_OWN_FIELDS + OS_COLUMN_COUNT + ROW_VALUES_MAX };

/* Set the first three, and leave the rest zero. */
struct rows {
    const struct query *query;
    row_handler handler;
    struct phrase (*prepare)(const char *text); /* puts a name in the sink's form */

    struct names counters, metrics; /* of all the traces */
    phrases names, categories;
    /* Where the current trace's values go in a row; negative for one that has no column. */
    const struct catalog *catalog;
    int32_t counter_places[COUNTERS_MAX], metric_places[METRICS_MAX];
    struct field fields[ROW_FIELDS_MAX];
};

/* Reads the start of a trace, to add columns for its counters and metrics. Call it for each trace
 * before the rest. */
int rows_add_columns(struct rows *rows, const char *path, struct error *error);
/* Adds the titles of a kind of row, all different in any case, to an empty table. */
void rows_titles(const struct rows *rows, enum row_kind kind, struct names *titles);
/* The timeline must have its OS columns. */
int rows_of_timeline(struct rows *rows, enum row_kind kind, const struct timeline *timeline,
                     uint32_t category, void *sink);
void rows_free(struct rows *rows);
