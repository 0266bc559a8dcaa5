#include "report/html/budget.h"

#include "runtime/macros.h"

static void spend(struct budget *budget, const json_t *item)
{
    const size_t bytes =
        json_dumpb(item, NULL, 0, JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    budget->items--;
    budget->bytes -= MIN(bytes, budget->bytes);
}

void budget_push(struct budget *budget, json_t *list, json_t *item)
{
    if (budget_is_left(budget))
        spend(budget, json_push(list, item));
    else
        json_decref(item);
}

void budget_trim(struct budget budget, json_t *list)
{
    size_t kept = 0;
    while (kept < json_array_size(list) && budget_is_left(&budget))
        spend(&budget, json_array_get(list, kept++));
    while (json_array_size(list) > kept)
        json_array_remove(list, json_array_size(list) - 1);
}
