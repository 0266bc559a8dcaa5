#include "formats/rows.h"

#include <errno.h>
#include <math.h>

#include "base/must.h"

enum { FIRST_VALUE = ROW_OWN_FIELDS + OS_COLUMN_COUNT };

#define NS(value) ((struct field){FIELD_NS, .real = (value)})
#define NO_FIELD ((struct field){.type = FIELD_NULL})

struct field field_text(const char *text)
{
    return text ? (struct field){FIELD_TEXT, (uint32_t)strlen(text), .text = text} : NO_FIELD;
}

struct field field_real(double value)
{
    if (fabs(value) < 0x1p63 && value == (double)(int64_t)value)
        return field_integer((int64_t)value);
    return isfinite(value) ? (struct field){FIELD_REAL, .real = value} : NO_FIELD;
}

static int stop_at_events(void *context, const struct record *record)
{
    (void)context;
    return record->type == RECORD_EVENTS;
}

int rows_add_columns(struct rows *rows, const char *path, struct error *error)
{
    struct query head = {.options.metrics = rows->query->options.metrics,
                         .observer = stop_at_events};
    const int status = query_read(&head, path, error);
    ARRAY_EACH (catalog, head.catalogs)
        for (size_t i = 0; i < (*catalog)->counter_count; i++)
            MUST(names_add(&rows->counters, (*catalog)->counters[i], SIZE_MAX) >= 0);
    ARRAY_EACH (set, head.metric_sets)
        ARRAY_EACH (metric, (*set)->metrics)
            MUST(names_add(&rows->metrics, metric->name, SIZE_MAX) >= 0);
    query_free(&head);
    if (rows->counters.texts.count + rows->metrics.texts.count > ROW_VALUES_MAX)
        return error_set(error, E2BIG,
                         "the traces have more counters and metrics than the limit of %d; export "
                         "fewer at once",
                         ROW_VALUES_MAX);
    return MIN(status, 0);
}

static bool has_title(const struct names *titles, const char *title)
{
    ARRAY_EACH (known, titles->texts)
        if (strcasecmp(*known, title) == 0)
            return true;
    return false;
}

static void add_title(struct names *titles, const char *wanted)
{
    char *title = MUST(strdup(wanted));
    for (int number = 2; has_title(titles, title); number++) {
        free(title);
        MUST(asprintf(&title, "%s_%d", wanted, number) >= 0);
    }
    MUST(names_add(titles, title, strlen(title)) >= 0);
    free(title);
}

void rows_titles(const struct rows *rows, enum row_kind kind, struct names *titles)
{
    static const char *const own[ROW_KIND_COUNT][9] = {
        {"id", "category", "pid", "first_probe", "last_probe", "segments", "start_ns", "total_ns"},
        {"transaction_id", "position", "category", "from_probe", "to_probe", "handoff", "start_ns",
         "ns"}};
    static const char *const shared[] = {"tid",        "data1",        "data2",      "tag",
                                         "input",      "preempted_ns", "blocked_ns", "switches",
                                         "migrations", "faults"};
    for (const char *const *title = own[kind]; *title; title++)
        add_title(titles, *title);
    for (size_t i = 0; i < COUNT_OF(shared); i++)
        add_title(titles, shared[i]);
    ARRAY_EACH (name, rows->counters.texts)
        add_title(titles, *name);
    ARRAY_EACH (name, rows->metrics.texts)
        add_title(titles, *name);
}

static int32_t place_of(const struct names *names, const char *name, size_t first)
{
    const int32_t found = names_find(names, name);
    return found < 0 ? found : found + (int32_t)first;
}

static void enter_trace(struct rows *rows, const struct catalog *catalog)
{
    rows->catalog = catalog;
    memset(rows->fields, 0, sizeof(rows->fields));
    memset(rows->counter_places, -1, sizeof(rows->counter_places));
    for (size_t i = 0; i < catalog->counter_count; i++)
        rows->counter_places[i] = place_of(&rows->counters, catalog->counters[i], FIRST_VALUE);
    for (size_t i = 0; i < catalog->metrics->metrics.count; i++)
        rows->metric_places[i] = place_of(&rows->metrics, catalog->metrics->metrics.items[i].name,
                                          FIRST_VALUE + rows->counters.texts.count);
}

