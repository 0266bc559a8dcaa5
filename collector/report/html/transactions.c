#include <inttypes.h>

#include "base/must.h"
#include "report/html/budget.h"
#include "report/html/sections.h"

enum {
    STEPS_MAX = 60, /* a longer transaction keeps half as many segments, and merges those between */
    LIST_BYTES_MAX = 150000,
};

static const char *const os_keys[OS_COLUMN_COUNT] = {
    [OS_PREEMPTED_TICKS] = "preempted_ns",
    [OS_BLOCKED_TICKS] = "blocked_ns",
    [OS_SWITCHES] = "switches",
    [OS_MIGRATIONS] = "migrations",
    [OS_FAULTS] = "faults",
};

/* Values are text, since a script's numbers do not hold 64 bits. */
static void values_put(json_t *object, const struct point *point)
{
    json_t *data = json_put(object, "data", json_array());
    for (uint8_t i = 0; i < kinds[point->kind].data_values; i++)
        json_push(data, json_sprintf("%" PRId64, point->data[i]));
    if (point->kind == KIND_TAG)
        json_put(object, "tag", json_bytes(point->tag, strnlen(point->tag, TAG_BYTES)));
}

static json_t *delta_json(int64_t delta, double scale)
{
    return delta == COUNTER_NONE ? json_null() : json_number((double)delta * scale);
}

static void deltas_put(json_t *step, const struct timeline *timeline, uint32_t from, uint32_t to)
{
    const struct catalog *catalog = timeline->catalog;
    json_t *counters = json_put(step, "counters", json_object());
    for (uint32_t i = 0; i < catalog->counter_count; i++)
        json_put(counters, catalog->counters[i],
                 delta_json(timeline_delta(timeline, from, to, i), 1));
    for (uint32_t i = 0; catalog->counter_count + i < timeline->columns; i++) {
        const int64_t delta = timeline_delta(timeline, from, to, catalog->counter_count + i);
        const bool is_time = i == OS_PREEMPTED_TICKS || i == OS_BLOCKED_TICKS;
        json_put(step, os_keys[i], delta_json(delta, is_time ? catalog->ns_per_tick : 1));
    }
}

/* One segment, or several merged. */
static json_t *step_json(const struct timeline *timeline, const struct route *route, uint32_t from,
                         uint32_t to)
{
    const struct names *names = timeline->catalog->names;
    const struct point *end = &timeline->points[to];
    json_t *step = json_object();
    json_put(step, "from", json_text(names_text(names, timeline->points[from].name)));
    json_put(step, "to", json_text(names_text(names, end->name)));
    json_put(step, "tid", json_count(end->tid));
    json_put(step, "at_ns", json_number(timeline_ns(timeline, 0, from)));
    json_put(step, "ns", json_number(timeline_ns(timeline, from, to)));
    if (to - from > 1)
        json_put(step, "merged", json_count(to - from));
    else if (end->waited)
        json_put(step, "waited", json_true());
    if (to - from == 1 && route->count)
        json_put(step, "median_ns",
                 json_number(distribution_percentile(&route->segments[from].ns, 50)));
    values_put(step, end);
    deltas_put(step, timeline, from, to);
    return step;
}

static int descending(const void *left, const void *right)
{
    const int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a < b) - (a > b);
}

static int64_t segment_ticks(const struct timeline *timeline, uint32_t to)
{
    return timeline->points[to].ticks - timeline->points[to - 1].ticks;
}

/* Segments that are no longer than this are merged. */
static int64_t merged_ticks_max(const struct timeline *timeline)
{
    if (timeline->count - 1 <= STEPS_MAX)
        return -1;
    int64_t *lengths = NEW_ARRAY(int64_t, timeline->count);
    for (uint32_t to = 1; to < timeline->count; to++)
        lengths[to - 1] = segment_ticks(timeline, to);
    qsort(lengths, timeline->count - 1, sizeof(*lengths), descending);
    const int64_t ticks = lengths[STEPS_MAX / 2];
    free(lengths);
    return ticks;
}

static json_t *steps_json(const struct timeline *timeline, const struct route *route)
{
    const int64_t short_ticks = merged_ticks_max(timeline);
    json_t *steps = json_array();
    for (uint32_t from = 0, to = 1; to < timeline->count; to++) {
        if (to + 1 < timeline->count && segment_ticks(timeline, to) <= short_ticks &&
            segment_ticks(timeline, to + 1) <= short_ticks)
            continue;
        json_push(steps, step_json(timeline, route, from, to));
        from = to;
    }
    return steps;
}

static json_t *threads_json(const struct survey *survey, const struct timeline *timeline)
{
    json_t *threads = json_object();
    for (uint32_t i = 0; i < timeline->count; i++) {
        const uint32_t tid = timeline->points[i].tid;
        if (i && tid == timeline->points[i - 1].tid)
            continue;
        char key[16];
        snprintf(key, sizeof(key), "%" PRIu32, tid);
        json_put(threads, key, json_text(survey_thread_name(survey, timeline->catalog, tid)));
    }
    return threads;
}

static json_t *transaction_json(const struct report *report, const struct survey *survey,
                                const struct pick *specimen)
{
    const struct timeline *timeline = specimen->timeline;
    const struct route *route =
        MUST(summary_route(survey->specimens.summary, timeline, specimen->category));
    json_t *object = json_object();
    json_put(object, "id", json_count(timeline->id));
    json_put(object, "pid", json_count(timeline->pid));
    json_put(object, "start_ns", json_number(timeline_start_ns(timeline)));
    json_put(object, "total_ns", json_number(specimen->total_ns));
    if (report->options->by)
        json_put(object, "category", json_text(names_text(report->categories, specimen->category)));
    json_put(object, "threads", threads_json(survey, timeline));
    values_put(json_put(object, "first", json_object()), &timeline->points[0]);
    json_put(object, "steps", steps_json(timeline, route));
    return object;
}

static bool is_example(const struct why_group *group, uint64_t id)
{
    for (size_t i = 0; i < MIN(group->segments.count, FINDINGS_MAX); i++)
        for (size_t example = 0; example < WHY_EXAMPLES; example++)
            if (group->segments.items[i].examples[example] == id)
                return true;
    return false;
}

void transactions_put(json_t *page, const struct report *report, const struct survey *survey)
{
    const struct specimens *specimens = &survey->specimens;
    json_t *slowest = json_put(page, "slowest", json_array());
    json_t *examples = json_put(page, "examples", json_array());
    struct budget listed = {SPECIMENS_SLOWEST, LIST_BYTES_MAX}, named = listed, usual = listed;
    ARRAY_EACH (specimen, specimens->slow.list) {
        if (budget_is_left(&listed))
            budget_push(&listed, slowest, transaction_json(report, survey, specimen));
        else if (is_example(answer_group(&survey->why), specimen->id))
            budget_push(&named, examples, transaction_json(report, survey, specimen));
    }
    json_t *typical = json_put(page, "typical", json_array());
    for (size_t i = 0; i < specimens->typical_count; i++) {
        for (size_t stretch = 0; stretch < SPECIMEN_STRETCHES; stretch++) {
            const struct pick *specimen = &specimens->typical[i].nearest[stretch];
            if (specimen->timeline)
                budget_push(&usual, typical, transaction_json(report, survey, specimen));
        }
    }
}
