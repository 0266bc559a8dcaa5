/* Plans the second pass from the first one's distributions, and draws the conclusions. */
#include <math.h>

#include "base/must.h"
#include "report/sentence.h"
#include "report/term.h"
#include "report/why/work.h"

enum {
    DETAILED_ROUTES = 16,
    /* About how many transactions of a group are sampled for each purpose. */
    TYPICAL_SAMPLE_DETAILED = 8192,
    TYPICAL_SAMPLE = 128,
    USUAL_SAMPLE = 4096,
    MARKED_SAMPLE = 4096,
    WAIT_SAMPLE = 1024,
    EXTREME_RATIO = 5, /* to the excess of the middle slow one */
};

/* A distribution's values are only known to this fraction. */
static const double bucket_error = 1e-3;

struct tail {
    double from_ns, base_ns;
    double count, excess_ns;
};

static void tail_add(void *context, double ns, uint64_t count)
{
    struct tail *tail = context;
    if (ns >= tail->from_ns) {
        tail->count += (double)count;
        tail->excess_ns += (double)count * (ns - tail->base_ns);
    }
}

static struct tail tail_of(const struct distribution *ns, double from_ns, double base_ns)
{
    struct tail tail = {.from_ns = from_ns, .base_ns = base_ns};
    if (ns->max * (1 + bucket_error) >= from_ns)
        distribution_each(ns, tail_add, &tail);
    return tail;
}

static uint32_t odds_for(double wanted, double count)
{
    return (uint32_t)(MIN(wanted / MAX(count, 1), 1) * UINT32_MAX);
}

/* The part of the transactions that the second pass sees, which is small in a flight trace. */
static double seen_part(const struct why *why)
{
    const double count = (double)why->query->tally.transactions;
    double unseen = 0;
    ARRAY_EACH (catalog, why->query->catalogs)
        if ((*catalog)->flight.shows_all)
            unseen +=
                (double)(*catalog)->flight.transactions - (double)(*catalog)->flight.timelines;
    return unseen > 0 ? 1 - unseen / count : 1;
}

static struct why_group *group_new(const struct why *why, const struct distribution *ns,
                                   uint32_t number)
{
    const double percents[] = {25, 50, MIN(75, 100 - why->percent), 100 - why->percent,
                               100 - why->percent / 2};
    double at[COUNT_OF(percents)];
    distribution_percentiles(ns, percents, at, COUNT_OF(percents));
    const double median_ns = at[1], middle_excess_ns = at[4] - median_ns;
    /* The percentile itself, if that is well out in the tail. */
    const double marked_ns = fmin(median_ns + middle_excess_ns / 2,
                                  at[3] >= 3 * median_ns ? at[3] * (1 - bucket_error) : INFINITY);
    const bool enough = ns->count >= WHY_TRANSACTIONS_MIN;
    struct group_work *group = MUST(malloc(sizeof(*group)));
    *group = (struct group_work){
        .group = {.count = ns->count,
                  .median_ns = median_ns,
                  .threshold_ns = at[3],
                  .max_ns = ns->max,
                  .ns = {NAN, NAN}},
        .number = number,
        .typical_from_ns = enough ? at[0] * (1 - bucket_error) : INFINITY,
        .typical_to_ns = at[2] * (1 + bucket_error),
        .slow_ns = enough ? MAX(at[3] * (1 - bucket_error / 2),
                                nextafter(median_ns * (1 + bucket_error), INFINITY))
                          : INFINITY,
        .extreme_ns = median_ns + EXTREME_RATIO * middle_excess_ns,
        .typical_odds = odds_for(TYPICAL_SAMPLE, (double)ns->count * seen_part(why) / 2),
        .marked_ns = MAX(marked_ns, median_ns * TAIL_RATIO),
    };
    return &group->group;
}

static void group_detail(const struct why *why, struct group_work *group,
                         const struct distribution *ns)
{
    const double count = (double)ns->count * seen_part(why);
    group->detailed = ns->count >= WHY_TRANSACTIONS_MIN;
    group->typical_odds = odds_for(TYPICAL_SAMPLE_DETAILED, count / 2);
    group->usual_odds = odds_for(USUAL_SAMPLE, count);
    group->wait_odds = odds_for(WAIT_SAMPLE, tail_of(ns, group->slow_ns, 0).count);
    group->marked_stride = (uint64_t)(tail_of(ns, group->marked_ns, 0).count / MARKED_SAMPLE) + 1;
}

static int by_tail_share(const void *left, const void *right)
{
    const struct why_group *a = *(struct why_group *const *)left;
    const struct why_group *b = *(struct why_group *const *)right;
    if (a->tail_share != b->tail_share)
        return a->tail_share < b->tail_share ? 1 : -1;
    if (a->count != b->count)
        return a->count < b->count ? 1 : -1;
    return a->route->index < b->route->index ? -1 : 1;
}

