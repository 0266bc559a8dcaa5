/* Matches routes by their names, and reduces each run to a few figures for each row. */
#include <math.h>

#include "base/must.h"
#include "report/compare/work.h"
#include "runtime/hash.h"

/* A route as it was recorded. */
struct taken_route {
    struct lone_route route;
    unsigned sides; /* a bit for each */
};

struct gathering {
    struct compare_work *work;
    struct map rows;  /* by hash, to a struct compare_route */
    struct map taken; /* by hash, to 1 + a place in `list` */
    ARRAY(struct taken_route) list;
};

static uint64_t route_hash(const struct route *route)
{
    return hash_bytes(route->names, route->count * sizeof(*route->names), route->category);
}

static const char *category_keep(struct compare_work *work, const struct route *route)
{
    const struct query *query = &work->query;
    return query->options.by ? work_keep(work, names_text(&query->categories, route->category))
                             : NULL;
}

static const char *point_keep(struct compare_work *work, uint16_t name)
{
    return work_keep(work, names_text(&work->query.names, name));
}

static void taken_add(struct gathering *gathering, const struct route *route,
                      enum compare_side side)
{
    const uint64_t hash = route_hash(route);
    if (!map_get(&gathering->taken, hash)) {
        struct taken_route taken = {.route.category = category_keep(gathering->work, route)};
        for (uint32_t i = 0; i < route->count; i++)
            MUST(ARRAY_PUSH(taken.route.probes, point_keep(gathering->work, route->names[i])));
        MUST(ARRAY_PUSH(gathering->list, taken) &&
             map_put(&gathering->taken, hash, gathering->list.count));
    }
    struct taken_route *taken = &gathering->list.items[map_get(&gathering->taken, hash) - 1];
    taken->route.count += route->total.ns.count;
    taken->sides |= 1U << side;
}

static struct compare_row row_new(const struct compare_work *work, const char *from, const char *to)
{
    const size_t bytes = work->runs.list.count * work->figure_count * sizeof(double);
    return (struct compare_row){
        .from = from, .to = to, .runs = MUST(calloc(1, sizeof(struct row_runs) + bytes))};
}

static struct compare_route *route_get(struct gathering *gathering, const struct route *route)
{
    struct compare_work *work = gathering->work;
    struct compare_route *found = map_pointer(&gathering->rows, route_hash(route));
    if (found)
        return found;
    found = NEW_ARRAY(struct compare_route, 0);
    found->category = category_keep(work, route);
    found->total = row_new(work, NULL, NULL);
    for (uint32_t i = 0; i < route->count; i++) {
        MUST(ARRAY_PUSH(found->probes, point_keep(work, route->names[i])));
        if (i)
            MUST(ARRAY_PUSH(found->segments,
                            row_new(work, found->probes.items[i - 1], found->probes.items[i])));
    }
    MUST(map_put(&gathering->rows, route_hash(route), (uintptr_t)found) &&
         ARRAY_PUSH(work->comparison->routes, found));
    return found;
}

/* A percentile's rank is binomial, so its error is the spread over one deviation of rank. */
static void times_fill(const struct distribution *ns, double *figures)
{
    const double count = (double)ns->count;
    const double middle = 100 * sqrt(0.5 * 0.5 / count), high = 100 * sqrt(0.99 * 0.01 / count);
    const double middles[] = {50 - middle, 50, 50 + middle};
    const double highs[] = {99 - high, 99, MIN(99 + high, 99.9), 99.9};
    double at[COUNT_OF(middles)], top[COUNT_OF(highs)];
    distribution_percentiles(ns, middles, at, COUNT_OF(middles));
    distribution_percentiles(ns, highs, top, COUNT_OF(highs));
    figures[COMPARE_P50] = at[1];
    figures[COMPARE_P99] = top[1];
    figures[COMPARE_P999] = top[3];
    figures[COMPARE_MEAN] = distribution_sum(ns) / count;
    figures[FIGURE_COUNT] = count;
    figures[FIGURE_P995] = distribution_percentile(ns, 99.5);
    figures[FIGURE_P50_ERROR] = at[0] > 0 ? log(at[2] / at[0]) / 2 : 0;
    figures[FIGURE_P99_ERROR] = top[0] > 0 ? log(top[2] / top[0]) / 2 : 0;
}

static double column_value(const struct summary *summary, const struct series *series,
                           const struct column *column)
{
    const int32_t number =
        names_find(column->is_metric ? &summary->metrics : &summary->counters, column->name);
    if (column->is_metric)
        return series_metric(series, (uint32_t)number)->overall.value;
    const struct distribution *values = series_counter(series, (uint32_t)number);
    return values ? distribution_sum(values) / (double)values->count : NAN;
}

static double rule_value(const struct rule *rule, const struct distribution *ns)
{
    if (rule->figure == RULE_PERCENTILE)
        return distribution_percentile(ns, rule->percent);
    const struct stats stats = distribution_stats(ns);
    return rule->figure == RULE_MEAN ? stats.mean : stats.stddev;
}

