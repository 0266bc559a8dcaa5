/* DBSCAN on one axis, which is a sliding window. Two durations are neighbours by their ratio, not
 * by the standard deviation, so that one huge outlier cannot fuse two real modes. */
#include "profile/clusters.h"

#include <math.h>

#include "base/must.h"

#define NEIGHBOUR_RATIO 0.9
/* Quantised durations one step apart are neighbours, whatever their ratio. */
#define NEIGHBOUR_STEPS 1.5

enum { OUTLIERS_FROM_COUNT = 10, CORE_PARTS = 100 };
enum { LABEL_TAIL, LABEL_FAST, LABEL_FIRST_USUAL };

struct axis {
    const struct invocations *invocations;
    const struct duration_bucket *buckets;
    size_t count;
    uint64_t calls;
};

/* `low` is not above `high`. */
static bool neighbours(const struct axis *axis, size_t low, size_t high)
{
    const double a = (double)axis->buckets[low].min_ticks,
                 b = (double)axis->buckets[high].min_ticks;
    return a >= b * NEIGHBOUR_RATIO || (b - a) * axis->invocations->ns_per_tick <=
                                           NEIGHBOUR_STEPS * axis->invocations->resolution_ns;
}

/* Labels the buckets that have enough neighbours. Returns the label after the last. */
static uint32_t label_cores(const struct axis *axis, uint32_t *labels)
{
    const uint64_t total = axis->calls;
    uint64_t near = 0;
    const uint64_t enough = total < OUTLIERS_FROM_COUNT ? 1 : MAX(2, total / CORE_PARTS);
    uint32_t next = LABEL_FIRST_USUAL;
    for (size_t at = 0, low = 0, high = 0, last_core = 0; at < axis->count; at++) {
        for (; high < axis->count && neighbours(axis, at, high); high++)
            near += axis->buckets[high].count;
        for (; !neighbours(axis, low, at); low++)
            near -= axis->buckets[low].count;
        if (near < enough)
            continue;
        next += next == LABEL_FIRST_USUAL || !neighbours(axis, last_core, at);
        labels[at] = next - 1;
        last_core = at;
    }
    return next;
}

/* A bucket beside a core joins its cluster: the faster one, if there are two. */
static void label_rest(const struct axis *axis, uint32_t *labels)
{
    for (size_t at = 0, below = SIZE_MAX; at < axis->count;) {
        size_t above = at;
        while (above < axis->count && !labels[above])
            above++;
        for (; at < above; at++) {
            if (below != SIZE_MAX && neighbours(axis, below, at))
                labels[at] = labels[below];
            else if (above < axis->count && neighbours(axis, at, above))
                labels[at] = labels[above];
        }
        below = at++;
    }
}

static void label_fast(const struct axis *axis, uint32_t *labels)
{
    for (uint64_t at = 0, passed = 0; 2 * (passed += axis->buckets[at].count) < axis->calls; at++)
        labels[at] = labels[at] == LABEL_TAIL ? LABEL_FAST : labels[at];
}

static struct exemplar exemplar_of(const struct invocations *invocations, struct sample sample)
{
    return (struct exemplar){(double)sample.ticks * invocations->ns_per_tick,
                             (double)(sample.begin_ticks - invocations->origin_ticks) *
                                 invocations->ns_per_tick,
                             sample.number, sample.tid};
}

/* Returns the time of all the clusters. */
static double fill_clusters(const struct axis *axis, const uint32_t *labels,
                            struct cluster *clusters, uint32_t count)
{
    const double ns_per_tick = axis->invocations->ns_per_tick;
    double total_ns = 0;
    for (size_t at = 0; at < axis->count; at++) {
        const struct duration_bucket *bucket = &axis->buckets[at];
        struct cluster *cluster = &clusters[labels[at]];
        if (!cluster->count)
            cluster->min_ns = (double)bucket->min_ticks * ns_per_tick;
        cluster->max_ns = (double)bucket->max_ticks * ns_per_tick;
        cluster->count += bucket->count;
        cluster->total_ns += bucket->ticks * ns_per_tick;
        total_ns += bucket->ticks * ns_per_tick;
    }
    uint64_t *passed = NEW_ARRAY(uint64_t, count);
    for (size_t at = 0; at < axis->count; at++) {
        struct cluster *cluster = &clusters[labels[at]];
        /* No weight makes a duration of 0 stand for any time. */
        if (2 * passed[labels[at]] < cluster->count || cluster->representative.ns == 0)
            cluster->representative = exemplar_of(axis->invocations, axis->buckets[at].earliest);
        passed[labels[at]] += axis->buckets[at].count;
    }
    free(passed);
    return total_ns;
}

struct clustering clusters_find(const struct invocations *invocations, const char *name,
                                double total_ns)
{
    struct clustering clustering = {0};
    const struct durations *durations = invocations_find(invocations, name);
    if (!durations)
        return clustering;
    struct axis axis = {invocations, durations->buckets.items, durations->buckets.count, 0};
    ARRAY_EACH (bucket, durations->buckets)
        axis.calls += bucket->count;
    uint32_t *labels = NEW_ARRAY(uint32_t, axis.count);
    const uint32_t count = label_cores(&axis, labels);
    label_rest(&axis, labels);
    if (count > LABEL_FIRST_USUAL)
        label_fast(&axis, labels);
    struct cluster *clusters = NEW_ARRAY(struct cluster, count);
    clusters[LABEL_FAST].kind = CLUSTER_FAST;
    /* With no usual duration, none is an outlier. */
    clusters[LABEL_TAIL].kind = count > LABEL_FIRST_USUAL ? CLUSTER_TAIL : CLUSTER_USUAL;
    const double seen_ns = fill_clusters(&axis, labels, clusters, count);
    for (uint32_t at = 1; at <= count; at++) {
        struct cluster cluster = clusters[at % count];
        if (fabs(seen_ns - total_ns) > 1e-9 * total_ns && seen_ns > 0)
            cluster.total_ns *= total_ns / seen_ns;
        const double ns = cluster.representative.ns;
        cluster.weight = ns > 0 ? cluster.total_ns / ns : (double)cluster.count;
        if (cluster.count)
            MUST(ARRAY_PUSH(clustering.clusters, cluster));
    }
    clustering.slowest = exemplar_of(invocations, durations->slowest);
    free(labels);
    free(clusters);
    return clustering;
}