static void routes_rank(struct why *why)
{
    struct group_work *all = group_work(why->overall);
    double sum_ns = 0;
    ARRAY_EACH (group, why->routes) {
        (*group)->tail_share =
            tail_of(&(*group)->route->total.ns, all->slow_ns, all->group.median_ns).excess_ns;
        sum_ns += (*group)->tail_share;
    }
    ARRAY_EACH (group, why->routes)
        (*group)->tail_share = sum_ns > 0 ? (*group)->tail_share / sum_ns : 0;
    qsort(why->routes.items, why->routes.count, sizeof(*why->routes.items), by_tail_share);
}

/* The summary's number for a counter, under any of its spellings; or negative. */
static int32_t counter_find(const struct query *query, const struct summary *summary,
                            const char *name)
{
    ARRAY_EACH (set, query->metric_sets) {
        const int32_t column = metric_set_column(*set, name);
        if (column >= 0)
            return names_find(&summary->counters, (*set)->catalog->counters[column]);
    }
    return -1;
}

static const struct metric_set *topdown_find(const struct query *query)
{
    ARRAY_EACH (set, query->metric_sets)
        if ((*set)->model && (*set)->base >= 0 &&
            metric_set_find(*set, why_causes[CAUSE_BACKEND_BOUND].key) >= 0)
            return *set;
    return NULL;
}

void why_start(struct why *why, const struct query *query, struct summary *summary, double percent)
{
    const struct names *counters = &summary->counters;
    struct why_work *work = MUST(malloc(sizeof(*work)));
    *work = (struct why_work){.summary = summary,
                              .by_route = NEW_ARRAY(struct group_work *, summary->routes.count),
                              .route_count = summary->routes.count,
                              .measures = MEASURE_COUNTERS + (uint32_t)counters->texts.count,
                              .faults = counter_find(query, summary, "page-faults"),
                              .task_clock = counter_find(query, summary, "task-clock"),
                              .topdown = topdown_find(query)};
    for (size_t i = 0; i < ALLOCATION_COUNTERS; i++)
        work->allocation[i] = counter_find(query, summary, allocation_counters[i].name);
    *why = (struct why){.percent = percent, .query = query, .summary = summary, .work = work};
    ARRAY_EACH (place, summary->routes) {
        const struct route *route = *place;
        struct why_group *group = group_new(why, &route->total.ns, route->index + 1);
        group->route = route;
        group->category =
            query->options.by ? names_text(&query->categories, route->category) : NULL;
        group->tail_share = 1;
        work->by_route[route->index] = group_work(group);
        MUST(ARRAY_PUSH(why->routes, group));
    }
    if (why->routes.count > 1) {
        why->overall = group_new(why, &summary->total.ns, 0);
        why->overall->tail_share = 1;
        group_detail(why, group_work(why->overall), &summary->total.ns);
        routes_rank(why);
    }
    for (size_t i = 0; i < MIN(why->routes.count, DETAILED_ROUTES); i++)
        group_detail(why, group_work(why->routes.items[i]), &why->routes.items[i]->route->total.ns);
}

void why_skip(struct why *why, const struct why_group *group)
{
    why->work->by_route[group->route->index] = NULL;
}

void why_limit(struct why *why, size_t top)
{
    for (size_t i = MAX(top, 1); i < why->routes.count; i++)
        why_skip(why, why->routes.items[i]);
}

struct ranking {
    const struct why_work *work;
    const struct group_work *group;
};

static int by_excess(const void *left, const void *right, void *context)
{
    const struct ranking *ranking = context;
    const struct stretch *a = *(struct stretch *const *)left, *b = *(struct stretch *const *)right;
    const double a_ns = stretch_excess_ns(ranking->work, ranking->group, a, TIER_SLOW);
    const double b_ns = stretch_excess_ns(ranking->work, ranking->group, b, TIER_SLOW);
    if (a_ns != b_ns)
        return a_ns < b_ns ? 1 : -1;
    return a->from != b->from ? a->from - b->from : a->to - b->to;
}

/* Leaves the stretches in the order of the segments. */
static void segments_list(const struct why *why, struct group_work *group)
{
    qsort_r(group->stretches.items, group->stretches.count, sizeof(*group->stretches.items),
            by_excess, &(struct ranking){why->work, group});
    double sum_ns = 0;
    ARRAY_EACH (stretch, group->stretches)
        sum_ns += MAX(stretch_excess_ns(why->work, group, *stretch, TIER_SLOW), 0);
    MUST(ARRAY_RESERVE(group->group.segments, group->stretches.count));
    ARRAY_EACH (stretch, group->stretches) {
        struct why_segment segment = stretch_explain(why, group, *stretch, TIER_SLOW);
        segment.share = sum_ns > 0 ? MAX(segment.ns.slow - segment.ns.typical, 0) / sum_ns : 0;
        group->group.segments.items[group->group.segments.count++] = segment;
    }
}

static double tail_least_ns(const struct why *why, const struct why_group *group)
{
    /* A step or two of a coarse clock is no tail. */
    double least_ns = group->median_ns * TAIL_RATIO;
    ARRAY_EACH (catalog, why->query->catalogs)
        least_ns = fmax(least_ns, group->median_ns + 2.5 * (*catalog)->resolution_ns);
    return least_ns;
}

