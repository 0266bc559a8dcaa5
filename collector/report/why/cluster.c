/* Looks for what the slow ones have in common, against a sample of all transactions. */
#include <math.h>

#include "base/must.h"
#include "report/why/work.h"

enum { FEATURES_MAX = 24 /* of one transaction */, MARKS_MIN = 4 };

/* A window is the best of many, so it needs more evidence than a value does. */
static const double feature_surprise = 7, window_surprise = 11;

static void feature_add(struct sample *sample, size_t first, const struct feature *feature)
{
    for (size_t i = first; i < sample->features.count; i++)
        if (memcmp(&sample->features.items[i], feature, sizeof(*feature)) == 0)
            return;
    MUST(ARRAY_PUSH(sample->features, *feature));
}

void sample_add(struct sample *sample, const struct timeline *timeline, struct mark mark)
{
    const size_t first = sample->features.count;
    const uint32_t number = (uint32_t)sample->marks.count;
    MUST(ARRAY_PUSH(sample->marks, mark));
    for (uint32_t i = 0; i < timeline->count && sample->features.count - first < FEATURES_MAX;
         i++) {
        const struct point *point = &timeline->points[i];
        if (!i || point->tid != point[-1].tid) {
            struct feature thread = {.kind = CLUSTER_THREAD, .mark = number};
            memcpy(thread.bytes, &(int64_t){point->tid}, sizeof(int64_t));
            feature_add(sample, first, &thread);
        }
        if (point->kind == KIND_TAG) {
            struct feature tag = {.kind = CLUSTER_TAG, .name = point->name, .mark = number};
            memcpy(tag.bytes, point->tag, strnlen(point->tag, TAG_BYTES));
            feature_add(sample, first, &tag);
        }
        for (uint8_t index = 0; index < kinds[point->kind].data_values; index++) {
            struct feature value = {CLUSTER_DATA, index, point->name, .mark = number};
            memcpy(value.bytes, &point->data[index], sizeof(int64_t));
            feature_add(sample, first, &value);
        }
    }
}

void sample_free(struct sample *sample)
{
    free(sample->marks.items);
    free(sample->features.items);
}

/* Chernoff's bound on a binomial tail. */
double surprise(double share, double usual, double count)
{
    if (share <= usual)
        return 0;
    const double rest = share < 1 ? (1 - share) * log((1 - share) / (1 - usual)) : 0;
    return count * (share * log(share / usual) + rest);
}

static void cluster_add(struct why_group *group, struct why_cluster cluster)
{
    if (group->cluster_count < WHY_CLUSTERS)
        group->clusters[group->cluster_count++] = cluster;
}

static int by_start(const void *left, const void *right)
{
    const struct mark *a = left, *b = right;
    return (a->start_ns > b->start_ns) - (a->start_ns < b->start_ns);
}

static int by_trace_and_start(const void *left, const void *right)
{
    const struct mark *a = left, *b = right;
    return a->trace != b->trace ? (a->trace > b->trace ? 1 : -1) : by_start(a, b);
}

/* The part of all transactions that started before `ns`. */
static double usual_before(const struct sample *usual, double ns)
{
    const size_t earlier = ARRAY_SEEK(usual->marks, start_ns, ns);
    return (double)earlier / (double)usual->marks.count;
}

