#include "report/metrics_json.h"

#include "base/must.h"
#include "report/stats_json.h"

enum { METRIC_DECIMALS = 6 };

json_t *metrics_json(const struct summary *summary, const struct series *series)
{
    json_t *object = MUST(json_object());
    const struct bottleneck bottleneck = summary_bottleneck(summary, series);
    for (uint32_t i = 0; i < summary->metrics.texts.count; i++) {
        const char *name = names_text(&summary->metrics, i);
        const struct series_metric *metric = series_metric(series, i);
        json_t *entry = json_put(object, name, json_object());
        json_put(entry, "overall", json_number(metric->overall.value));
        json_put(entry, "series",
                 metric->values.count ? stats_json(distribution_stats(&metric->values))
                                      : json_null());
        if (metric->overall.reason)
            json_put(entry, "reason", json_text(metric->overall.reason));
        if (metric->overall.estimated)
            json_put(entry, "estimated", json_true());
        if (bottleneck_has(bottleneck, topdown_part_find(name)))
            json_put(entry, "bottleneck", json_true());
    }
    return object;
}

void metrics_write(struct stream *out, const struct timeline *timeline, uint32_t from, uint32_t to)
{
    const struct metric_set *set = timeline->catalog->metrics;
    if (!set || !set->metrics.count)
        return;
    timeline_run_metrics(timeline, from, to);
    for (size_t i = 0; i < set->metrics.count; i++) {
        const char *name = set->metrics.items[i].name;
        const double value = metric_set_value(set, i);
        stream_text(out, i ? "," : ",\"metrics\":{");
        stream_json_string(out, name, strlen(name));
        stream_char(out, ':');
        if (from < to && isfinite(value))
            stream_fixed(out, value, METRIC_DECIMALS);
        else
            stream_text(out, "null");
    }
    stream_char(out, '}');
}
