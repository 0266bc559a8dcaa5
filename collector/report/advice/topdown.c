#include "report/advice/topdown.h"

#include "base/must.h"

void topdown_init(struct topdown *topdown, const struct profile *profile)
{
    *topdown = (struct topdown){.cpu = {"cpu", profile->cpu}};
    struct catalog *catalog = &topdown->catalog;
    catalog->info.items = &topdown->cpu;
    catalog->info.count = profile->cpu != NULL;
    const struct cpu_model *model = cpu_model_find(profile->cpu);
    for (uint32_t at = 0; at < profile->metrics.count && catalog->counter_count < COUNTERS_MAX;
         at++) {
        struct event_code code;
        if (!event_parse(model, profile->metrics.items[at].name, &code))
            continue;
        topdown->metrics[catalog->counter_count] = at;
        catalog->counters[catalog->counter_count++] = profile->metrics.items[at].name;
    }
    MUST(metric_set_make(catalog, &(struct metric_definitions){0}, &topdown->set,
                         &(struct error){""}) == 0);
}

void topdown_split(const struct topdown *topdown, const double *values,
                   double parts[TOPDOWN_PARTS_MAX])
{
    const struct metric_set *set = topdown->set;
    struct count_sums *list = NULL, *sums = MUST(count_sums_get(&list, set, 0));
    sums->count = 1;
    for (uint32_t column = 0; column < topdown->catalog.counter_count; column++) {
        sums->sums[column] = values[topdown->metrics[column]];
        sums->available |= (uint32_t)!isnan(sums->sums[column]) << column;
    }
    struct overall results[METRICS_MAX];
    overall_compute(set, list, results);
    count_sums_free(list);
    for (size_t part = 0; part < TOPDOWN_PARTS_MAX; part++)
        parts[part] = NAN;
    for (size_t at = 0; at < set->metrics.count; at++) {
        const struct topdown_part *part = set->metrics.items[at].part;
        if (part && part - topdown_parts < TOPDOWN_PARTS_MAX)
            parts[part - topdown_parts] = results[at].value;
    }
}

void topdown_free(struct topdown *topdown)
{
    metric_set_free(topdown->set);
}
