/* Metrics as text. */
#pragma once

#include "report/series_text.h"

/* The overall metrics of each row, and then the topdown tree of the last, with the percentiles
 * asked for if they fit across. */
void metrics_print_rows(const struct summary *summary, const struct series_rows *rows,
                        const struct percentiles *asked);
/* The metrics of each segment of one transaction, and of its total. */
void metrics_print_timeline(const struct timeline *timeline);
/* What qualifies the metrics of these traces, if anything does. */
void metrics_print_caveats(const struct summary *summary);
