#include "report/tree/metric_text.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/units.h"

double metric_ns(const struct profile_metric *metric)
{
    static const struct {
        const char *unit;
        double ns;
    } times[] = {{"ns", 1}, {"us", 1e3}, {"ms", 1e6}, {"s", 1e9}, {"sec", 1e9}};
    for (size_t i = 0; i < COUNT_OF(times); i++)
        if (strcmp(metric->unit, times[i].unit) == 0)
            return times[i].ns;
    return NAN;
}

struct term_text metric_text(const struct profile_metric *metric, double value)
{
    const double ns = metric_ns(metric);
    const bool countable = value >= 0 && value < 0x1p63;
    struct label label;
    if (!isnan(ns) && fabs(value * ns) < 1e18)
        label = units_duration(value * ns);
    else if (countable && strcmp(metric->unit, "bytes") == 0)
        label = units_bytes((uint64_t)value);
    else if (countable && value < 1e8 && value == rint(value))
        label = units_count((uint64_t)value);
    else
        return term_number(value);
    return term_text(label.text, TERM_COLUMNS);
}
