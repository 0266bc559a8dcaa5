/* The second pass: sorts each transaction into a tier, and sums its segments. */
#include <math.h>

#include "base/must.h"
#include "report/why/work.h"

/* Slow ones are sampled in runs, so that the gaps between neighbours survive. */
enum { MARK_RUN = 64, WAITS_MAX = 4096 };

static void enter_trace(const struct why *why, const struct catalog *catalog)
{
    struct why_work *work = why->work;
    /* A trace with no transactions goes by unseen, so the next is found by its clock. */
    for (work->trace += work->catalog != NULL; work->trace + 1 < why->query->catalogs.count;
         work->trace++) {
        const struct catalog *first = why->query->catalogs.items[work->trace];
        if (first->origin_ticks == catalog->origin_ticks && first->events >= catalog->events)
            break;
    }
    work->catalog = catalog;
    for (uint32_t i = 0; i < catalog->counter_count; i++)
        work->counter_of[i] = names_find(&why->summary->counters, catalog->counters[i]);
}

static double known(int64_t delta)
{
    return delta == COUNTER_NONE ? NAN : (double)delta;
}

/* The next point of `timeline->whole`, after `point`, that ends a hand-off inside a segment. Start
 * with NULL; it ends with NULL. */
static const struct point *hidden_resume(const struct timeline *timeline, const struct point *to,
                                         const struct point *point)
{
    const struct timeline *whole = timeline->whole;
    if (!whole || to->waited)
        return NULL;
    for (point = (point ?: whole->points) + 1; point < whole->points + whole->count; point++)
        if (point->waited && point[-1].ticks >= to[-1].ticks && point->ticks <= to->ticks)
            return point;
    return NULL;
}

static void wait_keep(const struct why_work *work, struct stretch *stretch,
                      const struct point *resume)
{
    if (stretch->waits.count < WAITS_MAX)
        MUST(ARRAY_PUSH(stretch->waits,
                        (struct wait){work->trace, resume->tid, resume[-1].ticks, resume->ticks}));
}

/* NaN for what was not measured. */
static void segment_measure(const struct why_work *work, const struct timeline *timeline,
                            uint32_t segment, double *values)
{
    const struct catalog *catalog = timeline->catalog;
    for (uint32_t i = 0; i < MAX(work->measures, MEASURE_COUNTERS); i++)
        values[i] = NAN;
    values[MEASURE_NS] = timeline_ns(timeline, segment - 1, segment);
    values[MEASURE_WAITED_NS] = 0;
    for (const struct point *at = NULL;
         (at = hidden_resume(timeline, timeline->points + segment, at));)
        values[MEASURE_WAITED_NS] += catalog_ns(catalog, at[-1].ticks, at->ticks);
    if (!timeline->columns)
        return;
    const int64_t *row = timeline_row(timeline, segment), *os = row + catalog->counter_count;
    double *counters = values + MEASURE_COUNTERS,
           running_ns = values[MEASURE_NS] - values[MEASURE_WAITED_NS];
    for (uint32_t i = 0; i < catalog->counter_count; i++)
        if (work->counter_of[i] >= 0)
            counters[work->counter_of[i]] = known(row[i]);
    if (timeline->columns > catalog->counter_count && os[OS_SWITCHES] != COUNTER_NONE) {
        values[MEASURE_PREEMPTED_NS] = known(os[OS_PREEMPTED_TICKS]) * catalog->ns_per_tick;
        values[MEASURE_BLOCKED_NS] = known(os[OS_BLOCKED_TICKS]) * catalog->ns_per_tick;
        values[MEASURE_SWITCHES] = known(os[OS_SWITCHES]);
        values[MEASURE_MIGRATIONS] = known(os[OS_MIGRATIONS]);
        values[MEASURE_FAULTS] = known(os[OS_FAULTS]);
        running_ns -= values[MEASURE_PREEMPTED_NS] + values[MEASURE_BLOCKED_NS];
    }
    if (work->faults >= 0)
        values[MEASURE_FAULTS] = fmax(values[MEASURE_FAULTS], counters[work->faults]);
    if (!isnan(values[MEASURE_FAULTS]))
        values[MEASURE_FAULT_NS] = MIN(running_ns, values[MEASURE_FAULTS] * FAULT_NS_MAX);
    for (size_t i = 0; i < ALLOCATION_COUNTERS; i++)
        if (work->allocation[i] >= 0 && !isnan(counters[work->allocation[i]]))
            values[MEASURE_ALLOCATION_NS] = fmax(
                values[MEASURE_ALLOCATION_NS],
                MIN(running_ns, counters[work->allocation[i]] * allocation_counters[i].ns_max));
}

static struct stretch *stretch_get(struct why_work *work, struct group_work *group,
                                   const struct point *to)
{
    const uint64_t key = (uint64_t)group->number << 32 | (uint32_t)to[-1].name << 16 | to->name;
    struct stretch *stretch = map_pointer(&work->stretches, key);
    if (stretch)
        return stretch;
    stretch =
        MUST(calloc(1, sizeof(*stretch) + TIER_COUNT * work->measures * sizeof(*stretch->sums)));
    stretch->from = to[-1].name;
    stretch->to = to->name;
    MUST(map_put(&work->stretches, key, (uintptr_t)stretch) &&
         ARRAY_PUSH(group->stretches, stretch));
    return stretch;
}

