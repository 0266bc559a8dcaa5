/* Decides whether the outliers are the answer, or stand in its way.
 *
 * On a shared machine a few transactions lose milliseconds to preemption, anywhere in the route.
 * They would outweigh a fault of 100 us that strikes ten times as often, and sets the percentile.
 */
#include "report/why/work.h"

enum { LESSER_MIN = 3 /* transactions, to be called a tail */ };

/* The segment with the largest excess in a tier, with its share. */
static struct why_segment tier_leader(const struct why *why, const struct group_work *group,
                                      enum tier tier)
{
    const struct stretch *leader = group->stretches.items[0];
    double largest_ns = 0, sum_ns = 0;
    ARRAY_EACH (stretch, group->stretches) {
        const double excess_ns = stretch_excess_ns(why->work, group, *stretch, tier);
        sum_ns += MAX(excess_ns, 0);
        if (excess_ns > largest_ns) {
            largest_ns = excess_ns;
            leader = *stretch;
        }
    }
    struct why_segment segment = stretch_explain(why, group, leader, tier);
    segment.share = sum_ns > 0 ? largest_ns / sum_ns : 0;
    return segment;
}

static double tier_excess_ns(const struct group_work *group, enum tier tier)
{
    return group->sums_ns[tier] - (double)group->counts[tier] * group->group.median_ns;
}

/* True if the other slow ones have one explanation, which the outliers would drown or blur. */
static bool rest_differs(const struct group_work *group, const struct why_segment *outlier,
                         const struct why_segment *rest)
{
    return rest->share >= 0.5 && tier_mean_ns(group, TIER_SLOW) >= 2 * group->group.median_ns &&
           tier_excess_ns(group, TIER_OUTLIER) >= tier_excess_ns(group, TIER_SLOW) / 2 &&
           (rest->from != outlier->from || rest->to != outlier->to ||
            rest->cause != outlier->cause || outlier->share < 0.5);
}

/* True if they are also the many, and make a real tail. */
static bool rest_leads(const struct group_work *group, const struct why_segment *outlier,
                       const struct why_segment *rest)
{
    const double ratio = group->group.threshold_ns / group->group.median_ns;
    const double most = outlier->cause == CAUSE_PREEMPTED ? 1.5 : outlier->share < 0.7 ? 0.5 : 0.1;
    /* Interrupts make a small tail in any program, but do not take the same path each time. */
    const bool pointed = rest->share >= 0.8 && rest->ns.typical <= group->group.median_ns / 2;
    const bool weighty =
        tier_excess_ns(group, TIER_SLOW) >= tier_excess_ns(group, TIER_OUTLIER) / 10;
    return (double)group->counts[TIER_OUTLIER] <= most * (double)group->counts[TIER_SLOW] &&
           (ratio >= 5 || (ratio >= 2 && (weighty || pointed)));
}

void group_settle_outliers(const struct why *why, struct group_work *group)
{
    if (group->counts[TIER_OUTLIER] && group->counts[TIER_SLOW]) {
        struct why_group *answer = &group->group;
        answer->outlier = tier_leader(why, group, TIER_OUTLIER);
        answer->lesser = tier_leader(why, group, TIER_SLOW);
        const bool differs = rest_differs(group, &answer->outlier, &answer->lesser);
        if (differs && rest_leads(group, &answer->outlier, &answer->lesser)) {
            answer->outlier_count = group->counts[TIER_OUTLIER];
            return;
        }
        answer->lesser_count =
            differs && group->counts[TIER_SLOW] >= LESSER_MIN ? group->counts[TIER_SLOW] : 0;
        answer->lesser_ns = tier_mean_ns(group, TIER_SLOW);
    }
    group_merge_outliers(why->work, group);
}