static void learn(const struct rows *rows, phrases *known, const struct names *names)
{
    while (UNLIKELY(known->count < names->texts.count))
        MUST(ARRAY_PUSH(*known, rows->prepare(names_text(names, (uint32_t)known->count))));
}

static struct field *add_point(struct field *out, const struct point *point)
{
    *out++ = field_integer(point->tid);
    for (int i = 0; i < 2; i++)
        *out++ = i < kinds[point->kind].data_values ? field_integer(point->data[i]) : NO_FIELD;
    *out++ = point->kind == KIND_TAG
                 ? (struct field){FIELD_TEXT, strnlen(point->tag, TAG_BYTES), .text = point->tag}
                 : NO_FIELD;
    return out;
}

ALWAYS_INLINE struct field delta_field(const struct timeline *timeline, uint32_t from, uint32_t to,
                                       uint32_t column, bool is_time)
{
    const int64_t delta = to == from + 1 ? timeline_row(timeline, to)[column]
                                         : timeline_delta(timeline, from, to, column);
    if (delta == COUNTER_NONE)
        return NO_FIELD;
    return is_time && delta ? NS(catalog_ns(timeline->catalog, 0, delta)) : field_integer(delta);
}

static void set_values(struct rows *rows, const struct timeline *timeline, uint32_t from,
                       uint32_t to)
{
    const uint32_t counters = timeline->columns - OS_COLUMN_COUNT;
    for (uint32_t i = 0; i < OS_COLUMN_COUNT; i++)
        rows->fields[ROW_OWN_FIELDS + i] =
            delta_field(timeline, from, to, counters + i, i <= OS_BLOCKED_TICKS);
    for (uint32_t i = 0; i < counters; i++)
        if (rows->counter_places[i] >= 0)
            rows->fields[rows->counter_places[i]] = delta_field(timeline, from, to, i, false);
    const struct metric_set *set = timeline->catalog->metrics;
    if (set->metrics.count)
        timeline_run_metrics(timeline, from, to);
    for (size_t i = 0; i < set->metrics.count; i++) {
        const double value = metric_set_value(set, i);
        if (rows->metric_places[i] >= 0)
            rows->fields[rows->metric_places[i]] =
                isfinite(value) ? (struct field){FIELD_METRIC, .real = value} : NO_FIELD;
    }
}

int rows_of_timeline(struct rows *rows, enum row_kind kind, const struct timeline *timeline,
                     uint32_t category, void *sink)
{
    const struct catalog *catalog = timeline->catalog;
    if (UNLIKELY(rows->catalog != catalog))
        enter_trace(rows, catalog);
    learn(rows, &rows->names, catalog->names);
    learn(rows, &rows->categories, &rows->query->categories);
    const struct point *points = timeline->points;
    const bool whole = kind == ROW_TRANSACTION;
    const struct field group = category ? field_phrase(rows->categories.items[category]) : NO_FIELD;
    const size_t count = FIRST_VALUE + rows->counters.texts.count + rows->metrics.texts.count;
    int status = 0;
    for (uint32_t from = 0, to = whole ? timeline->count - 1 : 1; !status && to < timeline->count;
         from = to++) {
        struct field *out = rows->fields;
        *out++ = field_integer(timeline->id);
        *out++ = whole ? group : field_integer(to);
        *out++ = whole ? field_integer(timeline->pid) : group;
        *out++ = field_phrase(rows->names.items[points[from].name]);
        *out++ = field_phrase(rows->names.items[points[to].name]);
        *out++ = field_integer(whole ? to : points[to].waited);
        *out++ = NS(catalog_ns(catalog, catalog->origin_ticks, points[from].ticks));
        *out++ = NS(timeline_ns(timeline, from, to));
        *add_point(out, &points[whole ? 0 : to]) = field_integer(rows->query->catalogs.count);
        set_values(rows, timeline, from, to);
        status = rows->handler(sink, rows->fields, count);
    }
    return status;
}

void rows_free(struct rows *rows)
{
    names_free(&rows->counters);
    names_free(&rows->metrics);
    phrases_free(&rows->names);
    phrases_free(&rows->categories);
}
