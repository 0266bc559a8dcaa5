/* Keeps the page small whatever the trace: each of its lists has a budget, and takes its items,
 * the most useful first, until that is spent. */
#pragma once

#include <stdbool.h>

#include "formats/json.h"

struct budget {
    size_t items, bytes;
};

static inline bool budget_is_left(const struct budget *budget)
{
    return budget->items && budget->bytes;
}

/* Takes over `item`, and appends it to `list` unless the budget is spent. */
void budget_push(struct budget *budget, json_t *list, json_t *item);
/* Drops what does not fit from the end of a list. */
void budget_trim(struct budget budget, json_t *list);