static enum why_verdict verdict_of(const struct why *why, const struct why_group *group)
{
    const double least_ns = tail_least_ns(why, group);
    if (group->threshold_ns >= least_ns)
        return WHY_TAIL;
    return group->ns.slow >= MAX(least_ns, 2 * group->median_ns) ? WHY_FAR_TAIL : WHY_NO_TAIL;
}

static void group_finish(const struct why *why, struct group_work *work)
{
    struct why_group *group = &work->group;
    if (group->count < WHY_TRANSACTIONS_MIN)
        return;
    group->verdict = WHY_NO_TAIL;
    group->ns.typical = tier_mean_ns(work, TIER_TYPICAL);
    if (!work->counts[TIER_TYPICAL] || !(work->counts[TIER_SLOW] + work->counts[TIER_OUTLIER])) {
        if (seen_part(why) < 1 && group->max_ns >= tail_least_ns(why, group))
            group->verdict = WHY_NOT_KEPT;
        return;
    }
    group_settle_outliers(why, work);
    group->slow_count = work->counts[TIER_SLOW];
    group->ns.slow = tier_mean_ns(work, TIER_SLOW);
    group->verdict = verdict_of(why, group);
    segments_list(why, work);
    if (work->detailed && group->verdict != WHY_NO_TAIL)
        group_find_clusters(why, work);
}

static void note_os(struct why *why)
{
    const struct why_work *work = why->work;
    if (!work->slow_unwatched)
        return;
    char *note =
        work->slow_unwatched == work->slow_seen
            ? sentence("Switches and page faults were not recorded")
            : sentence(
                  "Switches and page faults are missing for %s of the slow segments",
                  sentence_percent((double)work->slow_unwatched / (double)work->slow_seen).text);
    ARRAY_EACH (catalog, why->query->catalogs) {
        const char *reason = catalog_info(*catalog, "os_events");
        if (reason && strcmp(reason, "on") != 0) {
            sentence_add(&note, " ", "(%s)", reason);
            break;
        }
    }
    sentence_add(&note, ", ", "so waiting cannot be told from running. See 'nanolap doctor'.");
    MUST(ARRAY_PUSH(why->unmeasured, note));
}

static void note_losses(struct why *why)
{
    const uint64_t incomplete = tally_incomplete(&why->query->tally);
    uint64_t lost = 0;
    ARRAY_EACH (catalog, why->query->catalogs)
        lost += (*catalog)->lost_events;
    char *what =
        incomplete ? sentence("%s", term_plural(incomplete, "incomplete transaction").text) : NULL;
    if (lost)
        sentence_add(&what, " and ", "%s", term_plural(lost, "lost event").text);
    if (what)
        MUST(ARRAY_PUSH(why->unmeasured, sentence("Slow ones may be hidden in %s.", what)));
    free(what);
}

static void note_kept(struct why *why)
{
    const uint64_t count = why->query->tally.transactions;
    const double part = seen_part(why);
    if (part < 1)
        MUST(ARRAY_PUSH(
            why->unmeasured,
            sentence("This is a flight recording. The percentiles cover all %s; the "
                     "segments, causes and examples cover only what it kept, %s of them.",
                     term_plural(count, "transaction").text,
                     units_count((uint64_t)llround(part * (double)count)).text)));
}

static void note_unmeasured(struct why *why)
{
    note_kept(why);
    note_os(why);
    if (!why->work->topdown)
        MUST(ARRAY_PUSH(why->unmeasured,
                        sentence("Time on the CPU is not split into stalls and work: that needs "
                                 "'record -c topdown', on a machine with a PMU.")));
    if (why->work->allocation[0] < 0 && why->work->allocation[1] < 0)
        MUST(ARRAY_PUSH(why->unmeasured,
                        sentence("Allocations were not counted: 'record -c allocated-bytes'.")));
    note_losses(why);
}

void why_finish(struct why *why)
{
    if (why->overall)
        group_finish(why, group_work(why->overall));
    ARRAY_EACH (group, why->routes)
        group_finish(why, group_work(*group));
    note_unmeasured(why);
}

static void group_free(struct group_work *group)
{
    ARRAY_EACH (stretch, group->stretches) {
        free((*stretch)->waits.items);
        free(*stretch);
    }
    ARRAY_EACH (segment, group->group.segments) {
        free(segment->counters);
        free(segment->meanwhile);
    }
    free(group->group.outlier.counters);
    free(group->group.lesser.counters);
    free(group->group.segments.items);
    free(group->stretches.items);
    sample_free(&group->slow);
    sample_free(&group->usual);
    free(group);
}

void why_free(struct why *why)
{
    if (why->overall)
        group_free(group_work(why->overall));
    ARRAY_EACH (group, why->routes)
        group_free(group_work(*group));
    ARRAY_EACH (note, why->unmeasured)
        free(*note);
    if (why->work) {
        map_free(&why->work->stretches);
        free(why->work->by_route);
    }
    free(why->work);
    free(why->routes.items);
    free(why->unmeasured.items);
    *why = (struct why){0};
}
