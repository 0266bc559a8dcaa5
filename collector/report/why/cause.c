/* Splits a segment's excess by what the thread was doing, and names the largest part. */
#include <math.h>

#include "base/must.h"
#include "report/why/work.h"

const struct allocation_counter allocation_counters[ALLOCATION_COUNTERS] = {
    {"allocations", 1000}, {"allocated-bytes", 20}};

static double tier_mean(const struct why_work *work, const struct group_work *group,
                        const struct stretch *stretch, enum tier tier, uint32_t measure)
{
    const struct measure_sum *sums = stretch->sums + tier * work->measures;
    const double passes = (double)sums[MEASURE_NS].known;
    if (!passes)
        return 0;
    if (!sums[measure].known)
        return NAN;
    return sums[measure].sum * (passes / (double)sums[measure].known) / (double)group->counts[tier];
}

static double tier_passes(const struct why_work *work, const struct group_work *group,
                          const struct stretch *stretch, enum tier tier)
{
    return (double)stretch->sums[tier * work->measures].known / (double)group->counts[tier];
}

double stretch_excess_ns(const struct why_work *work, const struct group_work *group,
                         const struct stretch *stretch, enum tier tier)
{
    return tier_mean(work, group, stretch, tier, MEASURE_NS) -
           tier_mean(work, group, stretch, TIER_TYPICAL, MEASURE_NS);
}

/* 0 if it is not known, or there is none. */
static double excess(struct why_pair pair)
{
    return fmax(pair.slow - pair.typical, 0);
}

/* The part of `running_ns` that a rise in some event accounts for. The bound that was applied to
 * each transaction keeps one burst of events from explaining all the others. */
static double explained_ns(struct why_pair events, struct why_pair bounded_ns, double event_ns_max,
                           double running_ns)
{
    if (!(events.slow >= 1.5 * events.typical))
        return 0;
    return MIN(MIN(excess(events) * event_ns_max, excess(bounded_ns)), running_ns);
}

/* The excess that was spent on the CPU. NaN if nothing tells. */
static double running_excess_ns(const struct why_work *work, const struct why_pair *means)
{
    const struct why_pair ns = means[MEASURE_NS], *counters = means + MEASURE_COUNTERS;
    if (!isnan(means[MEASURE_SWITCHES].slow))
        return fmax(excess(ns) - excess(means[MEASURE_WAITED_NS]) -
                        excess(means[MEASURE_PREEMPTED_NS]) - excess(means[MEASURE_BLOCKED_NS]),
                    0);
    if (work->task_clock >= 0 && !isnan(counters[work->task_clock].slow))
        return MIN(excess(counters[work->task_clock]), excess(ns));
    return NAN;
}

/* Applies topdown to the extra counts alone, if their cycles can account for the extra time. */
static void topdown_refine(const struct why *why, double running_ns, struct why_segment *segment)
{
    const double cycles_per_ns_min = 0.5;
    const struct metric_set *set = why->work->topdown;
    struct count_sums *list = NULL, *extra = MUST(count_sums_get(&list, set, 0));
    for (uint32_t i = 0; i < set->column_count; i++) {
        const int32_t counter = names_find(&why->summary->counters, set->catalog->counters[i]);
        extra->sums[i] = counter < 0
                             ? NAN
                             : segment->counters[counter].slow - segment->counters[counter].typical;
        extra->available |= (uint32_t)!isnan(extra->sums[i]) << i;
    }
    extra->count = 1;
    extra->ns = running_ns;
    struct overall results[METRICS_MAX];
    overall_compute(set, list, results);
    const bool in_slots = cpu_model_base(set->model)->config == INTEL_SLOTS_CONFIG;
    const double cycles = extra->sums[set->base] / (in_slots ? set->model->width : 1);
    count_sums_free(list);
    double largest = 0;
    for (enum why_cause cause = CAUSE_FRONTEND_BOUND; cause <= CAUSE_RETIRING; cause++) {
        const int32_t metric = metric_set_find(set, why_causes[cause].key);
        if (metric >= 0 && cycles >= cycles_per_ns_min * running_ns &&
            results[metric].value > largest) {
            largest = results[metric].value;
            segment->cause = cause;
            segment->cause_share = MIN(largest / 100, 1) * running_ns / excess(segment->ns);
        }
    }
}

/* A thread that runs longer on a busy machine is preempted more. If the segment would make a tail
 * anyway, by more than its switches cost, that is the thing to mend. */
static bool preemption_is_secondary(const struct why_segment *segment, double median_ns)
{
    const double switch_ns_max = 30e3, own_ns = excess(segment->ns) - excess(segment->preempted_ns);
    return own_ns >= 2 * median_ns && own_ns >= excess(segment->ns) / 10 &&
           own_ns >= switch_ns_max * fmax(excess(segment->switches), 1);
}

