/* The metrics that appear whenever their inputs do. Each list ends with an entry of zeros. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* scale * numerator / denominator. Of two with one name, the first that has its inputs holds. */
struct ratio {
    const char *name;
    const char *numerator, *denominator;
    int scale;
    const char *about;
};

/* A percentage of the slots. Parents come before their children. */
struct topdown_part {
    const char *name;
    const char *parent;  /* NULL at level 1 */
    const char *formula; /* a fraction, in the symbols of a model's terms */
    double threshold;    /* the percentage above which it is worth a look */
    const char *about;
};

extern const struct ratio ratios[];
extern const struct topdown_part topdown_parts[];

void ratio_formula(const struct ratio *ratio, char *text, size_t size);
/* NULL for any other metric. */
const struct topdown_part *topdown_part_find(const char *name);

/* The largest part that is above its threshold, and likewise of its children. Each may be NULL. */
struct bottleneck {
    const struct topdown_part *part, *child;
};

/* From some metrics' values, with NaN for null. */
struct bottleneck bottleneck_find(const char *const *names, const double *values, size_t count);

static inline bool bottleneck_has(struct bottleneck bottleneck, const struct topdown_part *part)
{
    return part && (part == bottleneck.part || part == bottleneck.child);
}
