/* The SQLite export. docs/formats.md gives the schema. Calls after a failure do nothing. */
#pragma once

#include <sqlite3.h>

#include "formats/rows.h"

enum { DATABASE_VERSION = 1 };

/* Rows are inserted many to a statement, which is several times faster. */
struct database_table {
    struct database *database;
    sqlite3_stmt *insert;
    int bound, capacity; /* parameters */
};

struct database {
    sqlite3 *handle;
    struct database_table timelines[ROW_KIND_COUNT];
    struct error *error;
    int status;
};

/* `path` is an empty file. */
void database_open(struct database *database, const char *path, struct error *error);
/* Returns 1 after a failure, to stop the query. */
int database_add_timeline(struct database *database, const struct timeline *timeline,
                          const char *category);
/* After the timelines: what the trace says of itself. */
void database_add_trace(struct database *database, const struct query *query);
void database_add_profile(struct database *database, const struct profile *profile);
/* Returns the first failure. */
int database_close(struct database *database);
