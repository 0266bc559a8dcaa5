#include "formats/database.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#include "base/must.h"
#include "formats/escape.h"

enum { BATCH_ROWS = 32 };

#define ADD_ROW(table, ...)                         \
    table_row(table, (struct field[]){__VA_ARGS__}, \
              sizeof((struct field[]){__VA_ARGS__}) / sizeof(struct field))

/* The file is renamed into place when whole, so it needs no journal. */
static const char schema[] =
    "PRAGMA page_size=16384; PRAGMA journal_mode=OFF; PRAGMA synchronous=OFF; BEGIN;"
    "CREATE TABLE meta(key TEXT NOT NULL, value);"
    "CREATE TABLE tree(id INTEGER PRIMARY KEY, parent INTEGER, level INTEGER NOT NULL, name TEXT,"
    " recursion INTEGER, file TEXT, line INTEGER);"
    "CREATE TABLE threads(id INTEGER PRIMARY KEY, name TEXT NOT NULL, pid INTEGER, tid INTEGER);"
    "CREATE TABLE metrics(node INTEGER NOT NULL, metric TEXT, inclusive NUMERIC,"
    " exclusive NUMERIC, unit TEXT);"
    "CREATE TABLE thread_metrics(node INTEGER NOT NULL, thread INTEGER, metric TEXT,"
    " inclusive NUMERIC, exclusive NUMERIC);";

static const char *const timeline_tables[ROW_KIND_COUNT] = {"transactions", "segments"};

static void check(struct database *database, int code)
{
    if (code != SQLITE_OK && code != SQLITE_DONE && !database->status)
        database->status = error_set(database->error, EIO, "cannot write the database: %s",
                                     sqlite3_errmsg(database->handle));
}

/* Runs and releases `sql`. */
static void run(struct database *database, char *sql)
{
    if (!database->status)
        check(database, sqlite3_exec(database->handle, MUST(sql), NULL, NULL, NULL));
    sqlite3_free(sql);
}

/* Each table has a NOT NULL column, so the rows that the last batch leaves unbound are ignored. */
static struct database_table table_open(struct database *database, const char *name, int columns)
{
    struct database_table table = {database, .capacity = columns * BATCH_ROWS};
    sqlite3_str *sql = sqlite3_str_new(NULL);
    sqlite3_str_appendf(sql, "INSERT OR IGNORE INTO %s VALUES", name);
    for (int i = 0; i < table.capacity; i++)
        sqlite3_str_appendall(sql, !i ? "(?" : i % columns ? ",?" : "),(?");
    sqlite3_str_appendall(sql, ")");
    char *text = MUST(sqlite3_str_finish(sql));
    check(database, sqlite3_prepare_v2(database->handle, text, -1, &table.insert, NULL));
    sqlite3_free(text);
    return table;
}

static void table_flush(struct database_table *table)
{
    check(table->database, sqlite3_step(table->insert));
    sqlite3_reset(table->insert);
    sqlite3_clear_bindings(table->insert);
    table->bound = 0;
}

static void table_close(struct database_table *table)
{
    if (table->bound && !table->database->status)
        table_flush(table);
    sqlite3_finalize(table->insert);
}

static int table_row(void *context, const struct field *fields, size_t count)
{
    struct database_table *table = context;
    if (table->database->status)
        return 1;
    for (const struct field *field = fields; field < fields + count; field++) {
        const int place = ++table->bound;
        if (field->type == FIELD_INTEGER)
            sqlite3_bind_int64(table->insert, place, field->integer);
        else if (field->type == FIELD_TEXT)
            sqlite3_bind_text(table->insert, place,
                              escape_text(field->text, field->length, &line_escapes), -1, free);
        else if (field->type != FIELD_NULL)
            sqlite3_bind_double(table->insert, place, field->real);
    }
    if (table->bound == table->capacity)
        table_flush(table);
    return 0;
}

static void create_timeline_table(struct database *database, enum row_kind kind,
                                  const struct catalog *catalog)
{
    static const char *const types[ROW_KIND_COUNT][12] = {
        {"INTEGER PRIMARY KEY", "TEXT", "INTEGER NOT NULL", "TEXT", "TEXT", "INTEGER", "REAL",
         "REAL", "INTEGER", "INTEGER", "INTEGER", "TEXT"},
        {"INTEGER NOT NULL", "INTEGER", "TEXT", "TEXT", "TEXT", "INTEGER", "REAL", "REAL",
         "INTEGER", "INTEGER", "INTEGER", "TEXT"}};
    struct names titles = {0};
    rows_titles(&titles, kind, catalog);
    sqlite3_str *sql = sqlite3_str_new(NULL);
    sqlite3_str_appendf(sql, "CREATE TABLE %s", timeline_tables[kind]);
    for (uint32_t i = 0; i < titles.texts.count; i++)
        sqlite3_str_appendf(sql, "%s\"%w\" %s", i ? ", " : "(", names_text(&titles, i),
                            i < COUNT_OF(types[kind]) ? types[kind][i] : "NUMERIC");
    sqlite3_str_appendall(sql, ")");
    run(database, sqlite3_str_finish(sql));
    database->timelines[kind] =
        table_open(database, timeline_tables[kind], (int)titles.texts.count);
    names_free(&titles);
}

