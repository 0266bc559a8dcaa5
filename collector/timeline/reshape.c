#include "timeline/reshape.h"

#include <errno.h>
#include <string.h>

static bool prepare(struct reshaper *reshaper, const struct timeline *timeline, uint32_t count)
{
    if (!ARRAY_RESERVE(reshaper->points, count) ||
        !ARRAY_RESERVE(reshaper->deltas, (size_t)count * timeline->columns))
        return false;
    reshaper->timeline = *timeline;
    reshaper->timeline.count = count;
    reshaper->timeline.points = reshaper->points.items;
    reshaper->timeline.deltas = reshaper->deltas.items;
    for (uint32_t column = 0; column < timeline->columns; column++)
        reshaper->deltas.items[column] = COUNTER_NONE;
    return true;
}

/* Makes segment `place` out of all that lie between two points. */
static void merge_between(struct reshaper *reshaper, uint32_t place,
                          const struct timeline *timeline, uint32_t from, uint32_t to)
{
    bool waited = true;
    for (uint32_t i = to; i > from && waited; i--)
        waited = timeline->points[i].waited;
    reshaper->points.items[place].waited = waited;
    for (uint32_t column = 0; column < timeline->columns; column++)
        reshaper->deltas.items[(size_t)place * timeline->columns + column] =
            timeline_delta(timeline, from, to, column);
}

int reshape_conflate(struct reshaper *reshaper, const struct timeline *timeline,
                     const int32_t *names, uint32_t count)
{
    if (!prepare(reshaper, timeline, count))
        return -ENOMEM;
    reshaper->timeline.whole = timeline;
    uint32_t left = count, later = 0;
    for (uint32_t at = timeline->count; left && at--;) {
        if (timeline->points[at].name != names[left - 1])
            continue;
        reshaper->points.items[--left] = timeline->points[at];
        if (later)
            merge_between(reshaper, left + 1, timeline, at, later);
        later = at;
    }
    reshaper->points.items[0].waited = false;
    return !left;
}

int reshape_keep(struct reshaper *reshaper, const struct timeline *timeline, const uint32_t *places,
                 uint32_t count)
{
    if (!prepare(reshaper, timeline, count))
        return -ENOMEM;
    for (uint32_t i = 0; i < count; i++) {
        reshaper->points.items[i] = timeline->points[places[i]];
        if (i)
            merge_between(reshaper, i, timeline, places[i - 1], places[i]);
    }
    return 1;
}

/* The length of the stretch that ends the points twice over, or 0. The first point is in none,
 * since no segment leads to it. */
static uint32_t repeat_length(const struct point *points, uint32_t count)
{
    const struct point *last = &points[count - 1];
    for (uint32_t length = 1; length <= MIN((count - 1) / 2, FOLD_POINTS_MAX); length++) {
        uint32_t same = 0;
        while (same < length && (last - same)->name == (last - same - length)->name)
            same++;
        if (same == length)
            return length;
    }
    return 0;
}

/* Adds segment `from` to segment `into`, whose point it replaces. Ticks are durations here. */
static void overlay(struct reshaper *reshaper, uint32_t into, uint32_t from)
{
    const size_t columns = reshaper->timeline.columns;
    struct point *points = reshaper->points.items;
    const struct point earlier = points[into];
    for (size_t column = 0; column < columns && !points[from].waited; column++) {
        int64_t *sum = &reshaper->deltas.items[into * columns + column];
        const int64_t part = reshaper->deltas.items[from * columns + column];
        if (earlier.waited || part == COUNTER_NONE)
            *sum = part;
        else if (*sum != COUNTER_NONE)
            *sum = (int64_t)((uint64_t)*sum + (uint64_t)part);
    }
    points[into] = points[from];
    points[into].ticks += earlier.ticks;
    points[into].waited &= earlier.waited;
}

int reshape_fold(struct reshaper *reshaper, const struct timeline *timeline)
{
    if (!prepare(reshaper, timeline, timeline->count))
        return -ENOMEM;
    const size_t columns = timeline->columns;
    struct point *points = reshaper->points.items;
    uint32_t count = 1;
    points[0] = timeline->points[0];
    for (uint32_t i = 1; i < timeline->count; i++) {
        points[count] = timeline->points[i];
        points[count].ticks -= timeline->points[i - 1].ticks;
        if (columns)
            memcpy(reshaper->deltas.items + count * columns, timeline_row(timeline, i),
                   columns * sizeof(int64_t));
        const uint32_t length = repeat_length(points, ++count);
        count -= length;
        for (uint32_t k = count; k < count + length; k++)
            overlay(reshaper, k - length, k);
    }
    for (uint32_t i = 1; i < count; i++)
        points[i].ticks += points[i - 1].ticks;
    reshaper->timeline.count = count;
    return 1;
}

void reshaper_free(struct reshaper *reshaper)
{
    free(reshaper->points.items);
    free(reshaper->deltas.items);
}
