/* Metrics as JSON. */
#pragma once

#include "formats/json.h"
#include "report/report.h"

/* {NAME: {"overall", "series"}}, with "reason" beside a null, and "estimated" or "bottleneck" where
 * they are true. */
json_t *metrics_json(const struct summary *summary, const struct series *series,
                     const struct percentiles *asked);
