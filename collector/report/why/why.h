/* What makes the slow transactions slow. docs/why.md gives the method.
 *
 * The caller drives the passes over the traces, and may do its own work in them:
 *   1. summary_add_total() or summary_add(), and summary_finish(), then why_start();
 *   2. why_add(), from a new query with the same options and `os` set, then why_finish();
 *   3. why_read_queues(), which reads the traces only if slow ones waited at a hand-off. */
#pragma once

#include "timeline/query.h"
#include "timeline/summary.h"

#define WHY_DEFAULT_PERCENT 1.0

enum {
    WHY_TRANSACTIONS_MIN = 10,
    WHY_EXAMPLES = 3,
    WHY_ACTIVITIES = 3,
    WHY_CLUSTERS = 6,
};

enum why_cause {
    CAUSE_UNKNOWN, /* the OS could not be watched */
    CAUSE_ON_CPU,
    CAUSE_PREEMPTED,
    CAUSE_BLOCKED,
    CAUSE_PAGE_FAULT,
    CAUSE_QUEUED,
    CAUSE_ALLOCATION,
    CAUSE_FRONTEND_BOUND,
    CAUSE_BAD_SPECULATION,
    CAUSE_BACKEND_BOUND,
    CAUSE_RETIRING,
    CAUSE_COUNT
};

struct why_cause_info {
    const char *key;    /* for JSON and tables */
    const char *phrase; /* to follow "where" */
};
extern const struct why_cause_info why_causes[CAUSE_COUNT];

/* Means for one transaction. NaN: not measured. */
struct why_pair {
    double typical, slow;
};

/* A stretch between two neighbouring points of the resuming thread. */
struct why_activity {
    const char *from, *to; /* `from` is NULL before the thread's first point */
    bool idle;             /* it lies between transactions */
    double share;          /* of the time waited */
};

/* What the resuming threads did while slow transactions waited for them. */
struct why_meanwhile {
    uint32_t tid; /* the one most waited for */
    char thread_name[16];
    double blocked_share, preempted_share; /* of the time waited; NaN: not watched */
    struct why_activity activities[WHY_ACTIVITIES];
    uint32_t activity_count;
};

struct why_segment {
    const char *from, *to;
    double share; /* 0 to 1; 0 if it was no slower. A group's shares add up to 1. */
    enum why_cause cause;
    double cause_share;        /* of this segment's excess; NaN if the cause is unknown */
    struct why_pair passes;    /* how often a transaction went through it */
    struct why_pair waited_ns; /* at hand-offs that --route hid within it */
    struct why_pair ns, preempted_ns, blocked_ns, switches, migrations, faults;
    struct why_pair *counters;       /* one for each of summary.counters, or NULL if none */
    uint64_t examples[WHY_EXAMPLES]; /* ids, worst first; 0 for none */
    struct why_meanwhile *meanwhile; /* for the queued segments that matter; else NULL */
};

enum why_cluster_kind {
    CLUSTER_WARM_UP,
    CLUSTER_BURST,
    CLUSTER_PERIOD,
    CLUSTER_THREAD,
    CLUSTER_DATA,
    CLUSTER_TAG,
    CLUSTER_RANGE, /* large data values */
    CLUSTER_KIND_COUNT
};

struct why_cluster {
    enum why_cluster_kind kind;
    double share;            /* of the slow ones that are in it */
    double usual_share;      /* of all transactions; NaN for a period */
    double from_ns, to_ns;   /* WARM_UP and BURST, from the start of the recording */
    double period_ns;        /* PERIOD */
    uint64_t every;          /* PERIOD: the same in transactions, if that is exact; else 0 */
    bool is_tick;            /* PERIOD: it looks like the kernel's timer interrupt */
    const char *point;       /* DATA, TAG and RANGE */
    uint32_t index;          /* DATA and RANGE: which of the point's values */
    int64_t value;           /* DATA, a RANGE's least, or a THREAD's tid */
    char tag[TAG_BYTES + 1]; /* TAG */
};

enum why_verdict {
    WHY_TOO_FEW,  /* transactions to tell */
    WHY_NO_TAIL,  /* the slowest are close to the median */
    WHY_FAR_TAIL, /* the percentile is close to the median, but a few are far slower */
    WHY_TAIL,
    WHY_NOT_KEPT, /* a flight recording lacks the slow ones, or the typical ones */
    WHY_VERDICT_COUNT
};

/* The answer for one route, or for all together. */
struct why_group {
    const struct route *route; /* NULL for all together, where segments are matched by name */
    const char *category;
    enum why_verdict verdict;
    uint64_t count, slow_count;
    double median_ns, threshold_ns, max_ns; /* the threshold is the percentile asked for */
    struct why_pair ns;
    double tail_share; /* of the excess of the slowest of all routes, the part on this route */
    ARRAY(struct why_segment) segments; /* largest share first; empty if none was slow */
    struct why_cluster clusters[WHY_CLUSTERS];
    uint32_t cluster_count;
    /* Extreme or preempted ones that would hide the rest, and so are kept out of the above. */
    uint64_t outlier_count;
    struct why_segment outlier; /* their largest segment */
    /* Where such ones lead instead, the rest, if these have an explanation of their own. */
    uint64_t lesser_count;
    double lesser_ns; /* their mean */
    struct why_segment lesser;
};

struct why {
    double percent; /* of the transactions that count as slow */
    const struct query *query;
    const struct summary *summary;
    struct why_group *overall;        /* NULL unless there are several routes */
    ARRAY(struct why_group *) routes; /* largest part of the tail first */
    ARRAY(char *) unmeasured;         /* sentences on what could not be seen */
    struct why_work *work;
};

/* `query` and `summary` are the first pass's, and must outlast `why`. 0 < percent <= 50. */
void why_start(struct why *why, const struct query *query, struct summary *summary, double percent);
/* Before the second pass: saves the work on all but the first `top` routes, whose verdicts and
 * segments must then be ignored. */
void why_limit(struct why *why, size_t top);
/* The same for one route. */
void why_skip(struct why *why, const struct why_group *group);
/* A query_handler. */
int why_add(void *why, const struct timeline *timeline, uint32_t category);
void why_finish(struct why *why);
/* `paths` are the traces of the other passes, in the same order. */
int why_read_queues(struct why *why, char *const *paths, size_t count, struct error *error);
void why_free(struct why *why);

/* For sampling transactions: the same for each pass, and unrelated to any period in the program. */
static inline uint32_t why_lot(uint64_t id)
{
    id = (id ^ id >> 30) * 0xbf58476d1ce4e5b9;
    id = (id ^ id >> 27) * 0x94d049bb133111eb;
    return (uint32_t)(id >> 32);
}

/* Plain sentences, for free(). They hold the user's names and tags, unescaped. */
char *why_headline(const struct why *why, const struct why_group *group);
char *why_cluster_text(const struct why_cluster *cluster);
/* These give NULL if there is nothing to say. */
char *why_lesser_text(const struct why_group *group);
char *why_evidence(const struct why *why, const struct why_segment *segment);
char *why_meanwhile_text(const struct why_segment *segment);
char *why_outlier_text(const struct why_group *group);
