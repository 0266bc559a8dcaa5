#include "timeline/series.h"

static const struct series_metric absent = {
    .overall = {.value = NAN, .reason = OVERALL_NOT_AVAILABLE}};

static bool widen(void *items, uint32_t *count, uint32_t wanted, size_t item_bytes)
{
    if (wanted <= *count)
        return true;
    char *wider;
    memcpy(&wider, items, sizeof(wider));
    wider = reallocarray(wider, wanted, item_bytes);
    if (!wider)
        return false;
    memset(wider + *count * item_bytes, 0, (wanted - *count) * item_bytes);
    memcpy(items, &wider, sizeof(wider));
    *count = wanted;
    return true;
}

bool series_widen(struct series *series, uint32_t counters, uint32_t metrics)
{
    return widen(&series->counters, &series->counter_count, counters, sizeof(*series->counters)) &&
           widen(&series->metrics, &series->metric_count, metrics, sizeof(*series->metrics));
}

bool series_merge(struct series *into, const struct series *from)
{
    if (!series_widen(into, from->counter_count, from->metric_count))
        return false;
    distribution_merge(&into->ns, &from->ns);
    for (uint32_t i = 0; i < from->counter_count; i++)
        distribution_merge(&into->counters[i], &from->counters[i]);
    for (uint32_t i = 0; i < from->metric_count; i++)
        distribution_merge(&into->metrics[i].values, &from->metrics[i].values);
    return count_sums_merge(&into->sums, from->sums);
}

static bool first_of_its_set(const struct count_sums *list, const struct count_sums *entry)
{
    while (list->set != entry->set)
        list = list->next;
    return list == entry;
}

void series_finish(struct series *series, const struct names *metrics)
{
    for (uint32_t i = 0; i < series->metric_count; i++)
        series->metrics[i].overall = absent.overall;
    for (const struct count_sums *entry = series->sums; entry; entry = entry->next) {
        if (!first_of_its_set(series->sums, entry))
            continue;
        struct overall results[METRICS_MAX];
        overall_compute(entry->set, series->sums, results);
        for (size_t i = 0; i < entry->set->metrics.count; i++) {
            const int32_t metric = names_find(metrics, entry->set->metrics.items[i].name);
            if (isnan(series->metrics[metric].overall.value))
                series->metrics[metric].overall = results[i];
        }
    }
}

void series_free(struct series *series)
{
    distribution_free(&series->ns);
    for (uint32_t i = 0; i < series->counter_count; i++)
        distribution_free(&series->counters[i]);
    for (uint32_t i = 0; i < series->metric_count; i++)
        distribution_free(&series->metrics[i].values);
    free(series->counters);
    free(series->metrics);
    count_sums_free(series->sums);
    *series = (struct series){0};
}

const struct distribution *series_counter(const struct series *series, uint32_t counter)
{
    const bool had = counter < series->counter_count && series->counters[counter].count;
    return had ? &series->counters[counter] : NULL;
}

const struct series_metric *series_metric(const struct series *series, uint32_t metric)
{
    return metric < series->metric_count ? &series->metrics[metric] : &absent;
}
