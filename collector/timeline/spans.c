#include "timeline/spans.h"

#include <string.h>

enum { SPANS_MAX = 1 << 14 };

bool spans_add(struct spans *spans, int64_t from, int64_t to)
{
    struct span span = {MIN(from, to), MAX(from, to)}, *items = spans->list.items;
    while (spans->list.count && items[spans->list.count - 1].to >= span.from) {
        const struct span last = items[--spans->list.count];
        span = (struct span){MIN(span.from, last.from), MAX(span.to, last.to)};
    }
    if (spans->list.count == SPANS_MAX) {
        items[SPANS_MAX / 2].from = items[0].from;
        memmove(items, items + SPANS_MAX / 2, SPANS_MAX / 2 * sizeof(*items));
        spans->list.count = SPANS_MAX / 2;
    }
    return ARRAY_PUSH(spans->list, span);
}

size_t spans_find(const struct spans *spans, int64_t from)
{
    return ARRAY_SEEK(spans->list, to, from);
}

bool spans_search(const struct spans *spans, int64_t from, int64_t to)
{
    const size_t place = spans_find(spans, from);
    return place < spans->list.count && spans->list.items[place].from <= to;
}
