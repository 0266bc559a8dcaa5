/* What the names of an expression read from a timeline. Operands 0 and 1 are points' names, or
 * negative for a name that is not defined; operand 2 is an index, a column or a metric. */
#pragma once

#include "expr/expr.h"
#include "timeline/timeline.h"

enum { OPERAND_INDEX = 2, OPERAND_IS_METRIC };

#define MEASURE_LOADER(name) \
    struct value name(const struct expr_binding *binding, const void *subject)

MEASURE_LOADER(load_total);
MEASURE_LOADER(load_start);
MEASURE_LOADER(load_waited);
MEASURE_LOADER(load_preempted);
MEASURE_LOADER(load_blocked);
MEASURE_LOADER(load_id);
MEASURE_LOADER(load_pid);
MEASURE_LOADER(load_tid);
MEASURE_LOADER(load_points);
MEASURE_LOADER(load_counter);

MEASURE_LOADER(load_has);
MEASURE_LOADER(load_count);
MEASURE_LOADER(load_at);
MEASURE_LOADER(load_data);
MEASURE_LOADER(load_sum);
MEASURE_LOADER(load_tag);
MEASURE_LOADER(load_key);
MEASURE_LOADER(load_point_tid);

MEASURE_LOADER(load_time);
MEASURE_LOADER(load_region);
MEASURE_LOADER(load_delta);
