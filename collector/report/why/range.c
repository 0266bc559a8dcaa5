/* Finds a data value, such as a size, that is large in the slow ones and seldom large otherwise. */
#include "base/must.h"
#include "report/why/work.h"

enum { SOURCES_MAX = 64 };

/* Which value of which point. */
static uint32_t source_of(const struct feature *feature)
{
    return (uint32_t)feature->name << 8 | feature->index;
}

/* Each transaction's largest value from a source, or INT64_MIN. A mark's features are scattered. */
static int64_t *largest_values(const struct sample *sample, uint32_t source)
{
    int64_t *values = NEW_ARRAY(int64_t, sample->marks.count);
    for (size_t i = 0; i < sample->marks.count; i++)
        values[i] = INT64_MIN;
    ARRAY_EACH (feature, sample->features) {
        int64_t value;
        memcpy(&value, feature->bytes, sizeof(value));
        if (feature->kind == CLUSTER_DATA && source_of(feature) == source)
            values[feature->mark] = MAX(values[feature->mark], value);
    }
    return values;
}

static int descending(const void *left, const void *right)
{
    const int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a < b) - (a > b);
}

/* The limit that sets the slow ones furthest apart from all. Its share is 0 if none does. */
static struct why_cluster limit_best(const struct group_work *group, uint32_t source)
{
    int64_t *slow = largest_values(&group->slow, source);
    int64_t *usual = largest_values(&group->usual, source);
    const size_t usual_count = group->usual.marks.count;
    size_t count = 0;
    for (size_t i = 0; i < group->slow.marks.count; i++)
        if (group->slow.marks.items[i].chosen)
            slow[count++] = slow[i];
    qsort(slow, count, sizeof(*slow), descending);
    qsort(usual, usual_count, sizeof(*usual), descending);
    struct why_cluster best = {0};
    for (size_t i = 0, above = 0; i < count && slow[i] != INT64_MIN; i++) {
        while (above < usual_count && usual[above] >= slow[i])
            above++;
        const struct why_cluster cluster = {CLUSTER_RANGE, (double)(i + 1) / (double)count,
                                            (double)MAX(above, 1) / (double)usual_count,
                                            .value = slow[i]};
        /* The best of many limits needs more evidence than one value does. */
        if (cluster.share >= MAX(0.6, 4 * cluster.usual_share) &&
            feature_stands_out(&cluster, (double)count / 2) &&
            cluster.share - cluster.usual_share > best.share - best.usual_share)
            best = cluster;
    }
    free(slow);
    free(usual);
    return best;
}

bool range_find(const struct why *why, const struct group_work *group, struct why_cluster *cluster)
{
    *cluster = (struct why_cluster){0};
    uint32_t last = UINT32_MAX, tried = 0;
    ARRAY_EACH (feature, group->slow.features) {
        if (feature->kind != CLUSTER_DATA || source_of(feature) == last || tried++ >= SOURCES_MAX)
            continue;
        last = source_of(feature);
        const struct why_cluster found = limit_best(group, last);
        if (found.share - found.usual_share > cluster->share - cluster->usual_share) {
            *cluster = found;
            cluster->point = names_text(&why->query->names, feature->name);
            cluster->index = feature->index;
        }
    }
    /* One value that says as much is the plainer answer. */
    for (uint32_t i = 0; i < group->group.cluster_count; i++) {
        const struct why_cluster *known = &group->group.clusters[i];
        if (known->kind == CLUSTER_DATA && known->point == cluster->point &&
            known->share >= cluster->share - 0.1)
            return false;
    }
    return cluster->share > 0;
}
