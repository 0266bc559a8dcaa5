#include "report/html/heatmap.h"

#include <float.h>
#include <math.h>

#include "base/must.h"
#include "runtime/macros.h"

enum {
    ROWS_PER_OCTAVE = 16,
    ROWS = 44 * ROWS_PER_OCTAVE, /* from 1 ns to nearly five hours; the end rows take the rest */
    SHOWN_ROWS_MIN = 24,
    SHOWN_ROWS_MAX = 56,
    SHOWN_COLUMNS_MIN = 48,
    TRANSACTIONS_PER_COLUMN = 8, /* with fewer, the map is confetti */
};

struct heat_column {
    double max_ns;
    uint64_t cells[ROWS];
};

static struct heat_column *column_at(const struct heatmap *heatmap, int64_t column)
{
    return &heatmap->columns[(uint64_t)column % HEATMAP_COLUMNS];
}

/* Doubles the columns' width. */
static void coarsen(struct heatmap *heatmap)
{
    struct heat_column *coarse = MUST(calloc(HEATMAP_COLUMNS, sizeof(*coarse)));
    for (int64_t column = heatmap->first; column <= heatmap->last; column++) {
        const struct heat_column *from = column_at(heatmap, column);
        struct heat_column *into = &coarse[(uint64_t)(column >> 1) % HEATMAP_COLUMNS];
        into->max_ns = MAX(into->max_ns, from->max_ns);
        for (size_t row = 0; row < ROWS; row++)
            if (from->cells[row])
                into->cells[row] += from->cells[row];
    }
    free(heatmap->columns);
    heatmap->columns = coarse;
    heatmap->first >>= 1;
    heatmap->last >>= 1;
    heatmap->shift++;
}

static void cover(struct heatmap *heatmap, int64_t start_ns)
{
    if (!heatmap->columns) {
        heatmap->columns = MUST(calloc(HEATMAP_COLUMNS, sizeof(struct heat_column)));
        heatmap->first = heatmap->last = start_ns;
        const size_t fractions = COUNT_OF(heatmap->octave_rows);
        for (size_t i = 0; i < fractions; i++)
            heatmap->octave_rows[i] = (uint8_t)(log2(1 + (double)i / fractions) * ROWS_PER_OCTAVE);
    }
    for (;; coarsen(heatmap)) {
        const int64_t column = start_ns >> heatmap->shift;
        const int64_t first = MIN(heatmap->first, column), last = MAX(heatmap->last, column);
        if (last - first < HEATMAP_COLUMNS) {
            heatmap->first = first;
            heatmap->last = last;
            return;
        }
    }
}

static size_t row_of(const struct heatmap *heatmap, double ns)
{
    const union {
        double ns;
        uint64_t bits;
    } value = {MAX(ns, 1)};
    const uint64_t octave = (value.bits >> (DBL_MANT_DIG - 1)) - (DBL_MAX_EXP - 1);
    const uint64_t fraction = value.bits >> (DBL_MANT_DIG - 1 - HEATMAP_FRACTION_BITS);
    const uint8_t within = heatmap->octave_rows[fraction % COUNT_OF(heatmap->octave_rows)];
    return MIN(octave * ROWS_PER_OCTAVE + within, ROWS - 1);
}

static int64_t start_clamp(double ns)
{
    return (int64_t)MIN(MAX(ns, -0x1p61), 0x1p61);
}

void heatmap_add(struct heatmap *heatmap, double start_ns, double total_ns)
{
    const int64_t start = start_clamp(start_ns);
    if (UNLIKELY(!heatmap->columns || start >> heatmap->shift < heatmap->first ||
                 start >> heatmap->shift > heatmap->last))
        cover(heatmap, start);
    struct heat_column *column = column_at(heatmap, start >> heatmap->shift);
    column->cells[row_of(heatmap, total_ns)]++;
    column->max_ns = MAX(column->max_ns, total_ns);
    heatmap->count++;
}

/* The page's row i is `merged` of ours, from first + i * merged. */
struct shown_rows {
    int first, merged, count;
};

static struct shown_rows choose_rows(const struct heatmap *heatmap)
{
    int low = ROWS, high = 0;
    for (int64_t column = heatmap->first; column <= heatmap->last; column++)
        for (int row = 0; row < ROWS; row++)
            if (column_at(heatmap, column)->cells[row]) {
                low = MIN(low, row);
                high = MAX(high, row);
            }
    const int merged = (high - low) / SHOWN_ROWS_MAX + 1, used = (high - low) / merged + 1;
    const int margin = MAX((SHOWN_ROWS_MIN - used) / 2, 2);
    return (struct shown_rows){low - margin * merged, merged, used + 2 * margin};
}

static json_t *column_json(const struct heat_column *column, struct shown_rows rows)
{
    json_t *object = json_object(), *cells = json_put(object, "cells", json_array());
    uint64_t total = 0;
    for (int shown = 0, row = rows.first; shown < rows.count; shown++) {
        uint64_t count = 0;
        for (int part = 0; part < rows.merged; part++, row++)
            count += row >= 0 && row < ROWS ? column->cells[row] : 0;
        json_push(cells, json_count(count));
        total += count;
    }
    json_put(object, "count", json_count(total));
    json_put(object, "max_ns", json_number(total ? column->max_ns : NAN));
    return object;
}

json_t *heatmap_json(struct heatmap *heatmap)
{
    if (!heatmap->count)
        return json_null();
    /* Transactions that begin together would otherwise be spread over an axis of 1 ns. */
    const double first_ns = ldexp((double)heatmap->first, (int)heatmap->shift);
    cover(heatmap, start_clamp(first_ns + column_at(heatmap, heatmap->first)->max_ns));
    const uint64_t most = MAX(heatmap->count / TRANSACTIONS_PER_COLUMN, 2 * SHOWN_COLUMNS_MIN);
    while ((uint64_t)(heatmap->last - heatmap->first) >= most)
        coarsen(heatmap);

    const struct shown_rows rows = choose_rows(heatmap);
    const double column_ns = exp2(heatmap->shift);
    json_t *object = json_object();
    json_put(object, "start_ns", json_number((double)heatmap->first * column_ns));
    json_put(object, "column_ns", json_number(column_ns));
    json_t *edges = json_put(object, "edges_ns", json_array());
    for (int i = 0; i <= rows.count; i++)
        json_push(edges,
                  json_number(exp2((double)(rows.first + i * rows.merged) / ROWS_PER_OCTAVE)));
    json_t *columns = json_put(object, "columns", json_array());
    for (int64_t column = heatmap->first; column <= heatmap->last; column++)
        json_push(columns, column_json(column_at(heatmap, column), rows));
    return object;
}

void heatmap_free(struct heatmap *heatmap)
{
    free(heatmap->columns);
    *heatmap = (struct heatmap){0};
}