static void row_fill(const struct compare_work *work, const struct compare_row *row, size_t run,
                     const struct summary *summary, const struct series *series)
{
    if (!series->ns.count)
        return;
    double *figures = row_figures(work, row, run);
    times_fill(&series->ns, figures);
    figures += FIGURE_COLUMNS;
    ARRAY_EACH (column, work->columns)
        *figures++ = column_value(summary, series, column);
    ARRAY_EACH (rule, work->rules)
        *figures++ = rule_value(rule, &series->ns);
}

static void summary_take(struct gathering *gathering, size_t run, const struct summary *summary,
                         const struct map *estimated)
{
    struct compare_work *work = gathering->work;
    const enum compare_side side = run_side(work, run);
    work->comparison->sides[side].transactions += summary->total.ns.count;
    distribution_merge(&work->comparison->sides[side].pooled_ns, &summary->total.ns);
    row_fill(work, &work->comparison->total, run, summary, &summary->total);
    ARRAY_EACH (place, summary->routes) {
        const struct route *route = *place;
        struct compare_route *rows = route_get(gathering, route);
        rows->counts[side] += route->total.ns.count;
        row_fill(work, &rows->total, run, summary, &route->total);
        for (size_t i = 0; i < rows->segments.count && i + 1 < route->count; i++) {
            row_fill(work, &rows->segments.items[i], run, summary, &route->segments[i]);
            rows->segments.items[i].estimated |= map_get(estimated, (uintptr_t)&route->segments[i]);
        }
    }
}

static int run_take(struct gathering *gathering, size_t run, struct error *error)
{
    struct compare_work *work = gathering->work;
    const struct baseline_run *stored = &work->runs.list.items[run];
    struct summary recorded = {0}, shown = {0};
    struct map estimated = {0};
    int status = baseline_run_summarise(stored, &work->query, &recorded, error);
    if (status)
        error_prefix(error, status, "%s", stored->file->name);
    MUST(summary_finish(&recorded) == 0);
    bool hides = false;
    ARRAY_EACH (route, recorded.routes) {
        taken_add(gathering, *route, run_side(work, run));
        hides |= route_has_lone_points(work, *route);
    }
    if (!status && hides)
        status = hide_lone_points(work, run, &recorded, &shown, &estimated, error);
    if (!status)
        summary_take(gathering, run, hides ? &shown : &recorded, &estimated);
    map_free(&estimated);
    summary_free(&shown);
    summary_free(&recorded);
    return status;
}

/* The sorts are by count, and then by name, so that the order of the files does not show. */
static int names_order(const char *const *a, size_t a_count, const char *const *b, size_t b_count)
{
    for (size_t i = 0; i < MIN(a_count, b_count); i++)
        if (a[i] != b[i])
            return strcmp(a[i], b[i]);
    return (a_count > b_count) - (a_count < b_count);
}

static int route_order(const void *left, const void *right)
{
    const struct compare_route *a = *(struct compare_route *const *)left;
    const struct compare_route *b = *(struct compare_route *const *)right;
    const uint64_t a_count = a->counts[SIDE_BASE] + a->counts[SIDE_NEW];
    const uint64_t b_count = b->counts[SIDE_BASE] + b->counts[SIDE_NEW];
    if (a_count != b_count)
        return a_count < b_count ? 1 : -1;
    return names_order(a->probes.items, a->probes.count, b->probes.items, b->probes.count)
               ?: strcmp(a->category ?: "", b->category ?: "");
}

static int taken_order(const void *left, const void *right)
{
    const struct lone_route *a = left, *b = right;
    if (a->count != b->count)
        return a->count < b->count ? 1 : -1;
    return names_order(a->probes.items, a->probes.count, b->probes.items, b->probes.count);
}

static void routes_sort(struct gathering *gathering)
{
    struct comparison *comparison = gathering->work->comparison;
    size_t kept = 0;
    ARRAY_EACH (route, comparison->routes) {
        if ((*route)->counts[SIDE_BASE] && (*route)->counts[SIDE_NEW])
            comparison->routes.items[kept++] = *route;
        else
            route_free(*route);
    }
    comparison->routes.count = kept;
    if (kept)
        qsort(comparison->routes.items, kept, sizeof(*comparison->routes.items), route_order);
    if (gathering->list.count)
        qsort(gathering->list.items, gathering->list.count, sizeof(struct taken_route),
              taken_order);
    ARRAY_EACH (taken, gathering->list) {
        if (taken->sides & (taken->sides - 1))
            free(taken->route.probes.items);
        else
            MUST(ARRAY_PUSH(comparison->sides[taken->sides >> SIDE_NEW].lone_routes, taken->route));
    }
}

int rows_gather(struct compare_work *work, struct error *error)
{
    struct gathering gathering = {.work = work};
    work->figure_count = FIGURE_COLUMNS + work->columns.count + work->rules.count;
    work->comparison->total = row_new(work, NULL, NULL);
    int status = 0;
    for (size_t run = 0; run < work->runs.list.count && !status; run++)
        status = run_take(&gathering, run, error);
    routes_sort(&gathering);
    map_free(&gathering.rows);
    map_free(&gathering.taken);
    free(gathering.list.items);
    return status;
}

void route_free(struct compare_route *route)
{
    row_free(&route->total);
    ARRAY_EACH (row, route->segments)
        row_free(row);
    free(route->segments.items);
    free(route->probes.items);
    free(route);
}

void row_free(struct compare_row *row)
{
    free(row->runs);
    free(row->columns.items);
}