static void need_timeline_tables(struct database *database, const struct catalog *catalog)
{
    for (int kind = 0; kind < ROW_KIND_COUNT; kind++)
        if (!database->timelines[kind].database)
            create_timeline_table(database, kind, catalog);
}

void database_open(struct database *database, const char *path, struct error *error)
{
    *database = (struct database){.error = error};
    /* SQLite takes a name that starts with "file:" for a URI. */
    char *plain = MUST(sqlite3_mprintf("%s%s", *path == '/' ? "" : "./", path));
    check(database, sqlite3_open_v2(plain, &database->handle,
                                    SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL));
    sqlite3_free(plain);
    run(database,
        sqlite3_mprintf("%s PRAGMA user_version=%d; INSERT INTO meta VALUES('schema_version', %d)",
                        schema, DATABASE_VERSION, DATABASE_VERSION));
}

int database_add_timeline(struct database *database, const struct timeline *timeline,
                          const char *category)
{
    need_timeline_tables(database, timeline->catalog);
    for (int kind = 0; kind < ROW_KIND_COUNT; kind++)
        rows_of_timeline(kind, timeline, category, table_row, &database->timelines[kind]);
    return database->status != 0;
}

void database_add_trace(struct database *database, const struct query *query)
{
    const struct catalog *catalog = query->catalogs.items[0];
    need_timeline_tables(database, catalog);
    struct database_table meta = table_open(database, "meta", 2);
    ARRAY_EACH (info, catalog->info)
        ADD_ROW(&meta, field_text(info->key), field_text(info->value));
    const struct {
        const char *key;
        uint64_t count;
    } counts[] = {{"events", catalog->events},
                  {"lost_events", catalog->lost_events},
                  {"cancelled", query->tally.counts[OUTCOME_CANCELLED]},
                  {"abandoned", query->tally.counts[OUTCOME_ABANDONED]},
                  {"incomplete", tally_incomplete(&query->tally)}};
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        ADD_ROW(&meta, field_text(counts[i].key),
                {FIELD_INTEGER, .integer = (int64_t)counts[i].count});
    table_close(&meta);
}

static void add_values(struct database *database, const struct profile *profile)
{
    const struct profile_node *nodes = profile->nodes.items;
    struct database_table totals = table_open(database, "metrics", 5),
                          shares = table_open(database, "thread_metrics", 5);
    for (uint32_t i = 0; i < profile->metrics.count; i++) {
        const struct profile_metric *metric = &profile->metrics.items[i];
        for (uint32_t at = 0; at < profile->nodes.count; at++)
            ADD_ROW(&totals, field_real(nodes[at].id), field_text(metric->name),
                    field_real(profile_value(profile, at, i, INCLUSIVE)),
                    field_real(profile_value(profile, at, i, EXCLUSIVE)), field_text(metric->unit));
        for (size_t at = 0; at < profile->cells.count; at++) {
            const struct profile_cell cell = profile->cells.items[at];
            if (!metric->present || metric->present[cell.node])
                ADD_ROW(&shares, field_real(nodes[cell.node].id), field_real(cell.thread),
                        field_text(metric->name), field_real(metric->cells[INCLUSIVE][at]),
                        field_real(metric->cells[EXCLUSIVE][at]));
        }
    }
    table_close(&totals);
    table_close(&shares);
}

void database_add_profile(struct database *database, const struct profile *profile)
{
    const struct profile_node *nodes = profile->nodes.items;
    struct database_table tree = table_open(database, "tree", 7),
                          threads = table_open(database, "threads", 4);
    ARRAY_EACH (node, profile->nodes)
        ADD_ROW(&tree, field_real(node->id),
                field_real(node->level ? (double)nodes[node->parent].id : NAN),
                field_real(node->level), field_text(names_text(&profile->names, node->name)),
                field_real(node->recursion), field_text(node->file),
                field_real(node->line ? (double)node->line : NAN));
    ARRAY_EACH (thread, profile->threads)
        ADD_ROW(&threads, field_real((double)(thread - profile->threads.items)),
                field_text(thread->name), field_real((double)thread->process),
                field_real((double)thread->thread));
    table_close(&tree);
    table_close(&threads);
    add_values(database, profile);
}

int database_close(struct database *database)
{
    need_timeline_tables(database, &(struct catalog){0});
    for (int kind = 0; kind < ROW_KIND_COUNT; kind++)
        table_close(&database->timelines[kind]);
    run(database, sqlite3_mprintf("COMMIT"));
    sqlite3_close(database->handle);
    return database->status;
}
