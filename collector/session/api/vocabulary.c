#include "session/api/vocabulary.h"

#include "metrics/set.h"
#include "timeline/measure.h"

struct vocabulary {
    struct names names;
    struct catalog catalog;
    int64_t last_id;
};

static void learn(struct vocabulary *vocabulary, struct record record)
{
    catalog_apply(&vocabulary->catalog, &record, NULL);
}

static bool learn_probe(const struct probe *probe, void *context)
{
    struct vocabulary *vocabulary = context;
    for (unsigned half = 0; half <= kind_is_scope(probe->kind); half++)
        learn(vocabulary,
              (struct record){RECORD_PROBE,
                              .probe = {++vocabulary->last_id, probe->kind + half, probe->line},
                              .texts = {probe->name, probe->file, probe->function, probe->module}});
    return false;
}

int vocabulary_check(const char *expression, const struct runtime *runtime,
                     const struct counter_plan *plan, struct error *error)
{
    struct measure *measure;
    int status = measure_compile(expression, MEASURE_CONDITION, &measure, error);
    if (status < 0)
        return status;
    struct vocabulary vocabulary = {0};
    catalog_init(&vocabulary.catalog, &vocabulary.names);
    const struct cpu cpu = cpu_this();
    learn(&vocabulary, (struct record){RECORD_INFO, .key = "cpu", .value = cpu.id});
    for (uint32_t i = 0; i < plan->count; i++)
        learn(&vocabulary,
              (struct record){RECORD_COUNTER, .counter = {i}, .name = plan->counters[i].name});
    runtime->find_probe(learn_probe, &vocabulary);
    struct metric_set *metrics = NULL;
    const struct catalog *catalog = &vocabulary.catalog;
    status = metric_set_make(catalog, &(struct metric_definitions){0}, &metrics, error);
    vocabulary.catalog.metrics = metrics;
    if (status == 0) {
        status = measure_check(measure, &catalog, 1, error);
        metric_set_free(metrics);
    }
    catalog_free(&vocabulary.catalog);
    names_free(&vocabulary.names);
    measure_free(measure);
    return status;
}
