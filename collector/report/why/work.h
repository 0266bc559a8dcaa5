/* What the second pass gathers, shared by the files of this folder. */
#pragma once

#include <math.h>

#include "report/why/why.h"

/* The percentile is worth explaining from this many times the median. */
#define TAIL_RATIO 1.5

/* An outlier is a slow one that is far slower than the others, or slow mostly by preemption. */
enum tier { TIER_TYPICAL, TIER_SLOW, TIER_OUTLIER, TIER_COUNT };

enum { ALLOCATION_COUNTERS = 2 };

/* The summary's counters follow these. */
enum measure {
    MEASURE_NS,
    MEASURE_PREEMPTED_NS,
    MEASURE_BLOCKED_NS,
    MEASURE_WAITED_NS, /* at hand-offs that --route hid within it */
    MEASURE_SWITCHES,
    MEASURE_MIGRATIONS,
    MEASURE_FAULTS,
    MEASURE_FAULT_NS,      /* the most time that its faults could account for */
    MEASURE_ALLOCATION_NS, /* likewise, its allocations */
    MEASURE_COUNTERS,
    MEASURES_MAX = MEASURE_COUNTERS + UINT8_MAX + 1
};

struct measure_sum {
    double sum;
    uint64_t known;
};

struct example {
    uint64_t id;
    double ns;
};

/* A slow transaction's stay at a hand-off. */
struct wait {
    uint32_t trace, tid; /* the thread that resumed it */
    int64_t from_ticks, to_ticks;
};

/* All of a group's segments that run between the same two names. */
struct stretch {
    uint16_t from, to;
    bool waited; /* it is a hand-off */
    struct example examples[TIER_COUNT][WHY_EXAMPLES];
    ARRAY(struct wait) waits;
    struct measure_sum sums[]; /* why_work.measures for each tier */
};

/* A transaction that is kept to look for clusters. */
struct mark {
    double start_ns, total_ns;
    uint64_t ordinal; /* among the group's transactions */
    uint32_t trace;
    bool outlier;
    bool chosen; /* as one of the slow ones that clusters are sought among */
};

/* A thread, a value or a tag of a mark. Equal ones have equal bytes up to `mark`. */
struct feature {
    uint8_t kind; /* enum why_cluster_kind */
    uint8_t index;
    uint16_t name;
    char bytes[TAG_BYTES];
    uint32_t mark;
};

struct sample {
    ARRAY(struct mark) marks;
    ARRAY(struct feature) features;
};

struct group_work {
    struct why_group group;
    uint32_t number;
    double typical_from_ns, typical_to_ns, slow_ns, extreme_ns;
    uint32_t typical_odds; /* out of 2^32, that a typical one is measured */
    uint64_t seen, counts[TIER_COUNT];
    double sums_ns[TIER_COUNT];
    ARRAY(struct stretch *) stretches;

    /* Only the groups that hold most of the tail keep samples and waits. */
    bool detailed;
    double marked_ns; /* those slower than this look like the slow ones */
    uint64_t marked, marked_stride;
    uint32_t usual_odds, wait_odds;
    struct sample slow, usual;
};

struct why_work {
    struct summary *summary;
    struct group_work **by_route; /* by route.index; NULL for one that is not wanted */
    size_t route_count;
    struct map stretches;
    uint32_t measures;
    int32_t faults, task_clock, allocation[ALLOCATION_COUNTERS]; /* counters, or negative */
    const struct metric_set *topdown;                            /* or NULL */
    uint64_t slow_seen, slow_unwatched;                          /* segments of slow transactions */

    const struct catalog *catalog; /* that the next two are for */
    uint32_t trace;
    int32_t counter_of[COUNTERS_MAX];
};

static inline struct group_work *group_work(struct why_group *group)
{
    return (struct group_work *)group;
}

static inline double tier_mean_ns(const struct group_work *group, enum tier tier)
{
    return group->counts[tier] ? group->sums_ns[tier] / (double)group->counts[tier] : NAN;
}

/* outliers.c: sets them aside, or merges them. */
void group_settle_outliers(const struct why *why, struct group_work *group);

/* gather.c: puts the outliers back among the slow. */
void group_merge_outliers(const struct why_work *work, struct group_work *group);

/* cause.c */
/* The most that a page fault, or one count of an allocator's counter, is believed to cost. */
#define FAULT_NS_MAX 50e3
extern const struct allocation_counter {
    const char *name;
    double ns_max;
} allocation_counters[ALLOCATION_COUNTERS];
/* What a stretch adds to a transaction of `tier`, over a typical one. */
double stretch_excess_ns(const struct why_work *work, const struct group_work *group,
                         const struct stretch *stretch, enum tier tier);
/* All but the share. */
struct why_segment stretch_explain(const struct why *why, const struct group_work *group,
                                   const struct stretch *stretch, enum tier tier);

/* cluster.c */
void sample_add(struct sample *sample, const struct timeline *timeline, struct mark mark);
void sample_free(struct sample *sample);
void group_find_clusters(const struct why *why, struct group_work *group);
/* A value needs this much evidence to count as a cluster. */
bool feature_stands_out(const struct why_cluster *cluster, double count);
/* How unlikely `share` of `count` is by chance, when `usual` is expected: -log of a bound. */
double surprise(double share, double usual, double count);

/* range.c: a value that is unusually large in the slow ones that were chosen.
 * Their features must be sorted. */
bool range_find(const struct why *why, const struct group_work *group, struct why_cluster *cluster);

/* period.c: `marks` are in order of trace and start. */
bool period_find(const struct mark *marks, size_t count, bool has_ordinals,
                 struct why_cluster *cluster);
