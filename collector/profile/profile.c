#include "profile/profile.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#include "base/must.h"

static uint32_t intern(struct names *names, const char *text, size_t length)
{
    const int32_t name = names_add(names, text, length);
    MUST(name >= 0);
    return (uint32_t)name;
}

const char *profile_text(struct profile *profile, const char *text)
{
    if (!text)
        return NULL;
    return names_text(&profile->strings, intern(&profile->strings, text, strlen(text)));
}

uint32_t profile_name(struct profile *profile, const char *text, size_t length)
{
    return intern(&profile->names, text, length);
}

void profile_note(struct profile *profile, const char *format, ...)
{
    char *text = NEW_FORMATTED(format);
    MUST(ARRAY_PUSH(profile->notes, profile_text(profile, text)));
    free(text);
}

uint32_t profile_append(struct profile *profile, uint32_t parent, uint32_t name)
{
    const struct profile_node node = {.parent = parent, .name = name, .id = NODE_NONE};
    MUST(ARRAY_PUSH(profile->nodes, node));
    return (uint32_t)profile->nodes.count - 1;
}

uint32_t profile_child(struct profile *profile, uint32_t parent, uint32_t name)
{
    const uint64_t key = (uint64_t)parent << 32 | name;
    const uint64_t found = map_get(&profile->node_index, key);
    if (found)
        return (uint32_t)found - 1;
    MUST(map_put(&profile->node_index, key, profile->nodes.count + 1));
    return profile_append(profile, parent, name);
}

uint32_t profile_add_thread(struct profile *profile, struct profile_thread thread)
{
    thread.name = profile_text(profile, thread.name ? thread.name : "");
    MUST(ARRAY_PUSH(profile->threads, thread));
    return (uint32_t)profile->threads.count - 1;
}

/* Makes room for every cell so far. */
static void metric_reserve(struct profile_metric *metric, size_t cell_count)
{
    if (LIKELY(cell_count <= metric->capacity))
        return;
    const size_t capacity = MAX(cell_count, metric->capacity * 2);
    for (int scope = 0; scope < SCOPE_COUNT; scope++)
        metric->cells[scope] = MUST(reallocarray(metric->cells[scope], capacity, sizeof(double)));
    metric->capacity = capacity;
}

static void metric_clear_cell(struct profile_metric *metric, size_t cell)
{
    metric->cells[EXCLUSIVE][cell] = metric->cells[INCLUSIVE][cell] = metric_identity(metric);
}

uint32_t profile_add_metric(struct profile *profile, struct profile_metric metric)
{
    metric.name = profile_text(profile, metric.name);
    metric.unit = profile_text(profile, metric.unit ? metric.unit : "");
    metric.present = NULL;
    metric.capacity = 0;
    for (int scope = 0; scope < SCOPE_COUNT; scope++)
        metric.cells[scope] = metric.nodes[scope] = NULL;
    metric_reserve(&metric, profile->cells.count + 1);
    for (size_t cell = 0; cell < profile->cells.count; cell++)
        metric_clear_cell(&metric, cell);
    MUST(ARRAY_PUSH(profile->metrics, metric));
    return (uint32_t)profile->metrics.count - 1;
}

uint32_t profile_cell(struct profile *profile, uint32_t node, uint32_t thread)
{
    /* Most nodes run on one thread, so the first cell stays out of the index. */
    uint32_t *first = &profile->nodes.items[node].first_cell;
    if (*first && profile->cells.items[*first - 1].thread == thread)
        return *first - 1;
    const uint64_t key = (uint64_t)node << 32 | thread;
    const uint64_t found = *first ? map_get(&profile->cell_index, key) : 0;
    if (found)
        return (uint32_t)found - 1;
    const size_t cell = profile->cells.count;
    if (*first)
        MUST(map_put(&profile->cell_index, key, cell + 1));
    else
        *first = (uint32_t)cell + 1;
    MUST(ARRAY_PUSH(profile->cells, (struct profile_cell){node, thread}));
    ARRAY_EACH (metric, profile->metrics) {
        metric_reserve(metric, cell + 1);
        metric_clear_cell(metric, cell);
    }
    return (uint32_t)cell;
}

void profile_add(struct profile *profile, uint32_t cell, uint32_t metric, double value)
{
    const struct profile_metric *column = &profile->metrics.items[metric];
    double *held = &column->cells[column->given][cell];
    *held = metric_combine(column, *held, value);
}

void profile_set(struct profile *profile, uint32_t cell, uint32_t metric, double exclusive,
                 double inclusive)
{
    profile->metrics.items[metric].cells[EXCLUSIVE][cell] = exclusive;
    profile->metrics.items[metric].cells[INCLUSIVE][cell] = inclusive;
}

void profile_free(struct profile *profile)
{
    ARRAY_EACH (metric, profile->metrics) {
        for (int scope = 0; scope < SCOPE_COUNT; scope++) {
            free(metric->cells[scope]);
            free(metric->nodes[scope]);
        }
        free(metric->present);
    }
    free(profile->nodes.items);
    free(profile->threads.items);
    free(profile->metrics.items);
    free(profile->cells.items);
    free(profile->runs.items);
    free(profile->notes.items);
    names_free(&profile->names);
    names_free(&profile->strings);
    map_free(&profile->node_index);
    map_free(&profile->cell_index);
    *profile = (struct profile){0};
}

int32_t profile_find_metric(const struct profile *profile, const char *name)
{
    for (size_t metric = 0; metric < profile->metrics.count; metric++)
        if (strcmp(profile->metrics.items[metric].name, name) == 0)
            return (int32_t)metric;
    return -ENOENT;
}

int32_t profile_calls_metric(const struct profile *profile)
{
    const int32_t calls = profile_find_metric(profile, METRIC_CALLS);
    return calls >= 0 ? calls : profile_find_metric(profile, "visits");
}

int32_t profile_main_metric(const struct profile *profile)
{
    static const char *const preferred[] = {METRIC_NS, "time", "cycles", "CPU_CLK_UNHALTED.THREAD"};
    for (size_t i = 0; i < COUNT_OF(preferred); i++) {
        const int32_t metric = profile_find_metric(profile, preferred[i]);
        if (metric >= 0)
            return metric;
    }
    return profile->metrics.count ? 0 : -ENOENT;
}

double metric_identity(const struct profile_metric *metric)
{
    return metric->combine == COMBINE_SUM ? 0 : NAN;
}

double metric_combine(const struct profile_metric *metric, double a, double b)
{
    if (LIKELY(metric->combine == COMBINE_SUM))
        return a + b;
    return metric->combine == COMBINE_MIN ? fmin(a, b) : fmax(a, b);
}

double profile_value(const struct profile *profile, uint32_t node, uint32_t metric,
                     enum profile_scope scope)
{
    const struct profile_metric *column = &profile->metrics.items[metric];
    return column->present && !column->present[node] ? NAN : column->nodes[scope][node];
}

double profile_total(const struct profile *profile, uint32_t metric)
{
    const struct profile_metric *column = &profile->metrics.items[metric];
    double total = metric_identity(column);
    for (uint32_t root = 0; root < profile->nodes.count; root = profile->nodes.items[root].end)
        total = metric_combine(column, total, column->nodes[INCLUSIVE][root]);
    return total;
}