/* The stretch of time that holds `span` of the marks and the fewest transactions. */
static struct why_cluster window_narrowest(const struct sample *usual, const struct mark *marks,
                                           size_t count, size_t span)
{
    struct why_cluster best = {CLUSTER_BURST, (double)span / (double)count, .usual_share = 2};
    for (size_t i = 0; i + span <= count; i++) {
        const double from_ns = marks[i].start_ns, to_ns = marks[i + span - 1].start_ns;
        const double before = usual_before(usual, from_ns);
        const double inside = usual_before(usual, nextafter(to_ns, INFINITY)) - before;
        if (inside < best.usual_share) {
            const bool early = before <= MAX(inside, 0.005) && before + inside <= 0.2;
            best.kind = early ? CLUSTER_WARM_UP : CLUSTER_BURST;
            best.usual_share = inside;
            best.from_ns = from_ns;
            best.to_ns = to_ns + marks[i + span - 1].total_ns;
        }
    }
    if (best.kind == CLUSTER_WARM_UP) {
        best.usual_share += usual_before(usual, best.from_ns);
        best.from_ns = usual->marks.items[0].start_ns;
        best.from_ns = MIN(best.from_ns, marks[0].start_ns);
    }
    size_t inside = 0;
    for (size_t i = 0; i < count; i++)
        inside += marks[i].start_ns >= best.from_ns && marks[i].start_ns < best.to_ns;
    best.share = (double)inside / (double)count;
    return best;
}

/* The densest window that is also the fullest: each step to a wider one must pay its way. */
static bool window_find(struct group_work *group, struct mark *marks, size_t count)
{
    static const double shares[] = {0.5, 0.7, 0.8, 0.9, 0.95, 1};
    struct sample *usual = &group->usual;
    const double unit = 1 / (double)usual->marks.count;
    qsort(usual->marks.items, usual->marks.count, sizeof(*marks), by_start);
    qsort(marks, count, sizeof(*marks), by_start);
    struct why_cluster best = {0};
    double most = window_surprise;
    for (size_t i = 0; i < COUNT_OF(shares); i++) {
        const size_t span = MAX((size_t)ceil(shares[i] * (double)count), MARKS_MIN);
        struct why_cluster window = window_narrowest(usual, marks, count, span);
        window.usual_share = MAX(window.usual_share, unit);
        const double evidence = surprise(window.share, window.usual_share, (double)count);
        if (evidence > most && window.usual_share <= window.share / 5) {
            most = evidence;
            best = window;
        }
    }
    if (best.share)
        cluster_add(&group->group, best);
    return best.share;
}

static int feature_order(const void *left, const void *right)
{
    return memcmp(left, right, offsetof(struct feature, mark));
}

static struct why_cluster cluster_of(const struct why *why, const struct feature *feature)
{
    struct why_cluster cluster = {.kind = feature->kind, .index = feature->index};
    if (feature->kind != CLUSTER_THREAD)
        cluster.point = names_text(&why->query->names, feature->name);
    if (feature->kind == CLUSTER_TAG)
        memcpy(cluster.tag, feature->bytes, TAG_BYTES);
    else
        memcpy(&cluster.value, feature->bytes, sizeof(cluster.value));
    return cluster;
}

bool feature_stands_out(const struct why_cluster *cluster, double count)
{
    return cluster->share >= MAX(cluster->usual_share + 0.3, cluster->usual_share * 1.5) &&
           surprise(cluster->share, cluster->usual_share, count) >= feature_surprise;
}

static void features_find(const struct why *why, struct group_work *group, size_t count)
{
    struct sample *slow = &group->slow;
    const struct feature *features = slow->features.items;
    const double usual_count = (double)group->usual.marks.count;
    qsort(slow->features.items, slow->features.count, sizeof(*features), feature_order);
    for (size_t first = 0, end = 0; first < slow->features.count; first = end) {
        double hits = 0, usual_hits = 0;
        for (; end < slow->features.count && !feature_order(&features[first], &features[end]);
             end++)
            hits += slow->marks.items[features[end].mark].chosen;
        struct why_cluster cluster = cluster_of(why, &features[first]);
        cluster.share = hits / (double)count;
        if (cluster.share < 0.4)
            continue;
        ARRAY_EACH (feature, group->usual.features)
            usual_hits += !feature_order(feature, &features[first]);
        cluster.usual_share = MAX(usual_hits, 1) / usual_count;
        if (feature_stands_out(&cluster, (double)count))
            cluster_add(&group->group, cluster);
    }
}

