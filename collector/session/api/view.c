#include "session/api/view.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#include "session/api/call.h"

static void show_names(struct view *view, const struct catalog *catalog)
{
    memcpy(view->counter_names, catalog->counters, catalog->counter_count * sizeof(char *));
    for (size_t i = 0; i < MIN(catalog->metrics->metrics.count, METRICS_MAX); i++)
        view->metric_names[i] = catalog->metrics->metrics.items[i].name;
}

static void show_point(struct nanolap_point *shown, const struct timeline *timeline, uint32_t index)
{
    const struct point *point = &timeline->points[index];
    *shown = (struct nanolap_point){.name = names_text(timeline->catalog->names, point->name),
                                    .at_ns = timeline_ns(timeline, 0, index),
                                    .tid = point->tid,
                                    .data_count = kinds[point->kind].data_values,
                                    .follows_handoff = point->waited};
    for (size_t i = 0; i < shown->data_count; i++)
        shown->data[i] = point->data[i];
    if (point->kind == KIND_TAG)
        memcpy(shown->tag, point->tag, strnlen(point->tag, TAG_BYTES));
}

bool view_show(struct view *view, const struct timeline *timeline)
{
    if (!ARRAY_RESERVE(view->points, timeline->count))
        return false;
    if (!view->timeline)
        show_names(view, timeline->catalog);
    for (uint32_t i = 0; i < timeline->count; i++)
        show_point(&view->points.items[i], timeline, i);
    view->timeline = timeline;
    view->shown = (struct nanolap_timeline){.id = timeline->id,
                                            .pid = timeline->pid,
                                            .start_ns = timeline_start_ns(timeline),
                                            .total_ns = timeline_total_ns(timeline),
                                            .points = view->points.items,
                                            .point_count = timeline->count,
                                            .counter_names = view->counter_names,
                                            .metric_names = view->metric_names};
    return true;
}

static int fail(int code, const char *name)
{
    struct call call;
    call_begin(&call);
    return call_end(&call, error_set(&call.error, code, "%s: %s", name ? name : "NULL",
                                     code == EINVAL   ? "that is no stretch of the timeline"
                                     : code == ENOENT ? "it is not being recorded"
                                                      : "it was not measured in that stretch"));
}

/* NULL unless the stretch is one of the timeline's. */
static const struct timeline *behind(const struct nanolap_timeline *shown, size_t from, size_t to)
{
    return shown && from < to && to < shown->point_count ? ((const struct view *)shown)->timeline
                                                         : NULL;
}

/* The place of a counter or a metric, or a failure that has been described. */
static int32_t look_up(int32_t (*find)(const struct metric_set *, const char *),
                       const struct timeline *timeline, const char *name)
{
    const int32_t place = timeline && name ? find(timeline->catalog->metrics, name) : -ENOENT;
    return place < 0 ? fail(timeline ? ENOENT : EINVAL, name) : place;
}

int nanolap_counter(const struct nanolap_timeline *shown, const char *name, size_t from, size_t to,
                    int64_t *delta)
{
    const struct timeline *timeline = behind(shown, from, to);
    const int32_t column = look_up(metric_set_column, timeline, name);
    if (column < 0)
        return column;
    const int64_t found = timeline_delta(timeline, from, to, column);
    if (found == COUNTER_NONE)
        return fail(ENODATA, name);
    *delta = found;
    return 0;
}

int nanolap_metric(const struct nanolap_timeline *shown, const char *name, size_t from, size_t to,
                   double *value)
{
    const struct timeline *timeline = behind(shown, from, to);
    const int32_t metric = look_up(metric_set_find, timeline, name);
    if (metric < 0)
        return metric;
    timeline_run_metrics(timeline, from, to);
    const double found = metric_set_value(timeline->catalog->metrics, metric);
    if (!isfinite(found))
        return fail(ENODATA, name);
    *value = found;
    return 0;
}

int nanolap_os_state(const struct nanolap_timeline *shown, size_t from, size_t to,
                     struct nanolap_os_state *state)
{
    const struct timeline *timeline = behind(shown, from, to);
    if (!timeline)
        return fail(EINVAL, "OS state");
    const struct catalog *catalog = timeline->catalog;
    int64_t sums[OS_COLUMN_COUNT];
    for (uint32_t i = 0; i < OS_COLUMN_COUNT; i++) {
        const uint32_t column = catalog->counter_count + i;
        if (column >= timeline->columns ||
            (sums[i] = timeline_delta(timeline, from, to, column)) == COUNTER_NONE)
            return fail(ENODATA, "OS state");
    }
    *state = (struct nanolap_os_state){catalog_ns(catalog, 0, sums[OS_PREEMPTED_TICKS]),
                                       catalog_ns(catalog, 0, sums[OS_BLOCKED_TICKS]),
                                       sums[OS_SWITCHES], sums[OS_MIGRATIONS], sums[OS_FAULTS]};
    return 0;
}
