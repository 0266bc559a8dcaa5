#include "profile/invocations.h"

#include <math.h>
#include <string.h>

#include "base/must.h"
#include "timeline/distribution.h"

/* Past this, a nested invocation is taken to stay nested. */
enum { WAITING_MAX = 1 << 20 };

/* One region on one thread. An invocation inside another waits here, because it becomes the
 * outermost if the other turns out to be unmatched. */
struct caller {
    uint32_t region;
    uint64_t count;
    ARRAY(struct invocation) waiting;
};

static NO_INLINE uint64_t caller_add(struct invocations *all, const struct catalog *catalog,
                                     const struct invocation *call, uint64_t key)
{
    const char *name = catalog->probes.items[call->probe].source.name;
    const int32_t region = names_add(&all->names, name, strlen(name));
    MUST(region >= 0);
    if ((size_t)region == all->regions.count)
        MUST(ARRAY_PUSH(all->regions, (struct durations){.slowest.ticks = -1}));
    MUST(ARRAY_PUSH(all->callers, (struct caller){.region = (uint32_t)region}));
    MUST(map_put(&all->caller_index, key, all->callers.count));
    return all->callers.count;
}

static uint64_t bucket_key(int64_t ticks)
{
    const double real = (double)ticks;
    uint64_t bits;
    memcpy(&bits, &real, sizeof(bits));
    return bits >> BUCKET_SHIFT;
}

static uint32_t bucket_find(struct durations *region, const struct sample *sample)
{
    const uint64_t key = bucket_key(sample->ticks), place = map_get(&region->bucket_index, key);
    if (LIKELY(place))
        return (uint32_t)place - 1;
    MUST(ARRAY_PUSH(region->buckets,
                    (struct duration_bucket){0, 0, sample->ticks, sample->ticks, *sample}));
    MUST(map_put(&region->bucket_index, key, region->buckets.count));
    return (uint32_t)region->buckets.count - 1;
}

/* Buckets are too many for the cache, so each pass prefetches for the next. */
static NO_INLINE void count_batch(struct invocations *all)
{
    uint32_t places[INVOCATION_BATCH];
    const size_t count = all->batched;
    for (size_t i = 0; i < count; i++) {
        struct durations *region = &all->regions.items[all->batch[i].region];
        places[i] = bucket_find(region, &all->batch[i]);
        __builtin_prefetch(&region->buckets.items[places[i]]);
    }
    for (size_t i = 0; i < count; i++) {
        const struct sample *sample = &all->batch[i];
        struct durations *region = &all->regions.items[sample->region];
        struct duration_bucket *bucket = &region->buckets.items[places[i]];
        bucket->count++;
        bucket->ticks += (double)sample->ticks;
        bucket->min_ticks = MIN(bucket->min_ticks, sample->ticks);
        bucket->max_ticks = MAX(bucket->max_ticks, sample->ticks);
        if (UNLIKELY(sample->begin_ticks < bucket->earliest.begin_ticks))
            bucket->earliest = *sample;
        if (UNLIKELY(sample->ticks > region->slowest.ticks))
            region->slowest = *sample;
    }
    all->batched = 0;
}

static void count_call(struct invocations *all, struct caller *caller,
                       const struct invocation *call)
{
    const int64_t ticks = call->end_ticks - call->begin_ticks;
    const struct map *index = &all->regions.items[caller->region].bucket_index;
    if (index->count)
        __builtin_prefetch(&index->entries[map_home(index, bucket_key(ticks))]);
    all->batch[all->batched++] =
        (struct sample){ticks, call->begin_ticks, ++caller->count, call->tid, caller->region};
    if (all->batched == INVOCATION_BATCH)
        count_batch(all);
}

static void count_waiting(struct invocations *all, struct caller *caller)
{
    ARRAY_EACH (call, caller->waiting)
        count_call(all, caller, call);
    all->waiting -= caller->waiting.count;
    caller->waiting.count = 0;
}

static int by_duration(const void *left, const void *right)
{
    const struct duration_bucket *a = left, *b = right;
    return (a->min_ticks > b->min_ticks) - (a->min_ticks < b->min_ticks);
}

static void finish(struct invocations *all, const struct catalog *catalog)
{
    ARRAY_EACH (caller, all->callers)
        count_waiting(all, caller);
    count_batch(all);
    ARRAY_EACH (region, all->regions) {
        map_free(&region->bucket_index);
        if (region->buckets.count)
            qsort(region->buckets.items, region->buckets.count, sizeof(struct duration_bucket),
                  by_duration);
    }
    all->ns_per_tick = catalog->ns_per_tick;
    all->resolution_ns = fmax(catalog->resolution_ns, catalog->ns_per_tick);
    all->origin_ticks = catalog->origin_ticks;
}

void invocations_observe(void *invocations, const struct catalog *catalog,
                         const struct invocation *call)
{
    struct invocations *all = invocations;
    if (!call) {
        finish(all, catalog);
        return;
    }
    const uint64_t key = (uint64_t)call->thread << 16 | call->name;
    uint64_t place = map_get(&all->caller_index, key);
    place = place ? place : caller_add(all, catalog, call, key);
    struct caller *caller = &all->callers.items[place - 1];
    while (caller->waiting.count &&
           caller->waiting.items[caller->waiting.count - 1].serial > call->serial) {
        caller->waiting.count--;
        all->waiting--;
    }
    if (!call->nested) {
        count_waiting(all, caller);
        count_call(all, caller, call);
    } else if (all->waiting < WAITING_MAX) {
        MUST(ARRAY_PUSH(caller->waiting, *call));
        all->waiting++;
    }
}

const struct durations *invocations_find(const struct invocations *invocations, const char *name)
{
    const int32_t region = names_find(&invocations->names, name);
    return region >= 0 && invocations->regions.items[region].buckets.count
               ? &invocations->regions.items[region]
               : NULL;
}

void invocations_free(struct invocations *invocations)
{
    ARRAY_EACH (region, invocations->regions) {
        free(region->buckets.items);
        map_free(&region->bucket_index);
    }
    ARRAY_EACH (caller, invocations->callers)
        free(caller->waiting.items);
    free(invocations->regions.items);
    free(invocations->callers.items);
    names_free(&invocations->names);
    map_free(&invocations->caller_index);
}
