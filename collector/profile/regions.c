#include "profile/regions.h"

#include <errno.h>
#include <math.h>

#include "base/must.h"

static int by_inclusive(const void *left, const void *right)
{
    const struct region *a = left, *b = right;
    const double x = fmax(a->values[INCLUSIVE], -INFINITY),
                 y = fmax(b->values[INCLUSIVE], -INFINITY);
    return x != y ? (x < y) - (x > y) : a->name_number < b->name_number ? -1 : 1;
}

static void add_node(struct regions *regions, struct region *region, uint32_t node, int32_t calls)
{
    const struct profile *profile = regions->profile;
    const double count = calls < 0 ? NAN : profile->metrics.items[calls].nodes[EXCLUSIVE][node];
    region->values[EXCLUSIVE] += regions->metric->nodes[EXCLUSIVE][node];
    region->calls += count;
    if (profile->nodes.items[node].recursion)
        return;
    region->values[INCLUSIVE] += regions->metric->nodes[INCLUSIVE][node];
    region->outermost_calls += count;
}

void regions_init(struct regions *regions, const struct profile *profile)
{
    *regions = (struct regions){.profile = profile};
    const int32_t metric = profile_main_metric(profile), calls = profile_calls_metric(profile);
    if (metric < 0)
        return;
    regions->metric = &profile->metrics.items[metric];
    regions->whole = fmax(profile->thread_ns, profile_total(profile, (uint32_t)metric));
    struct region_level *levels = profile_levels(profile);
    uint32_t *places = NEW_ARRAY(uint32_t, profile->names.texts.count); /* from 1 */
    for (uint32_t node = 0; node < profile->nodes.count; node++) {
        const uint32_t name = profile->nodes.items[node].name;
        if (!places[name]) {
            MUST(ARRAY_PUSH(regions->list, (struct region){profile_node_name(profile, node), name,
                                                           .place = levels[name]}));
            places[name] = (uint32_t)regions->list.count;
        }
        add_node(regions, &regions->list.items[places[name] - 1], node, calls);
    }
    if (regions->list.count)
        qsort(regions->list.items, regions->list.count, sizeof(struct region), by_inclusive);
    free(levels);
    free(places);
}

void regions_free(struct regions *regions)
{
    free(regions->list.items);
}

int32_t regions_find(const struct regions *regions, const char *name, struct error *error)
{
    const int32_t number = profile_find_name(regions->profile, name, error);
    for (size_t at = 0; number >= 0 && at < regions->list.count; at++)
        if (regions->list.items[at].name_number == (uint32_t)number)
            return (int32_t)at;
    return number < 0 ? number
                      : error_set(error, ENOENT, "the input has no metric for '%s'.", name);
}

node_list regions_same_level(const struct regions *regions, uint32_t place)
{
    const struct region_level own = regions->list.items[place].place;
    bool *taken = NEW_ARRAY(bool, regions->profile->names.texts.count); /* by cycle */
    taken[own.cycle] = true;
    node_list places = {0};
    for (uint32_t at = 0; at < regions->list.count; at++) {
        const struct region_level other = regions->list.items[at].place;
        if (at != place && (other.level != own.level || taken[other.cycle]))
            continue;
        taken[other.cycle] = true;
        MUST(ARRAY_PUSH(places, at));
    }
    free(taken);
    return places;
}

/* The largest regions of the level that covers most, until they are enough. */
static struct cover cover_by_level(const struct regions *regions,
                                   const struct cover_candidate *candidates, size_t count,
                                   double fraction)
{
    const size_t names = regions->profile->names.texts.count;
    double *sums = NEW_ARRAY(double, names); /* by level */
    bool *counted = NEW_ARRAY(bool, names);  /* by cycle */
    uint32_t best = 0;
    for (uint32_t at = 0; at < count; at++) {
        const struct region_level place = regions->list.items[at].place;
        sums[place.level] += counted[place.cycle] ? 0 : candidates[at].coverage;
        best = sums[place.level] > sums[regions->list.items[best].place.level] ? at : best;
        counted[place.cycle] = true;
    }
    struct cover cover = {.chosen = regions_same_level(regions, best)};
    size_t kept = 0;
    for (; kept < cover.chosen.count && cover.chosen.items[kept] < count && !cover.reached;
         kept++) {
        cover.coverage += candidates[cover.chosen.items[kept]].coverage;
        cover.cost += candidates[cover.chosen.items[kept]].cost;
        cover.reached = cover.coverage >= fraction * COVER_SLACK;
    }
    cover.chosen.count = kept;
    free(sums);
    free(counted);
    return cover;
}

struct cover regions_cover(const struct regions *regions, double fraction)
{
    struct cover_candidate *candidates = NEW_ARRAY(struct cover_candidate, regions->list.count);
    size_t count = 0;
    for (; count < regions->list.count; count++) {
        const struct region *region = &regions->list.items[count];
        const double coverage = region_coverage(regions, region, INCLUSIVE);
        if (!(coverage > 0 && isfinite(coverage)))
            break;
        candidates[count] =
            (struct cover_candidate){region->name_number, coverage,
                                     region->values[INCLUSIVE] / fmax(region->outermost_calls, 1)};
    }
    struct cover cover = cover_choose(regions->profile, candidates, count, fraction);
    if (!cover.reached && !cover.exact) {
        const struct cover level = cover_by_level(regions, candidates, count, fraction);
        const bool better = level.coverage > cover.coverage;
        free(better ? cover.chosen.items : level.chosen.items);
        cover = better ? level : cover;
    }
    free(candidates);
    return cover;
}
