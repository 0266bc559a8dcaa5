#include "metrics/overall.h"

#include <string.h>

/* Far more than groups that take turns can make. Past it, transactions count as having nothing. */
enum { PATTERNS_MAX = 1024 };

struct count_sums *count_sums_get(struct count_sums **list, const struct metric_set *set,
                                  uint32_t available)
{
    struct count_sums **link = list;
    size_t length = 0;
    for (; *link && ((*link)->set != set || (*link)->available != available); length++)
        link = &(*link)->next;
    struct count_sums *entry = *link;
    if (entry) {
        *link = entry->next;
    } else if (length >= PATTERNS_MAX && available) {
        return count_sums_get(list, set, 0);
    } else {
        entry = calloc(1, sizeof(*entry) + set->column_count * sizeof(double));
        if (!entry)
            return NULL;
        entry->set = set;
        entry->available = available;
    }
    entry->next = *list;
    return *list = entry;
}

bool count_sums_merge(struct count_sums **into, const struct count_sums *from)
{
    for (; from; from = from->next) {
        struct count_sums *entry = count_sums_get(into, from->set, from->available);
        if (!entry)
            return false;
        entry->count += from->count;
        entry->ns += from->ns;
        for (uint32_t i = 0; i < from->set->column_count; i++)
            entry->sums[i] += from->sums[i];
    }
    return true;
}

void count_sums_free(struct count_sums *list)
{
    for (struct count_sums *next; list; list = next) {
        next = list->next;
        free(list);
    }
}

/* An entry's sum for a column of `set`, or NaN. */
static double sum_of(const struct count_sums *entry, const struct metric_set *set, uint32_t column)
{
    if (entry->set == set)
        return entry->available >> column & 1 ? entry->sums[column] : NAN;
    for (uint32_t i = 0; i < entry->set->column_count; i++)
        if (entry->set->keys[i] == set->keys[column] && entry->available >> i & 1)
            return entry->sums[i];
    return NAN;
}

#define EACH_BIT(column, mask)                                                         \
    for (uint32_t rest = (mask), column; rest && (column = __builtin_ctz(rest), true); \
         rest &= rest - 1)

/* Sets the inputs from the transactions that have them all. False if none does. */
static bool load_exact(const struct metric_set *set, const struct count_sums *list, uint32_t needs)
{
    program_cell *cells = set->program.cells.items;
    memset(cells, 0, (METRIC_NS_CELL + 1) * sizeof(*cells));
    bool any = false;
    for (const struct count_sums *entry = list; entry; entry = entry->next) {
        bool whole = true;
        EACH_BIT (column, needs)
            whole = whole && !isnan(sum_of(entry, set, column));
        if (!whole)
            continue;
        EACH_BIT (column, needs)
            cells[column][0] += sum_of(entry, set, column);
        cells[METRIC_NS_CELL][0] += entry->ns;
        any = true;
    }
    return any;
}

/* Scales each input up by the base, which every group counts. False if one was never counted. */
static bool load_scaled(const struct metric_set *set, const struct count_sums *list, uint32_t needs)
{
    if (set->base < 0 || !load_exact(set, list, UINT32_C(1) << set->base))
        return false;
    program_cell *cells = set->program.cells.items;
    const double whole = cells[set->base][0];
    EACH_BIT (column, needs) {
        double sum = 0, part = 0;
        for (const struct count_sums *entry = list; entry; entry = entry->next) {
            const double count = sum_of(entry, set, column);
            const double base = sum_of(entry, set, (uint32_t)set->base);
            sum += isunordered(count, base) ? 0 : count;
            part += isunordered(count, base) ? 0 : base;
        }
        if (!part)
            return false;
        cells[column][0] = sum * (whole / part);
    }
    return true;
}

static struct overall null_because(const char *reason)
{
    return (struct overall){.value = NAN, .reason = reason};
}

static struct overall compute_one(const struct metric_set *set, const struct count_sums *list,
                                  size_t index)
{
    const struct metric *metric = &set->metrics.items[index];
    for (const struct count_sums *entry = list; entry && metric->part; entry = entry->next)
        if (entry->set->model != set->model && metric_set_find(entry->set, metric->name) >= 0)
            return null_because("the traces are from different kinds of CPU");
    const bool exact = load_exact(set, list, metric->needs);
    if (!exact && !load_scaled(set, list, metric->needs))
        return null_because(OVERALL_NOT_AVAILABLE);
    program_run(&set->program, 1);
    const double value = metric_set_value(set, index);
    return isfinite(value) ? (struct overall){.value = value, .estimated = !exact}
                           : null_because("its formula has no value, as when it divides by 0");
}

static bool same_parent(const struct topdown_part *a, const struct topdown_part *b)
{
    return a->parent && b->parent ? strcmp(a->parent, b->parent) == 0 : a->parent == b->parent;
}

/* A split that is wrong at level 1 takes all below it along. */
static void reject_unsound_splits(const struct metric_set *set, struct overall *results)
{
    const struct metric *metrics = set->metrics.items;
    for (size_t i = 0; i < set->metrics.count; i++) {
        const struct topdown_part *part = metrics[i].part;
        if (!part || !(results[i].value < -5 || results[i].value > 105))
            continue;
        for (size_t k = 0; k < set->metrics.count; k++)
            if (metrics[k].part && (!part->parent || same_parent(part, metrics[k].part)))
                results[k] = null_because("a part is outside -5% to 105%, as when a segment is "
                                          "too short for the pipeline");
    }
}

void overall_compute(const struct metric_set *set, const struct count_sums *list,
                     struct overall *results)
{
    for (size_t i = 0; i < set->metrics.count; i++)
        results[i] = compute_one(set, list, i);
    reject_unsound_splits(set, results);
}
