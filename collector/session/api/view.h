/* A timeline as the host's callback sees it. */
#pragma once

#include "metrics/set.h"
#include "nanolap_session.h"
#include "timeline/timeline.h"

/* Start from all zeros, for one trace; free(points.items) releases it. */
struct view {
    struct nanolap_timeline shown; /* first, so that the calls on it can find the rest */
    const struct timeline *timeline;
    ARRAY(struct nanolap_point) points;
    const char *counter_names[COUNTERS_MAX + 1], *metric_names[METRICS_MAX + 1];
};

/* False when memory is short. */
bool view_show(struct view *view, const struct timeline *timeline);
