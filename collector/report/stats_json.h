/* The shapes that several commands' JSON shares. */
#pragma once

#include "formats/json.h"
#include "report/report.h"
#include "timeline/distribution.h"

/* STATS: {"count", "min", "mean", "stddev", "p50", "p90", "p95", "p99", "p999", "max"}, with
 * "percentiles" if any are asked for. With a count of 0, the rest are null. Null for NULL. */
json_t *distribution_json(const struct distribution *values, const struct percentiles *asked);
