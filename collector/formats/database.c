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
    "CREATE TABLE meta(input INTEGER, key TEXT NOT NULL, value);"
    "CREATE TABLE tree(id INTEGER PRIMARY KEY, parent INTEGER, level INTEGER NOT NULL, name TEXT,"
    " recursion INTEGER, file TEXT, line INTEGER);"
    "CREATE TABLE threads(id INTEGER PRIMARY KEY, name TEXT NOT NULL, pid INTEGER, tid INTEGER);"
    "CREATE TABLE metrics(node INTEGER NOT NULL, metric TEXT, inclusive NUMERIC,"
    " exclusive NUMERIC, unit TEXT, PRIMARY KEY(node, metric)) WITHOUT ROWID;"
    "CREATE TABLE thread_metrics(node INTEGER NOT NULL, thread INTEGER, metric TEXT,"
    " inclusive NUMERIC, exclusive NUMERIC, PRIMARY KEY(node, thread, metric)) WITHOUT ROWID;";

/* Made last, from sorted rows, which is faster than keeping them up. */
static const char indexes[] = "CREATE INDEX transactions_by_total ON transactions(total_ns);"
                              "CREATE INDEX tree_by_parent ON tree(parent);"
                              "CREATE INDEX tree_by_name ON tree(name);";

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
        else if (field->type == FIELD_PHRASE)
            sqlite3_bind_text(table->insert, place, field->text, (int)field->length, SQLITE_STATIC);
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

static struct phrase prepare_text(const char *text)
{
    return phrase_escaped(text, &line_escapes);
}

static void create_timeline_table(struct database *database, enum row_kind kind)
{
    static const char *const types[ROW_KIND_COUNT][ROW_OWN_FIELDS] = {
        {"INTEGER PRIMARY KEY", "TEXT", "INTEGER NOT NULL", "TEXT", "TEXT", "INTEGER", "REAL",
         "REAL", "INTEGER", "INTEGER", "INTEGER", "TEXT", "INTEGER"},
        {"INTEGER NOT NULL", "INTEGER", "TEXT", "TEXT", "TEXT", "INTEGER", "REAL", "REAL",
         "INTEGER", "INTEGER", "INTEGER", "TEXT", "INTEGER"}};
    struct names titles = {0};
    rows_titles(database->rows, kind, &titles);
    sqlite3_str *sql = sqlite3_str_new(NULL);
    sqlite3_str_appendf(sql, "CREATE TABLE %s", timeline_tables[kind]);
    for (uint32_t i = 0; i < titles.texts.count; i++)
        sqlite3_str_appendf(sql, "%s\"%w\" %s", i ? ", " : "(", names_text(&titles, i),
                            i < COUNT_OF(types[kind]) ? types[kind][i] : "NUMERIC");
    sqlite3_str_appendall(
        sql, kind == ROW_SEGMENT ? ", PRIMARY KEY(transaction_id, position)) WITHOUT ROWID" : ")");
    run(database, sqlite3_str_finish(sql));
    database->timelines[kind] =
        table_open(database, timeline_tables[kind], (int)titles.texts.count);
    names_free(&titles);
}

void database_open(struct database *database, const char *path, struct rows *rows,
                   struct error *error)
{
    *database = (struct database){.rows = rows, .error = error};
    rows->handler = table_row;
    rows->prepare = prepare_text;
    /* SQLite takes a name that starts with "file:" for a URI. */
    char *plain = MUST(sqlite3_mprintf("%s%s", *path == '/' ? "" : "./", path));
    check(database, sqlite3_open_v2(plain, &database->handle,
                                    SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL));
    sqlite3_free(plain);
    run(database,
        sqlite3_mprintf(
            "%s PRAGMA user_version=%d; INSERT INTO meta VALUES(NULL, 'schema_version', %d)",
            schema, DATABASE_VERSION, DATABASE_VERSION));
    for (int kind = 0; kind < ROW_KIND_COUNT; kind++)
        create_timeline_table(database, kind);
}

int database_add_timeline(void *context, const struct timeline *timeline, uint32_t category)
{
    struct database *database = context;
    for (int kind = 0; kind < ROW_KIND_COUNT; kind++)
        rows_of_timeline(database->rows, kind, timeline, category, &database->timelines[kind]);
    return database->status != 0;
}

void database_add_trace(struct database *database, const char *name)
{
    static const char *const keys[DATABASE_COUNTS] = {"transactions", "cancelled", "abandoned",
                                                      "incomplete"};
    const struct query *query = database->rows->query;
    const struct catalog *catalog = query->catalogs.items[query->catalogs.count - 1];
    const struct field input = field_real((double)query->catalogs.count);
    struct database_table meta = table_open(database, "meta", 3);
    ADD_ROW(&meta, input, field_text("path"), field_text(name));
    ARRAY_EACH (info, catalog->info)
        ADD_ROW(&meta, input, field_text(info->key), field_text(info->value));
    ADD_ROW(&meta, input, field_text("events"), field_integer(catalog->events));
    ADD_ROW(&meta, input, field_text("lost_events"), field_integer(catalog->lost_events));
    const struct tally *tally = &query->tally;
    const uint64_t counts[] = {tally->transactions, tally->counts[OUTCOME_CANCELLED],
                               tally->counts[OUTCOME_ABANDONED], tally_incomplete(tally)};
    for (size_t i = 0; i < DATABASE_COUNTS; i++) {
        ADD_ROW(&meta, input, field_text(keys[i]), field_integer(counts[i] - database->counted[i]));
        database->counted[i] = counts[i];
    }
    table_close(&meta);
}

/* `texts` has each metric's name and then its unit. */
static void add_node_values(struct database_table *totals, struct database_table *shares,
                            const struct profile *profile, uint32_t at, const struct phrase *texts)
{
    const struct profile_node *node = &profile->nodes.items[at];
    for (uint32_t i = 0; i < profile->metrics.count; i++, texts += 2) {
        const struct profile_metric *metric = &profile->metrics.items[i];
        ADD_ROW(totals, field_integer(node->id), field_phrase(texts[0]),
                field_real(profile_value(profile, at, i, INCLUSIVE)),
                field_real(profile_value(profile, at, i, EXCLUSIVE)), field_phrase(texts[1]));
        if (metric->present && !metric->present[at])
            continue;
        for (uint32_t cell = node->first_cell; cell < node->first_cell + node->cell_count; cell++)
            ADD_ROW(shares, field_integer(node->id),
                    field_integer(profile->cells.items[cell].thread), field_phrase(texts[0]),
                    field_real(metric->cells[INCLUSIVE][cell]),
                    field_real(metric->cells[EXCLUSIVE][cell]));
    }
}

static void add_values(struct database *database, const struct profile *profile)
{
    phrases texts = {0};
    ARRAY_EACH (metric, profile->metrics) {
        MUST(ARRAY_PUSH(texts, prepare_text(metric->name)));
        MUST(ARRAY_PUSH(texts, prepare_text(metric->unit)));
    }
    struct database_table totals = table_open(database, "metrics", 5),
                          shares = table_open(database, "thread_metrics", 5);
    for (uint32_t at = 0; texts.items && at < profile->nodes.count; at++)
        add_node_values(&totals, &shares, profile, at, texts.items);
    table_close(&totals);
    table_close(&shares);
    phrases_free(&texts);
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
    for (int kind = 0; kind < ROW_KIND_COUNT; kind++)
        table_close(&database->timelines[kind]);
    run(database, sqlite3_mprintf("%s COMMIT", indexes));
    sqlite3_close(database->handle);
    return database->status;
}