/* Between the windows of a flight trace, there is no counting them. */
static bool has_every_transaction(const struct query *query)
{
    ARRAY_EACH (catalog, query->catalogs)
        if ((*catalog)->flight.keep && *(*catalog)->flight.keep)
            return false;
    return true;
}

/* Copies out the marks from `least_ns` up, without any that have another explanation. */
static size_t marks_choose(struct group_work *group, double least_ns, struct mark *marks)
{
    size_t count = 0;
    ARRAY_EACH (mark, group->slow.marks) {
        mark->chosen = mark->total_ns >= least_ns && !(mark->outlier && group->group.outlier_count);
        if (mark->chosen)
            marks[count++] = *mark;
    }
    return count;
}

/* A tick comes at one of the kernel's rates, is short, and falls on segments by their length. */
static bool looks_like_tick(const struct why_group *group, double period_ns)
{
    static const double rates_hz[] = {100, 250, 300, 1000};
    const double tick_ns_max = 50e3;
    const struct why_segment *first = group->segments.items;
    bool on_time = false;
    for (size_t i = 0; i < COUNT_OF(rates_hz); i++)
        on_time |= fabs(period_ns * rates_hz[i] / 1e9 - 1) < 0.005;
    return on_time && first->cause <= CAUSE_ON_CPU && group->segments.count > 1 &&
           group->ns.slow - group->ns.typical < tick_ns_max &&
           first->share < MIN(first->ns.typical / group->ns.typical + 0.2, 0.9);
}

static void clusters_find(const struct why *why, struct group_work *group, struct mark *marks,
                          size_t count)
{
    if (count < MARKS_MIN || !group->usual.marks.count)
        return;
    struct why_cluster found;
    const bool in_window = window_find(group, marks, count);
    qsort(marks, count, sizeof(*marks), by_trace_and_start);
    if (!in_window && period_find(marks, count, has_every_transaction(why->query), &found)) {
        found.is_tick = !found.every && looks_like_tick(&group->group, found.period_ns);
        cluster_add(&group->group, found);
    }
    features_find(why, group, count);
    /* Any sequence number is large in a late burst. */
    if (!in_window && range_find(why, group, &found))
        cluster_add(&group->group, found);
}

static int by_total(const void *left, const void *right)
{
    const struct mark *a = left, *b = right;
    return (a->total_ns > b->total_ns) - (a->total_ns < b->total_ns);
}

/* The excess that has half of all the marks' excess below it. */
static double middle_excess_ns(struct mark *marks, size_t count, double median_ns)
{
    qsort(marks, count, sizeof(*marks), by_total);
    double left_ns = 0, excess_ns = 0;
    for (size_t i = 0; i < count; i++)
        left_ns += (marks[i].total_ns - median_ns) / 2;
    for (size_t i = 0; i < count && left_ns > 0; i++) {
        excess_ns = marks[i].total_ns - median_ns;
        left_ns -= excess_ns;
    }
    return excess_ns;
}

void group_find_clusters(const struct why *why, struct group_work *group)
{
    /* Where real stalls are rarer than the percentile, the slow ones include near-typical ones. */
    const double median_ns = group->group.median_ns;
    const double excess_ns = (group->group.ns.slow - median_ns) / 3;
    struct mark *marks = NEW_ARRAY(struct mark, group->slow.marks.count);
    const size_t count = marks_choose(group, median_ns + excess_ns, marks);
    /* Those that hold most of the excess come first: the others may be timer interrupts. */
    const double heavy_ns = middle_excess_ns(marks, count, median_ns) / 3;
    if (heavy_ns > 2 * excess_ns)
        clusters_find(why, group, marks, marks_choose(group, median_ns + heavy_ns, marks));
    if (!group->group.cluster_count)
        clusters_find(why, group, marks, marks_choose(group, median_ns + excess_ns, marks));
    free(marks);
}