/* Keeps the worst, each transaction once. */
static void example_offer(struct example *examples, struct example example)
{
    size_t at = 0;
    while (at + 1 < WHY_EXAMPLES && examples[at].id && examples[at].id != example.id)
        at++;
    if (!example.id || (examples[at].id && examples[at].ns >= example.ns))
        return;
    for (; at && examples[at - 1].ns < example.ns; at--)
        examples[at] = examples[at - 1];
    examples[at] = example;
}

static void tier_add(struct why_work *work, struct group_work *group, enum tier tier,
                     const struct timeline *timeline)
{
    const bool slow = tier != TIER_TYPICAL;
    const bool keep_waits = slow && group->detailed && why_lot(timeline->id) <= group->wait_odds;
    group->counts[tier]++;
    group->sums_ns[tier] += timeline_total_ns(timeline);
    for (uint32_t i = 1; i < timeline->count; i++) {
        const struct point *to = &timeline->points[i];
        struct stretch *stretch = stretch_get(work, group, to);
        struct measure_sum *sums = stretch->sums + tier * work->measures;
        double values[MEASURES_MAX];
        segment_measure(work, timeline, i, values);
        for (uint32_t m = 0; m < work->measures; m++) {
            if (!isnan(values[m])) {
                sums[m].sum += values[m];
                sums[m].known++;
            }
        }
        stretch->waited |= to->waited;
        if (!slow)
            continue;
        example_offer(stretch->examples[tier], (struct example){timeline->id, values[MEASURE_NS]});
        work->slow_seen += !to->waited;
        work->slow_unwatched += !to->waited && isnan(values[MEASURE_SWITCHES]);
        if (keep_waits && to->waited)
            wait_keep(work, stretch, to);
        for (const struct point *at = NULL; keep_waits && (at = hidden_resume(timeline, to, at));)
            wait_keep(work, stretch, at);
    }
}

static bool is_outlier(const struct group_work *group, const struct timeline *timeline,
                       double total_ns)
{
    const struct catalog *catalog = timeline->catalog;
    double preempted_ns = 0;
    for (uint32_t i = 1; timeline->columns > catalog->counter_count && i < timeline->count; i++)
        preempted_ns +=
            catalog->ns_per_tick *
            fmax(known(timeline_row(timeline, i)[catalog->counter_count + OS_PREEMPTED_TICKS]), 0);
    return total_ns >= group->extreme_ns || preempted_ns > (total_ns - group->group.median_ns) / 2;
}

static inline void group_add(struct why_work *work, struct group_work *group,
                             const struct timeline *timeline, double total_ns, uint32_t lot)
{
    const uint64_t ordinal = group->seen++;
    if (UNLIKELY(total_ns >= group->slow_ns))
        tier_add(work, group, is_outlier(group, timeline, total_ns) ? TIER_OUTLIER : TIER_SLOW,
                 timeline);
    else if (lot <= group->typical_odds && total_ns >= group->typical_from_ns &&
             total_ns <= group->typical_to_ns)
        tier_add(work, group, TIER_TYPICAL, timeline);
    if (!group->detailed || LIKELY(total_ns < group->marked_ns && lot > group->usual_odds))
        return;
    const struct mark mark = {timeline_start_ns(timeline), total_ns, ordinal, work->trace,
                              .outlier = is_outlier(group, timeline, total_ns)};
    if (lot <= group->usual_odds)
        sample_add(&group->usual, timeline, mark);
    if (total_ns >= group->marked_ns && group->marked++ / MARK_RUN % group->marked_stride == 0)
        sample_add(&group->slow, timeline, mark);
}

int why_add(void *context, const struct timeline *timeline, uint32_t category)
{
    const struct why *why = context;
    struct why_work *work = why->work;
    /* A file that is still being recorded has grown since the first pass. */
    if (UNLIKELY(timeline->id > why->query->tally.transactions ||
                 timeline->catalog->names->texts.count > why->query->names.texts.count))
        return 0;
    if (UNLIKELY(work->catalog != timeline->catalog))
        enter_trace(why, timeline->catalog);
    const struct route *route = MUST(summary_route(work->summary, timeline, category));
    const double total_ns = timeline_total_ns(timeline);
    const uint32_t lot = why_lot(timeline->id);
    if (route->index < work->route_count && work->by_route[route->index])
        group_add(work, work->by_route[route->index], timeline, total_ns, lot);
    if (why->overall)
        group_add(work, group_work(why->overall), timeline, total_ns, lot);
    return 0;
}

void group_merge_outliers(const struct why_work *work, struct group_work *group)
{
    group->counts[TIER_SLOW] += group->counts[TIER_OUTLIER];
    group->sums_ns[TIER_SLOW] += group->sums_ns[TIER_OUTLIER];
    group->counts[TIER_OUTLIER] = 0;
    ARRAY_EACH (place, group->stretches) {
        struct stretch *stretch = *place;
        struct measure_sum *slow = stretch->sums + TIER_SLOW * work->measures;
        const struct measure_sum *outlier = stretch->sums + TIER_OUTLIER * work->measures;
        for (uint32_t m = 0; m < work->measures; m++) {
            slow[m].sum += outlier[m].sum;
            slow[m].known += outlier[m].known;
        }
        for (size_t i = 0; i < WHY_EXAMPLES; i++)
            example_offer(stretch->examples[TIER_SLOW], stretch->examples[TIER_OUTLIER][i]);
    }
}
