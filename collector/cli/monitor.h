/* Live statistics of a recording, for `top` and for --openmetrics. */
#pragma once

#include "cli/recording.h"
#include "formats/openmetrics.h"
#include "session/live.h"

extern const struct option_spec monitor_options[]; /* --openmetrics, --interval */

/* Set `live.query.options` and the next two as needed, and leave the rest zero. */
struct monitor {
    struct live live;
    bool has_recent;
    const char *trace_path;       /* which the OpenMetrics file must not replace */
    struct summary whole, recent; /* filled by the collector thread, under live.lock */
    int64_t interval_ns, due_ns;

    const char *path; /* of the OpenMetrics file, or NULL */
    char *recorder;
    struct openmetrics metrics;
    bool is_open;
};

/* Puts itself before the recording's output, which may be NULL. Whatever the result, call
 * monitor_free(). */
int monitor_open(struct monitor *monitor, struct recording *recording,
                 const struct arguments *arguments, struct error *error);
/* True once in each interval. */
bool monitor_is_due(struct monitor *monitor);
/* Replaces the OpenMetrics file, if there is one. */
int monitor_export(struct monitor *monitor, struct error *error);
void monitor_free(struct monitor *monitor);
