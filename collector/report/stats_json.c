#include "report/stats_json.h"

#include "base/must.h"

static json_t *stats_json(struct stats stats)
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

json_t *distribution_json(const struct distribution *values, const struct percentiles *asked)
{
    if (!values)
        return json_null();
    json_t *stats = stats_json(distribution_stats(values));
    if (!asked->count)
        return stats;
    double found[PERCENTILES_MAX];
    distribution_percentiles(values, asked->percents, found, asked->count);
    json_t *percentiles = json_put(stats, "percentiles", json_object());
    for (size_t i = 0; i < asked->count; i++) {
        char key[32];
        snprintf(key, sizeof(key), "%.15g", asked->percents[i]);
        json_put(percentiles, key, json_number(found[i]));
    }
    return stats;
}
