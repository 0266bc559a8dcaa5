/* The shapes that several commands' JSON shares. */
#pragma once

#include "formats/json.h"
#include "timeline/distribution.h"

/* STATS: {"count", "min", "mean", "stddev", "p50", "p90", "p95", "p99", "p999", "max"}. With a
 * count of 0, the rest are null. */
json_t *stats_json(struct stats stats);
