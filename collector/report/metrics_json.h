/* Metrics as JSON. */
#pragma once

#include "formats/json.h"
#include "formats/stream.h"
#include "timeline/summary.h"

/* {NAME: {"overall", "series"}}, with "reason" beside a null, and "estimated" or "bottleneck" where
 * they are true. */
json_t *metrics_json(const struct summary *summary, const struct series *series);

/* Writes `,"metrics":{NAME: number or null}` for a stretch of a timeline, if its trace has any. */
void metrics_write(struct stream *out, const struct timeline *timeline, uint32_t from, uint32_t to);