static void cause_find(const struct why *why, const struct why_pair *means, double median_ns,
                       struct why_segment *segment)
{
    const struct why_work *work = why->work;
    const double excess_ns = excess(segment->ns), running_ns = running_excess_ns(work, means);
    const double unqueued_ns = fmax(excess_ns - excess(segment->waited_ns), 0);
    const double at_most_ns = isnan(running_ns) ? unqueued_ns : running_ns;
    double parts[CAUSE_COUNT] = {[CAUSE_PREEMPTED] = preemption_is_secondary(segment, median_ns)
                                                         ? 0
                                                         : excess(segment->preempted_ns),
                                 [CAUSE_BLOCKED] = excess(segment->blocked_ns),
                                 [CAUSE_QUEUED] = excess(segment->waited_ns)};
    /* Allocation comes first, since fresh memory also faults. */
    for (size_t i = 0; i < ALLOCATION_COUNTERS; i++)
        if (work->allocation[i] >= 0)
            parts[CAUSE_ALLOCATION] = fmax(
                parts[CAUSE_ALLOCATION], explained_ns(means[MEASURE_COUNTERS + work->allocation[i]],
                                                      means[MEASURE_ALLOCATION_NS],
                                                      allocation_counters[i].ns_max, at_most_ns));
    parts[CAUSE_PAGE_FAULT] = explained_ns(segment->faults, means[MEASURE_FAULT_NS], FAULT_NS_MAX,
                                           at_most_ns - parts[CAUSE_ALLOCATION]);
    const double rest_ns = at_most_ns - parts[CAUSE_ALLOCATION] - parts[CAUSE_PAGE_FAULT];
    segment->cause = isnan(running_ns) ? CAUSE_UNKNOWN : CAUSE_ON_CPU;
    parts[segment->cause] = rest_ns;
    if (isnan(segment->switches.slow))
        parts[CAUSE_UNKNOWN] += unqueued_ns - at_most_ns;
    for (enum why_cause cause = 0; cause < CAUSE_COUNT; cause++)
        if (parts[cause] > parts[segment->cause])
            segment->cause = cause;
    if (segment->cause != CAUSE_UNKNOWN && excess_ns > 0)
        segment->cause_share = MIN(parts[segment->cause] / excess_ns, 1);
    if (work->topdown && rest_ns > 0 && segment->counters && segment->cause <= CAUSE_ON_CPU)
        topdown_refine(why, rest_ns, segment);
}

/* An event loop that hands off to itself, and loses the CPU in between, has no queue to blame. */
static void blame_preemption(struct why_segment *segment)
{
    segment->cause = CAUSE_PREEMPTED;
    segment->cause_share = fmin(excess(segment->preempted_ns) / excess(segment->ns), 1);
}

struct why_segment stretch_explain(const struct why *why, const struct group_work *group,
                                   const struct stretch *stretch, enum tier tier)
{
    const struct why_work *work = why->work;
    struct why_pair means[MEASURES_MAX];
    const bool taken = stretch->sums[tier * work->measures].known;
    uint32_t m = 0;
    do {
        means[m].typical = tier_mean(work, group, stretch, TIER_TYPICAL, m);
        means[m].slow = tier_mean(work, group, stretch, tier, m);
        /* A tier that never came this way has 0 only of what the other could measure. */
        if (isnan(means[m].slow) || (isnan(means[m].typical) && !taken))
            means[m] = (struct why_pair){NAN, NAN};
    } while (++m < work->measures || m < MEASURE_COUNTERS);
    struct why_segment segment = {.from = names_text(&why->query->names, stretch->from),
                                  .to = names_text(&why->query->names, stretch->to),
                                  .cause = CAUSE_QUEUED,
                                  .cause_share = stretch->waited ? 1 : NAN,
                                  .passes = {tier_passes(work, group, stretch, TIER_TYPICAL),
                                             tier_passes(work, group, stretch, tier)},
                                  .ns = means[MEASURE_NS],
                                  .waited_ns = means[MEASURE_WAITED_NS],
                                  .preempted_ns = means[MEASURE_PREEMPTED_NS],
                                  .blocked_ns = means[MEASURE_BLOCKED_NS],
                                  .switches = means[MEASURE_SWITCHES],
                                  .migrations = means[MEASURE_MIGRATIONS],
                                  .faults = means[MEASURE_FAULTS]};
    const size_t counter_bytes = (work->measures - MEASURE_COUNTERS) * sizeof(*means);
    if (counter_bytes)
        segment.counters =
            memcpy(MUST(malloc(counter_bytes)), means + MEASURE_COUNTERS, counter_bytes);
    for (size_t i = 0; i < WHY_EXAMPLES; i++)
        segment.examples[i] = stretch->examples[tier][i].id;
    if (!stretch->waited)
        cause_find(why, means, group->group.median_ns, &segment);
    else if (excess(segment.preempted_ns) > excess(segment.ns) / 2)
        blame_preemption(&segment);
    return segment;
}
