#include "timeline/measure_load.h"

#include <string.h>

#include "metrics/set.h"

#define TIMELINE ((const struct timeline *)subject)

/* The last point of this name before place `end`, or -1. */
static int32_t find_before(const struct timeline *timeline, int32_t name, int32_t end)
{
    while (--end >= 0 && timeline->points[end].name != name) {
    }
    return MAX(end, -1);
}

static int32_t find_last(const struct timeline *timeline, int32_t name)
{
    return find_before(timeline, name, (int32_t)timeline->count);
}

static const struct point *last_point(const struct expr_binding *binding,
                                      const struct timeline *timeline)
{
    const int32_t at = find_last(timeline, binding->operands[0]);
    return at < 0 ? NULL : &timeline->points[at];
}

static struct value count_between(const struct expr_binding *binding,
                                  const struct timeline *timeline, uint32_t from, uint32_t to)
{
    const uint32_t index = (uint32_t)binding->operands[OPERAND_INDEX];
    if (binding->operands[OPERAND_IS_METRIC]) {
        timeline_run_metrics(timeline, from, to);
        return value_real(metric_set_value(timeline->catalog->metrics, index));
    }
    const int64_t count = timeline_delta(timeline, from, to, index);
    return count == COUNTER_NONE ? value_null() : value_integer(count);
}

MEASURE_LOADER(load_total)
{
    (void)binding;
    return value_real(timeline_total_ns(subject));
}

MEASURE_LOADER(load_start)
{
    (void)binding;
    return value_real(timeline_start_ns(subject));
}

MEASURE_LOADER(load_waited)
{
    (void)binding;
    const struct point *points = TIMELINE->points;
    int64_t ticks = 0;
    for (uint32_t i = 1; i < TIMELINE->count; i++)
        ticks += points[i].waited ? points[i].ticks - points[i - 1].ticks : 0;
    return value_real(catalog_ns(TIMELINE->catalog, 0, ticks));
}

static struct value os_ns(const struct timeline *timeline, enum os_column which)
{
    const uint32_t column = timeline->catalog->counter_count + which;
    const int64_t ticks = column < timeline->columns
                              ? timeline_delta(timeline, 0, timeline->count - 1, column)
                              : COUNTER_NONE;
    return ticks == COUNTER_NONE ? value_null()
                                 : value_real(catalog_ns(timeline->catalog, 0, ticks));
}

MEASURE_LOADER(load_preempted)
{
    (void)binding;
    return os_ns(subject, OS_PREEMPTED_TICKS);
}

MEASURE_LOADER(load_blocked)
{
    (void)binding;
    return os_ns(subject, OS_BLOCKED_TICKS);
}

MEASURE_LOADER(load_id)
{
    (void)binding;
    return value_integer((int64_t)TIMELINE->id);
}

MEASURE_LOADER(load_pid)
{
    (void)binding;
    return value_integer(TIMELINE->pid);
}

MEASURE_LOADER(load_tid)
{
    (void)binding;
    return value_integer(TIMELINE->points[0].tid);
}

MEASURE_LOADER(load_points)
{
    (void)binding;
    return value_integer(TIMELINE->count);
}

MEASURE_LOADER(load_counter)
{
    return count_between(binding, subject, 0, TIMELINE->count - 1);
}

MEASURE_LOADER(load_has)
{
    return value_integer(last_point(binding, subject) != NULL);
}

MEASURE_LOADER(load_count)
{
    int64_t count = 0;
    for (uint32_t i = 0; i < TIMELINE->count; i++)
        count += TIMELINE->points[i].name == binding->operands[0];
    return value_integer(count);
}

MEASURE_LOADER(load_at)
{
    const int32_t at = find_last(subject, binding->operands[0]);
    return at < 0 ? value_null() : value_real(timeline_ns(subject, 0, (uint32_t)at));
}

MEASURE_LOADER(load_data)
{
    const struct point *point = last_point(binding, subject);
    const int32_t index = binding->operands[OPERAND_INDEX];
    return point && index < kinds[point->kind].data_values ? value_integer(point->data[index])
                                                           : value_null();
}

MEASURE_LOADER(load_sum)
{
    const int32_t index = binding->operands[OPERAND_INDEX];
    __int128 sum = 0;
    bool any = false;
    for (uint32_t i = 0; i < TIMELINE->count; i++) {
        const struct point *point = &TIMELINE->points[i];
        if (point->name == binding->operands[0] && index < kinds[point->kind].data_values) {
            sum += point->data[index];
            any = true;
        }
    }
    if (!any)
        return value_null();
    return sum == (int64_t)sum ? value_integer((int64_t)sum) : value_real((double)sum);
}

MEASURE_LOADER(load_tag)
{
    const struct point *point = last_point(binding, subject);
    return point && point->kind == KIND_TAG ? value_text(point->tag, strnlen(point->tag, TAG_BYTES))
                                            : value_null();
}

MEASURE_LOADER(load_key)
{
    const struct point *point = last_point(binding, subject);
    return point && kind_is_handoff(point->kind) ? value_integer(point->data[0]) : value_null();
}

MEASURE_LOADER(load_point_tid)
{
    const struct point *point = last_point(binding, subject);
    return point ? value_integer(point->tid) : value_null();
}

MEASURE_LOADER(load_time)
{
    const int32_t to = find_last(subject, binding->operands[1]);
    const int32_t from = find_before(subject, binding->operands[0], to);
    return from < 0 ? value_null() : value_real(timeline_ns(subject, (uint32_t)from, (uint32_t)to));
}

/* Only outermost activations count, as in a call tree. */
MEASURE_LOADER(load_region)
{
    int64_t ticks = 0, entered = 0;
    uint32_t depth = 0;
    bool any = false;
    for (uint32_t i = 0; i < TIMELINE->count; i++) {
        const struct point *point = &TIMELINE->points[i];
        if (point->name == binding->operands[0] && depth++ == 0) {
            entered = point->ticks;
        } else if (point->name == binding->operands[1] && depth && --depth == 0) {
            ticks += point->ticks - entered;
            any = true;
        }
    }
    return any ? value_real(catalog_ns(TIMELINE->catalog, 0, ticks)) : value_null();
}

MEASURE_LOADER(load_delta)
{
    const int32_t to = find_last(subject, binding->operands[1]);
    const int32_t from = find_before(subject, binding->operands[0], to);
    return from < 0 ? value_null() : count_between(binding, subject, (uint32_t)from, (uint32_t)to);
}
