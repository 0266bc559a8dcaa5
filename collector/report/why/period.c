/* Finds a fixed period among the slow ones, in time or in transactions.
 *
 * Slow ones that follow each other are one episode. A period holds if most episodes have another
 * one period later, whatever lies between, so that stray slow ones do not hide it. */
#include <math.h>

#include "base/must.h"
#include "report/why/work.h"

enum { EPISODES_MIN = 5, CANDIDATES = 16, LOOK_AHEAD = 32 };

static const double time_tolerance = 0.04, share_min = 0.55, surprise_min = 7;

struct episodes {
    struct mark *items;
    size_t count;
    bool in_time; /* distances are in nanoseconds, not transactions */
};

struct fit {
    double share, length, length_ns;
};

static double distance(const struct episodes *episodes, size_t from, size_t to)
{
    const struct mark *a = &episodes->items[from], *b = &episodes->items[to];
    if (a->trace != b->trace)
        return INFINITY;
    return episodes->in_time ? b->start_ns - a->start_ns : (double)b->ordinal - (double)a->ordinal;
}

static struct fit fit_try(const struct episodes *episodes, double length)
{
    const double tolerance = episodes->in_time ? length * time_tolerance : 0.5;
    double hits = 0, sum = 0, sum_ns = 0;
    for (size_t i = 0; i < episodes->count; i++) {
        const size_t end = MIN(episodes->count, i + LOOK_AHEAD);
        size_t next = i + 1;
        while (next < end && distance(episodes, i, next) < length - tolerance)
            next++;
        if (next < end && distance(episodes, i, next) <= length + tolerance) {
            hits++;
            sum += distance(episodes, i, next);
            sum_ns += episodes->items[next].start_ns - episodes->items[i].start_ns;
        }
    }
    return hits ? (struct fit){hits / (double)(episodes->count - 1), sum / hits, sum_ns / hits}
                : (struct fit){0};
}

static int ascending(const void *left, const void *right)
{
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* The shortest length that fits about as well as any. Its share is 0 if chance could explain it. */
static struct fit fit_best(const struct episodes *episodes)
{
    const size_t count = episodes->count - 1;
    double *gaps = NEW_ARRAY(double, count);
    for (size_t i = 0; i < count; i++)
        gaps[i] = distance(episodes, i, i + 1);
    qsort(gaps, count, sizeof(*gaps), ascending);
    struct fit best = {0};
    for (size_t i = 0; i < CANDIDATES; i++) {
        const double gap = gaps[(2 * i + 1) * count / (2 * CANDIDATES)];
        if (!(gap > 0) || isinf(gap))
            continue;
        const struct fit fit = fit_try(episodes, fit_try(episodes, gap).length);
        const double width = episodes->in_time ? 2 * time_tolerance * gap : 1;
        const double chance = 1 - exp(-width * M_LN2 / MAX(gaps[count / 2], 1));
        if (fit.share >= MAX(share_min, 3 * chance) && fit.share > best.share * 1.1 &&
            surprise(fit.share, chance, (double)count) >= surprise_min)
            best = fit;
    }
    free(gaps);
    return best;
}

static bool follows(const struct mark *before, const struct mark *mark)
{
    return before->trace == mark->trace && (mark->ordinal - before->ordinal <= 2 ||
                                            mark->start_ns < before->start_ns + before->total_ns);
}

bool period_find(const struct mark *marks, size_t count, bool has_ordinals,
                 struct why_cluster *cluster)
{
    struct episodes episodes = {.items = NEW_ARRAY(struct mark, count)};
    for (size_t i = 0; i < count; i++)
        if (!i || !follows(&marks[i - 1], &marks[i]))
            episodes.items[episodes.count++] = marks[i];
    struct fit counted = {0}, timed = {0};
    if (episodes.count >= EPISODES_MIN) {
        counted = has_ordinals ? fit_best(&episodes) : counted;
        episodes.in_time = true;
        timed = fit_best(&episodes);
    }
    free(episodes.items);
    const bool exact = counted.share && counted.share >= timed.share * 0.9;
    const struct fit fit = exact ? counted : timed;
    *cluster = (struct why_cluster){.kind = CLUSTER_PERIOD,
                                    .share = fit.share,
                                    .usual_share = NAN,
                                    .period_ns = fit.length_ns,
                                    .every = exact ? (uint64_t)llround(fit.length) : 0};
    return fit.share;
}
