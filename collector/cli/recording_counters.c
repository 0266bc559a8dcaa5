/* -c, and what a command needs in order to be counted. */
#include <errno.h>
#include <string.h>

#include "base/must.h"
#include "cli/recording.h"
#include "metrics/set.h"
#include "session/counters.h"

int recording_read_counters(struct recording *recording, const struct arguments *arguments,
                            struct error *error)
{
    ARRAY(char) lists = {0};
    size_t cursor = 0;
    for (const char *list; (list = option_next(arguments, "counters", &cursor));) {
        if (lists.count)
            lists.items[lists.count - 1] = ',';
        do
            MUST(ARRAY_PUSH(lists, *list));
        while (*list++);
    }
    if (!lists.count)
        return 0;
    const int status = counters_plan(lists.items, &recording->plan, error);
    free(lists.items);
    recording->options.counters = &recording->plan;
    if (status == 0 && *recording->plan.note)
        cli_say("%s", recording->plan.note);
    return status;
}

/* Tries them on a trace such as this recording's will be. */
static int check_metrics(const struct counter_plan *plan,
                         const struct metric_definitions *definitions, struct error *error)
{
    const struct cpu cpu = cpu_this();
    struct catalog_info info = {"cpu", cpu.id};
    struct catalog catalog = {
        .info = {&info, 1, 1}, .counter_count = plan->count, .ns_per_tick = 1};
    for (uint32_t i = 0; i < plan->count; i++)
        catalog.counters[i] = plan->counters[i].name;
    struct metric_set *set;
    int status = metric_set_make(&catalog, definitions, &set, error);
    if (status == 0)
        status = metric_sets_check(&set, 1, definitions, error);
    metric_set_free(set);
    return status;
}

int recording_read_metrics(struct recording *recording, const struct arguments *arguments,
                           struct error *error)
{
    struct metric_definitions definitions = {0};
    size_t cursor = 0;
    for (const char *text; (text = option_next(arguments, "metric", &cursor));) {
        if (definitions.count == METRICS_RECORDED_MAX || strlen(text) > RECORD_TEXT_BYTES_MAX)
            return error_set(error, E2BIG,
                             "a trace carries up to %d metrics, of %d bytes each. Give the rest to "
                             "'report'.",
                             METRICS_RECORDED_MAX, RECORD_TEXT_BYTES_MAX);
        char key[32];
        definitions.texts[definitions.count++] = text;
        snprintf(key, sizeof(key), METRIC_INFO_KEY, (int)definitions.count);
        recording_add_fact(recording, key, text);
    }
    return definitions.count ? check_metrics(&recording->plan, &definitions, error) : 0;
}

/* NULL if the allocator serves them all by itself. */
static const char *counter_needing_library(const struct recording *recording)
{
    const char *preloads = getenv("LD_PRELOAD");
    const bool has_jemalloc =
        recording->launch.has_jemalloc || (preloads && strstr(preloads, "libjemalloc"));
    for (uint32_t i = 0; i < recording->plan.count; i++) {
        const enum event_source source = recording->plan.counters[i].code.source;
        if (source == SOURCE_ALLOCATIONS || (source >= SOURCE_ALLOCATED_BYTES && !has_jemalloc))
            return recording->plan.counters[i].name;
    }
    return NULL;
}

int recording_preload_counters(const struct recording *recording, struct error *error)
{
    const char *name = counter_needing_library(recording);
    if (name && recording->launch.is_static && recording->launch.probes.probes.count)
        return error_set(error, ENOTSUP,
                         "cannot count %s: %s is statically linked, so its allocator cannot be "
                         "reached. Link it dynamically; or with jemalloc, which counts bytes.",
                         name, recording->launch.path);
    if (name && recording->launch.new_avoids_malloc)
        return error_set(error, ENOTSUP,
                         "cannot count %s: this program's operator new does not call malloc. With "
                         "jemalloc, allocated-bytes and freed-bytes do count it.",
                         name);
    const char *preloads = getenv("LD_PRELOAD");
    if (name && preloads && strstr(preloads, "malloc") && !strstr(preloads, "libnanolap-alloc"))
        return error_set(error, ENOTSUP,
                         "cannot count %s: an allocator in LD_PRELOAD would come first. Put "
                         "libnanolap-alloc.so before it there.",
                         name);
    return name ? launch_preload("libnanolap-alloc.so", error) : 0;
}
