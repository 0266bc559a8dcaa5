/* Stretches of time in which results cannot be trusted. All zeros is an empty set. */
#pragma once

#include <stdint.h>

#include "base/array.h"

struct span {
    int64_t from, to;
};

struct spans {
    ARRAY(struct span) list; /* apart, and in order */
};

/* Old stretches are merged to bound the memory, which errs towards distrust. */
bool spans_add(struct spans *spans, int64_t from, int64_t to);
/* The place of the first that ends at or after `from`. */
size_t spans_find(const struct spans *spans, int64_t from);
bool spans_search(const struct spans *spans, int64_t from, int64_t to);

static inline bool spans_overlap(const struct spans *spans, int64_t from, int64_t to)
{
    return spans->list.count && spans->list.items[spans->list.count - 1].to >= from &&
           spans_search(spans, from, to);
}
