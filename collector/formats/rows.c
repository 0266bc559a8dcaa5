#include "formats/rows.h"

#include <math.h>

#include "base/must.h"
#include "formats/stream.h"

enum { FIELDS_MAX = 16 + COUNTERS_MAX + OS_COLUMN_COUNT };

#define INTEGER(value) ((struct field){FIELD_INTEGER, .integer = (int64_t)(value)})
#define NS(value) ((struct field){FIELD_NS, .real = (value)})
#define NO_FIELD ((struct field){FIELD_NULL})

struct field field_text(const char *text)
{
    return text ? (struct field){FIELD_TEXT, (uint32_t)strlen(text), .text = text} : NO_FIELD;
}

struct field field_real(double value)
{
    return isfinite(value) ? (struct field){FIELD_REAL, .real = value} : NO_FIELD;
}

static bool has_os(const struct catalog *catalog)
{
    const char *state = catalog_info(catalog, "os_events");
    return !state || strcmp(state, "on") == 0;
}

static void add_title(struct names *titles, const char *wanted)
{
    char title[RECORD_TEXT_BYTES_MAX + 32];
    snprintf(title, sizeof(title), "%s", wanted);
    ARRAY_EACH (known, titles->texts)
        if (strcasecmp(*known, title) == 0)
            snprintf(title, sizeof(title), "%s_%zu", wanted, titles->texts.count + 1);
    MUST(names_add(titles, title, strlen(title)) >= 0);
}

void rows_titles(struct names *titles, enum row_kind kind, const struct catalog *catalog)
{
    static const char *const own[ROW_KIND_COUNT][9] = {
        {"id", "category", "pid", "first_probe", "last_probe", "segments", "start_ns", "total_ns"},
        {"transaction_id", "position", "category", "from_probe", "to_probe", "handoff", "start_ns",
         "ns"}};
    static const char *const point[] = {"tid", "data1", "data2", "tag"};
    static const char *const os[OS_COLUMN_COUNT] = {"preempted_ns", "blocked_ns", "switches",
                                                    "migrations", "faults"};
    for (const char *const *title = own[kind]; *title; title++)
        add_title(titles, *title);
    for (size_t i = 0; i < COUNT_OF(point); i++)
        add_title(titles, point[i]);
    for (size_t i = 0; i < catalog->counter_count; i++)
        add_title(titles, catalog->counters[i]);
    for (size_t i = 0; has_os(catalog) && i < OS_COLUMN_COUNT; i++)
        add_title(titles, os[i]);
}

static struct field *add_point(struct field *out, const struct point *point)
{
    *out++ = INTEGER(point->tid);
    for (int i = 0; i < 2; i++)
        *out++ = i < kinds[point->kind].data_values ? INTEGER(point->data[i]) : NO_FIELD;
    *out++ = point->kind == KIND_TAG
                 ? (struct field){FIELD_TEXT, strnlen(point->tag, TAG_BYTES), .text = point->tag}
                 : NO_FIELD;
    return out;
}

static struct field delta_field(const struct catalog *catalog, uint32_t column, int64_t delta)
{
    if (delta == COUNTER_NONE)
        return NO_FIELD;
    const bool ticks = column - catalog->counter_count <= OS_BLOCKED_TICKS;
    return ticks ? NS(catalog_ns(catalog, 0, delta)) : INTEGER(delta);
}

int rows_of_timeline(enum row_kind kind, const struct timeline *timeline, const char *category,
                     row_handler handler, void *sink)
{
    const struct catalog *catalog = timeline->catalog;
    const struct point *points = timeline->points;
    const uint32_t columns = has_os(catalog) ? timeline->columns : catalog->counter_count;
    const bool whole = kind == ROW_TRANSACTION;
    const struct field group = field_text(*category ? category : NULL);
    struct field fields[FIELDS_MAX];
    int status = 0;
    for (uint32_t from = 0, to = whole ? timeline->count - 1 : 1; !status && to < timeline->count;
         from = to++) {
        struct field *out = fields;
        *out++ = INTEGER(timeline->id);
        *out++ = whole ? group : INTEGER(to);
        *out++ = whole ? INTEGER(timeline->pid) : group;
        *out++ = field_text(names_text(catalog->names, points[from].name));
        *out++ = field_text(names_text(catalog->names, points[to].name));
        *out++ = INTEGER(whole ? to : points[to].waited);
        *out++ = NS(catalog_ns(catalog, catalog->origin_ticks, points[from].ticks));
        *out++ = NS(timeline_ns(timeline, from, to));
        out = add_point(out, &points[whole ? 0 : to]);
        for (uint32_t column = 0; column < columns; column++)
            *out++ = delta_field(catalog, column,
                                 whole ? timeline_delta(timeline, from, to, column)
                                       : timeline_row(timeline, to)[column]);
        status = handler(sink, fields, (size_t)(out - fields));
    }
    return status;
}

int csv_row(void *context, const struct field *fields, size_t count)
{
    struct stream *stream = context;
    for (const struct field *field = fields; field < fields + count; field++) {
        if (field->type == FIELD_INTEGER)
            stream_integer(stream, field->integer);
        else if (field->type == FIELD_TEXT)
            stream_csv_cell(stream, field->text, field->length);
        else if (field->type == FIELD_NS)
            stream_fixed(stream, field->real, 3);
        else if (field->type == FIELD_REAL)
            stream_real(stream, field->real);
        stream_char(stream, field + 1 < fields + count ? ',' : '\n');
    }
    return stream->failed;
}
