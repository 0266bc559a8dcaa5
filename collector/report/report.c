#include "report/report.h"

#include <errno.h>
#include <math.h>

#include "base/must.h"

static bool percentile_add(struct percentiles *percentiles, double percent)
{
    double *percents = percentiles->percents;
    size_t at = 0;
    while (at < percentiles->count && percents[at] < percent)
        at++;
    if (at < percentiles->count && percents[at] == percent)
        return true;
    if (percentiles->count == PERCENTILES_MAX)
        return false;
    memmove(percents + at + 1, percents + at, (percentiles->count++ - at) * sizeof(*percents));
    percents[at] = percent;
    return true;
}

int percentiles_parse(struct percentiles *percentiles, const char *list, struct error *error)
{
    for (const char *at = list;; at++) {
        at += strspn(at, " pP");
        char *rest;
        const double percent = strtod(at, &rest);
        const bool valid = rest != at && percent >= 0 && percent <= 100;
        at = rest + strspn(rest, " %");
        if (!valid || (*at && *at != ','))
            return error_set(
                error, EINVAL,
                "--percentiles takes numbers from 0 to 100, such as 50,99.99, not '%s'", list);
        if (!percentile_add(percentiles, percent))
            return error_set(error, EINVAL, "--percentiles takes at most %d", PERCENTILES_MAX);
        if (!*at)
            return 0;
    }
}

static void recording_add(struct report *report, const char *path, const struct catalog *catalog)
{
    const double duration_ns = catalog_ns(catalog, catalog->origin_ticks, catalog->latest_ticks);
    const struct report_recording recording = {path, catalog, duration_ns > 0 ? duration_ns : NAN};
    MUST(ARRAY_PUSH(report->recordings, recording));
    report->events += catalog->events;
    report->lost_events += catalog->lost_events;
    report->resolution_ns = fmax(report->resolution_ns, catalog->resolution_ns);
    report->probe_cost_ns = fmax(report->probe_cost_ns, catalog->probe_cost_ns);
    report->counter_cost_ns = fmax(report->counter_cost_ns, catalog->counter_cost_ns);
    ARRAY_EACH (probe, catalog->probes) {
        if (!probe->source.name || !(probe->was_enabled || probe->hits))
            continue;
        report->points.items[probe->name].hits += probe->hits;
        report->points.items[probe->name].kinds |= 1U << probe->source.kind;
    }
}

static int reason_order(const void *left, const void *right)
{
    const struct report_reason *a = left, *b = right;
    if (a->outcome != b->outcome)
        return (int)a->outcome - (int)b->outcome;
    return a->count != b->count ? (a->count < b->count ? 1 : -1) : a->name - b->name;
}

static void reasons_list(struct report *report)
{
    for (size_t name = 0; name < report->tally->by_name.count; name++) {
        for (enum outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++) {
            const uint64_t count = report->tally->by_name.items[name].counts[outcome];
            if (count)
                MUST(ARRAY_PUSH(report->reasons, (struct report_reason){outcome, name, count}));
        }
    }
    if (report->reasons.count)
        qsort(report->reasons.items, report->reasons.count, sizeof(*report->reasons.items),
              reason_order);
}

static int category_order(const void *left, const void *right, void *totals)
{
    const uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    const struct series *series = totals;
    if (series[a].ns.count != series[b].ns.count)
        return series[a].ns.count < series[b].ns.count ? 1 : -1;
    return (a > b) - (a < b);
}

static void categories_list(struct report *report)
{
    struct series *totals = report->summary->categories.items;
    for (uint32_t category = 0; category < report->summary->categories.count; category++)
        if (totals[category].ns.count)
            MUST(ARRAY_PUSH(report->category_order, category));
    if (report->category_order.count)
        qsort_r(report->category_order.items, report->category_order.count, sizeof(uint32_t),
                category_order, totals);
}

void report_init(struct report *report, const struct query *query, const struct summary *summary,
                 char *const *paths)
{
    *report = (struct report){
        .summary = summary,
        .tally = &query->tally,
        .names = &query->names,
        .categories = &query->categories,
        .options = &query->options,
        .transactions = summary->total.ns.count,
        .resolution_ns = NAN,
        .probe_cost_ns = NAN,
        .counter_cost_ns = NAN,
    };
    report->points.count = report->points.capacity = query->names.texts.count;
    report->points.items = MUST(calloc(report->points.count + 1, sizeof(*report->points.items)));
    for (size_t i = 0; i < query->catalogs.count; i++)
        recording_add(report, paths[i], query->catalogs.items[i]);
    reasons_list(report);
    if (query->options.by)
        categories_list(report);
}

void report_free(struct report *report)
{
    free(report->recordings.items);
    free(report->points.items);
    free(report->reasons.items);
    free(report->category_order.items);
}

const char *outcome_class(enum outcome outcome)
{
    return outcome == OUTCOME_CANCELLED   ? "cancelled"
           : outcome == OUTCOME_ABANDONED ? "abandoned"
                                          : "incomplete";
}

double route_share(const struct route *route, uint32_t segment)
{
    const double total_ns = distribution_sum(&route->total.ns);
    return total_ns > 0 ? distribution_sum(&route->segments[segment].ns) / total_ns : NAN;
}

static int largest_first(const void *left, const void *right, void *context)
{
    const struct route *route = context;
    const uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    const double a_ns = distribution_sum(&route->segments[a].ns);
    const double b_ns = distribution_sum(&route->segments[b].ns);
    return a_ns != b_ns ? (a_ns < b_ns ? 1 : -1) : (a > b) - (a < b);
}

bool *route_largest_segments(const struct route *route, uint32_t most)
{
    const uint32_t count = route->count ? route->count - 1 : 0;
    uint32_t *order = NEW_ARRAY(uint32_t, count);
    bool *chosen = NEW_ARRAY(bool, count);
    for (uint32_t i = 0; i < count; i++)
        order[i] = i;
    qsort_r(order, count, sizeof(*order), largest_first, (void *)route);
    for (uint32_t i = 0; i < MIN(count, most); i++)
        chosen[order[i]] = true;
    free(order);
    return chosen;
}

bool report_is_handoff(const struct report *report, const struct route *route, uint32_t segment)
{
    const uint32_t leaving = 1U << KIND_SUSPEND | 1U << KIND_FANOUT | 1U << KIND_PARK;
    return (report->points.items[route->names[segment]].kinds & leaving) &&
           (report->points.items[route->names[segment + 1]].kinds & 1U << KIND_RESUME);
}
