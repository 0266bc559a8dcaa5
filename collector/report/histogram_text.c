#include "report/histogram_text.h"

#include <math.h>
#include <stdio.h>

#include "base/units.h"
#include "report/term.h"

enum { ROWS_MAX = 14, LINE_BINS = 24, BAR_COLUMNS = 40, STEPS_MAX = 10 };

struct bins {
    double edges[LINE_BINS + 1]; /* bin i is from edges[i] up to, but not, edges[i + 1] */
    double counts[LINE_BINS];
    size_t count, at;
};

/* Round edges within a power of ten, finest first. */
static const struct scale {
    int count;
    double steps[STEPS_MAX];
} scales[] = {
    {10, {1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8}},
    {6, {1, 1.5, 2, 3, 5, 7}},
    {3, {1, 2, 5}},
    {2, {1, 3}},
    {1, {1}},
};

/* Edge 0 is 0, and edge 1 is 10 ns. */
static double scale_edge(const struct scale *scale, int index)
{
    const div_t place = div(index - 1, scale->count);
    return index ? rint(scale->steps[place.rem] * pow(10, place.quot + 1)) : 0;
}

/* False if the range needs more rows than there are. */
static bool bins_scale(struct bins *bins, const struct scale *scale, double min, double max)
{
    int index = 0;
    while (scale_edge(scale, index + 1) <= min)
        index++;
    bins->edges[0] = scale_edge(scale, index);
    for (bins->count = 0; bins->count < ROWS_MAX && bins->edges[bins->count] <= max;)
        bins->edges[++bins->count] = scale_edge(scale, ++index);
    return bins->edges[bins->count] > max;
}

static void bins_add(void *context, double value, uint64_t count)
{
    struct bins *bins = context;
    while (bins->at + 1 < bins->count && value >= bins->edges[bins->at + 1])
        bins->at++;
    bins->counts[bins->at] += (double)count;
}

void histogram_print(const struct distribution *ns)
{
    if (!ns->count)
        return;
    struct bins bins = {0};
    for (size_t i = 0; i < COUNT_OF(scales); i++)
        if (bins_scale(&bins, &scales[i], ns->min, ns->max))
            break;
    if (bins.count < 2)
        return;
    bins.edges[bins.count] = fmax(bins.edges[bins.count], ns->max);
    distribution_each(ns, bins_add, &bins);
    double largest = 0;
    for (size_t i = 0; i < bins.count; i++)
        largest = fmax(largest, bins.counts[i]);

    struct table table = {.indent = 2};
    static const char *const titles[] = {"from", "to", "count", "so far"};
    for (size_t i = 0; i < COUNT_OF(titles); i++)
        table_column(&table, ALIGN_RIGHT, titles[i]);
    table_column(&table, ALIGN_LEFT, "");
    double so_far = 0;
    for (size_t i = 0; i < bins.count; i++) {
        so_far += bins.counts[i];
        const struct term_text bar = term_bar(bins.counts[i] / largest, BAR_COLUMNS);
        table_cell(&table, STYLE_PLAIN, "%s", units_duration(bins.edges[i]).text);
        table_cell(&table, STYLE_PLAIN, "%s", units_duration(bins.edges[i + 1]).text);
        table_cell(&table, STYLE_PLAIN, "%s", units_count((uint64_t)bins.counts[i]).text);
        /* Rounded down, so that only the last row says 100%. */
        table_cell(&table, STYLE_PLAIN, "%.2f%%", floor(1e4 * so_far / (double)ns->count) / 100);
        table_cell(&table, STYLE_ACCENT, "%s", *bar.text || !bins.counts[i] ? bar.text : ".");
    }
    putchar('\n');
    table_print(&table);
}

void histogram_print_line(const struct distribution *ns)
{
    const double low = fmax(ns->min, 1);
    if (!ns->count || ns->max <= low)
        return;
    struct bins bins = {.count = LINE_BINS};
    for (size_t i = 0; i <= LINE_BINS; i++)
        bins.edges[i] = low * pow(ns->max / low, (double)i / LINE_BINS);
    distribution_each(ns, bins_add, &bins);
    printf("  %s |%s%s%s| %s %s(histogram of the totals, on a log scale)%s\n",
           units_duration(ns->min).text, term_style(STYLE_ACCENT),
           term_spark(bins.counts, LINE_BINS).text, term_style(STYLE_PLAIN),
           units_duration(ns->max).text, term_style(STYLE_DIM), term_style(STYLE_PLAIN));
}
