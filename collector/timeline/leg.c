#include <string.h>

#include "timeline/state.h"

struct leg *leg_new(struct engine *engine, struct leg *before, uint32_t pid,
                    const struct stretch *stretch)
{
    const struct point *points = stretch->points;
    const uint32_t count = stretch->count;
    const size_t reading_bytes = (size_t)count * engine->columns * sizeof(int64_t);
    struct leg *leg = count < COUNT_OF(engine->spare_legs) ? engine->spare_legs[count] : NULL;
    if (leg)
        engine->spare_legs[count] = leg->before;
    else
        leg = malloc(sizeof(*leg) + count * sizeof(*points) + reading_bytes);
    if (!engine_need(engine, leg)) {
        leg_release(engine, before);
        return NULL;
    }
    *leg = (struct leg){before, 1, count, count + (before ? before->total : 0),
                        before ? before->pid : pid};
    for (uint32_t i = 0; i < count; i++)
        leg->points[i] = points[i];
    if (reading_bytes && stretch->readings)
        memcpy(leg_readings(leg), stretch->readings, reading_bytes);
    return leg;
}

void leg_release(struct engine *engine, struct leg *leg)
{
    while (leg && --leg->references == 0) {
        struct leg *before = leg->before;
        if (leg->count < COUNT_OF(engine->spare_legs)) {
            leg->before = engine->spare_legs[leg->count];
            engine->spare_legs[leg->count] = leg;
        } else {
            free(leg);
        }
        leg = before;
    }
}

void legs_free_spares(struct engine *engine)
{
    for (size_t i = 0; i < COUNT_OF(engine->spare_legs); i++) {
        for (struct leg *leg; (leg = engine->spare_legs[i]); free(leg))
            engine->spare_legs[i] = leg->before;
    }
}

void bundle_add_rest(struct engine *engine, struct bundle *bundle, struct leg *leg)
{
    if (bundle->count > bundle->capacity) {
        const uint32_t capacity = MAX(bundle->capacity * 2, 16);
        struct leg **rest = reallocarray(bundle->rest, capacity, sizeof(*rest));
        if (!engine_need(engine, rest)) {
            leg_release(engine, leg);
            return;
        }
        bundle->rest = rest;
        bundle->capacity = capacity;
    }
    bundle->rest[bundle->count++ - 1] = leg;
}

void bundle_release(struct engine *engine, struct bundle *bundle)
{
    for (uint32_t i = 0; i < bundle->count; i++)
        leg_release(engine, bundle_leg(bundle, i));
    if (bundle->rest)
        free(bundle->rest);
    *bundle = (struct bundle){0};
}
