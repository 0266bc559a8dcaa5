/* The SQLite export. docs/formats.md gives the schema. Calls after a failure do nothing. */
#pragma once

#include <sqlite3.h>

#include "formats/rows.h"
#include "profile/profile.h"

enum { DATABASE_VERSION = 1, DATABASE_COUNTS = 4 };

/* Rows are inserted many to a statement, which is several times faster. */
struct database_table {
    struct database *database;
    sqlite3_stmt *insert;
    int bound, capacity; /* parameters */
};

struct database {
    sqlite3 *handle;
    struct rows *rows;
    struct database_table timelines[ROW_KIND_COUNT];
    uint64_t counted[DATABASE_COUNTS]; /* what the earlier traces had */
    struct error *error;
    int status;
};

/* `path` is an empty file. `rows` has its query and its columns, and is given the rest. */
void database_open(struct database *database, const char *path, struct rows *rows,
                   struct error *error);
/* A query_handler, which returns 1 after a failure. */
int database_add_timeline(void *database, const struct timeline *timeline, uint32_t category);
/* Call it for each trace, after its timelines: adds what the trace says of itself. */
void database_add_trace(struct database *database, const char *name);
void database_add_profile(struct database *database, const struct profile *profile);
/* Returns the first failure. */
int database_close(struct database *database);
