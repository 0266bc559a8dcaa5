/* The input's lines are a list of counters, a CPU, a --metric and a --by. */
#include <string.h>

#include "metrics/plan.h"
#include "metrics/set.h"
#include "timeline/measure.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void evaluate(const struct catalog *catalog, const char *source)
{
    static const struct point points[] = {{.ticks = 1, .kind = KIND_TAG, .tag = "12"},
                                          {.ticks = 9, .name = 1, .kind = KIND_DATA2}};
    static const int64_t deltas[2 * COUNTERS_MAX] = {0, 7, 5, 0, 3, COUNTER_NONE, 11};
    struct measure *measure;
    struct error error;
    if (measure_compile(source, MEASURE_VALUE, &measure, &error) < 0)
        return;
    measure_evaluate(measure, &(struct timeline){.catalog = catalog,
                                                 .count = 2,
                                                 .points = points,
                                                 .deltas = deltas,
                                                 .columns = catalog->counter_count});
    measure_check(measure, &catalog, 1, &error);
    measure_free(measure);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size), *rest = text;
    const char *lines[4];
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        lines[i] = strsep(&rest, "\n") ?: "";
    struct error error;
    struct cpu cpu;
    struct counter_plan plan;
    struct names names = {0};
    struct catalog_info info = {"cpu", lines[1]};
    struct catalog catalog = {.names = &names, .info = {&info, 1}, .ns_per_tick = 1};
    names_add(&names, "a", 1);
    names_add(&names, "b", 1);
    if (cpu_parse(lines[1], &cpu, &error) == 0 && plan_make(&cpu, lines[0], &plan, &error) == 0)
        for (; catalog.counter_count < plan.count; catalog.counter_count++)
            catalog.counters[catalog.counter_count] = plan.counters[catalog.counter_count].name;
    struct metric_set *set;
    metric_set_make(&catalog, &(struct metric_definitions){{lines[2]}, 1}, &set, &error);
    catalog.metrics = set;
    evaluate(&catalog, lines[3]);
    metric_set_free(set);
    names_free(&names);
    free(text);
    return 0;
}
