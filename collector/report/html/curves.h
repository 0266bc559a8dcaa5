/* The shape of a distribution of times, as points to draw. */
#pragma once

#include "formats/json.h"
#include "timeline/distribution.h"

/* {"edges_ns": [bins + 1], "current": CURVE, "baseline": CURVE or null}, or null if both are empty.
 * CURVE is {"counts": [bins], "shares": [bins], "percentiles": [{"nines", "percent", "ns"}]}, where
 * two nines are p99, and the last is the maximum. `baseline` may be NULL. */
json_t *curves_json(const struct distribution *current, const struct distribution *baseline);
