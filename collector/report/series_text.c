#include "report/series_text.h"

#include <math.h>

#include "base/must.h"
#include "base/units.h"
#include "report/metrics_text.h"

enum {
    BAR_COLUMNS = 10,
    COUNTER_TITLE_COLUMNS = 48,
    COUNTER_COLUMNS_MIN = 7,
    COUNTERS_ACROSS_COLUMNS = 62,
};

void series_rows_add(struct series_rows *rows, const struct series *series, double share,
                     enum style style, const char *format, ...)
{
    struct series_row row = {.series = series, .share = share, .style = style};
    row.label = NEW_FORMATTED(format);
    MUST(ARRAY_PUSH(rows->rows, row));
}

struct term_text percentile_title(double percent)
{
    struct term_text title = {"    max"};
    if (percent < 100)
        snprintf(title.text, sizeof(title.text), "p%.9g", percent);
    return title;
}

static void times_print(const struct series_rows *rows, const double *percents, size_t count)
{
    struct table table = {.indent = 2, .overhang = true};
    table_column(&table, ALIGN_LEFT, rows->title);
    table_column(&table, ALIGN_RIGHT, rows->counted ? "count" : "");
    for (size_t i = 0; i < count; i++)
        table_column(&table, ALIGN_RIGHT, percentile_title(percents[i]).text);
    table_column(&table, ALIGN_RIGHT, rows->rows.count > 1 ? "share" : "");
    table_column(&table, ALIGN_LEFT, "");
    ARRAY_EACH (row, rows->rows) {
        const struct distribution *ns = row->series ? &row->series->ns : NULL;
        double values[PERCENTILES_ACROSS];
        if (ns)
            distribution_percentiles(ns, percents, values, count);
        table_cell(&table, row->style, "%s", row->label);
        table_cell(&table, row->style, "%s",
                   ns && rows->counted ? units_count(ns->count).text : "");
        for (size_t i = 0; i < count; i++)
            table_cell(&table, row->style, "%7s", ns ? units_duration(values[i]).text : "");
        table_cell(&table, row->style, "%s",
                   isnan(row->share) ? "" : term_percent(row->share).text);
        table_cell(&table, STYLE_ACCENT, "%s",
                   rows->counted ? "" : term_bar(row->share, BAR_COLUMNS).text);
    }
    table_print(&table);
}

/* Prints as many counters as fit across, from `first`, and returns the next. */
static uint32_t counters_print(const struct series_rows *rows, const struct names *counters,
                               uint32_t first)
{
    struct table table = {.indent = 2, .overhang = true};
    table_column(&table, ALIGN_LEFT, "mean count");
    uint32_t end = first;
    for (int room = COUNTERS_ACROSS_COLUMNS; end < counters->texts.count; end++) {
        const struct term_text title = term_text(names_text(counters, end), COUNTER_TITLE_COLUMNS);
        room -= MAX(term_width(title.text), COUNTER_COLUMNS_MIN) + 2;
        if (room < 0)
            break;
        table_column(&table, ALIGN_RIGHT, title.text);
    }
    ARRAY_EACH (row, rows->rows) {
        table_cell(&table, row->style, "%s", row->label);
        for (uint32_t i = first; row->series && i < end; i++) {
            const struct distribution *deltas = series_counter(row->series, i);
            const double mean = deltas ? distribution_sum(deltas) / (double)deltas->count : NAN;
            table_cell(&table, row->style, "%s", term_number(mean).text);
        }
        table_end_row(&table);
    }
    putchar('\n');
    table_print(&table);
    return end;
}

void series_rows_print(const struct report *report, struct series_rows *rows)
{
    static const struct percentiles usual = {{50, 90, 99, 99.9, 100}, 5};
    const struct percentiles *shown = report->percentiles.count ? &report->percentiles : &usual;
    for (size_t i = 0; i < shown->count; i += PERCENTILES_ACROSS) {
        if (i)
            putchar('\n');
        times_print(rows, shown->percents + i, MIN(shown->count - i, PERCENTILES_ACROSS));
    }
    const struct names *counters = &report->summary->counters;
    for (uint32_t next = 0; next < counters->texts.count;)
        next = counters_print(rows, counters, next);
    metrics_print_rows(report->summary, rows, &report->percentiles);
    ARRAY_EACH (row, rows->rows)
        free(row->label);
    free(rows->rows.items);
}
