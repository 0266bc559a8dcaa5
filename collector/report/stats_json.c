#include "report/stats_json.h"

#include "base/must.h"

json_t *stats_json(struct stats stats)
{
    const struct {
        const char *key;
        double value;
    } fields[] = {{"min", stats.min}, {"mean", stats.mean}, {"stddev", stats.stddev},
                  {"p50", stats.p50}, {"p90", stats.p90},   {"p95", stats.p95},
                  {"p99", stats.p99}, {"p999", stats.p999}, {"max", stats.max}};
    json_t *object = MUST(json_object());
    json_put(object, "count", json_count(stats.count));
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        json_put(object, fields[i].key, json_number(fields[i].value));
    return object;
}
