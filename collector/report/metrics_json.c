#include "report/metrics_json.h"

#include "base/must.h"
#include "report/stats_json.h"

json_t *metrics_json(const struct summary *summary, const struct series *series,
                     const struct percentiles *asked)
{
    json_t *object = MUST(json_object());
    const struct bottleneck bottleneck = summary_bottleneck(summary, series);
    for (uint32_t i = 0; i < summary->metrics.texts.count; i++) {
        const char *name = names_text(&summary->metrics, i);
        const struct series_metric *metric = series_metric(series, i);
        json_t *entry = json_put(object, name, json_object());
        json_put(entry, "overall", json_number(metric->overall.value));
        json_put(entry, "series",
                 distribution_json(metric->values.count ? &metric->values : NULL, asked));
        if (metric->overall.reason)
            json_put(entry, "reason", json_text(metric->overall.reason));
        if (metric->overall.estimated)
            json_put(entry, "estimated", json_true());
        if (bottleneck_has(bottleneck, topdown_part_find(name)))
            json_put(entry, "bottleneck", json_true());
    }
    return object;
}
