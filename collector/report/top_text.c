#include <math.h>

#include "base/must.h"
#include "base/units.h"
#include "report/term.h"
#include "report/top.h"

enum {
    CELL_COLUMNS = 8,
    LABEL_COLUMNS_MIN = 24,
    LABEL_COLUMNS_MAX = 56,
    SEGMENTS_SHOWN_MAX = 40,
    FIGURE_LINES_MAX = 2,
};
#define COUNTED (-1) /* in place of a percentile */

/* A narrow terminal goes without those of the highest ranks. */
static const struct column {
    const char *title;
    double percent;
    bool is_recent;
    int rank;
} all_columns[] = {
    {"per s", COUNTED, true, 4}, {"p50", 50, true, 2},   {"p90", 90, true, 10},
    {"p99", 99, true, 0},        {"max", 100, true, 5},  {"count", COUNTED, false, 7},
    {"p50", 50, false, 3},       {"p90", 90, false, 11}, {"p99", 99, false, 1},
    {"p99.9", 99.9, false, 8},   {"max", 100, false, 6},
};

struct layout {
    const struct top *top;
    FILE *out;
    int width, label_width;
    struct column columns[COUNT_OF(all_columns)];
    size_t count, recent_count;
};

static struct layout layout_make(const struct top *top, int width, FILE *out)
{
    struct layout layout = {.top = top, .out = out, .width = width};
    const int room = MAX((width - LABEL_COLUMNS_MIN) / CELL_COLUMNS, 1);
    for (size_t i = 0; i < COUNT_OF(all_columns); i++) {
        if (all_columns[i].rank >= room)
            continue;
        layout.columns[layout.count++] = all_columns[i];
        layout.recent_count += all_columns[i].is_recent;
    }
    layout.label_width = MIN(width - (int)layout.count * CELL_COLUMNS, LABEL_COLUMNS_MAX);
    return layout;
}

__attribute__((format(printf, 3, 4))) static void line(const struct layout *layout,
                                                       enum style style, const char *format, ...)
{
    char *text = NEW_FORMATTED(format);
    fprintf(layout->out, "%s%s%s\n", term_style(style), term_text(text, layout->width).text,
            term_style(STYLE_PLAIN));
    free(text);
}

static struct term_text cell_text(const struct layout *layout, const struct column *column,
                                  const struct series *series)
{
    const struct top *top = layout->top;
    const double count = series ? (double)series->ns.count : 0;
    const double seconds = (top->now.ns - top->before.ns) / 1e9;
    if (column->percent == COUNTED)
        return term_number(!column->is_recent ? count : seconds > 0 ? count / seconds : NAN);
    struct term_text text;
    snprintf(
        text.text, sizeof(text.text), "%s",
        units_duration(count ? distribution_percentile(&series->ns, column->percent) : NAN).text);
    return text;
}

/* The last interval's metrics, and then its mean counts, as far as there is room. */
static void figures_print(const struct layout *layout, const struct series *series)
{
    const struct summary *summary = layout->top->recent;
    const uint32_t metrics = (uint32_t)summary->metrics.texts.count;
    char text[1024] = "";
    for (uint32_t i = 0, lines = 0; i < metrics + summary->counters.texts.count; i++) {
        const struct distribution *deltas =
            i < metrics ? NULL : series_counter(series, i - metrics);
        const double value = i < metrics ? series_metric(series, i)->overall.value
                             : deltas    ? distribution_sum(deltas) / (double)deltas->count
                                         : NAN;
        const char *name = i < metrics ? names_text(&summary->metrics, i)
                                       : names_text(&summary->counters, i - metrics);
        if (isnan(value))
            continue;
        char figure[128];
        snprintf(figure, sizeof(figure), "  %.64s %.32s", name, term_number(value).text);
        if (*text && 4 + term_width(text) + term_width(figure) > layout->width) {
            if (++lines == FIGURE_LINES_MAX)
                break;
            line(layout, STYLE_DIM, "    %s", text);
            *text = 0;
        }
        snprintf(text + strlen(text), sizeof(text) - strlen(text), "%s", figure);
    }
    if (*text)
        line(layout, STYLE_DIM, "    %s", text);
}

/* `recent` may be NULL. */
static void row_print(const struct layout *layout, enum style style, const char *label,
                      const struct series *recent, const struct series *whole, bool is_counted)
{
    const struct term_text shown = term_text(label, layout->label_width);
    fprintf(layout->out, "%s%s%*s", term_style(style), shown.text,
            layout->label_width - term_width(shown.text), "");
    for (size_t i = 0; i < layout->count; i++) {
        const struct column *column = &layout->columns[i];
        const struct term_text text = cell_text(layout, column, column->is_recent ? recent : whole);
        fprintf(layout->out, " %*.*s", CELL_COLUMNS - 1, CELL_COLUMNS - 1,
                column->percent != COUNTED || is_counted ? text.text : "");
    }
    fprintf(layout->out, "%s\n", term_style(STYLE_PLAIN));
    if (recent)
        figures_print(layout, recent);
}

static void titles_print(const struct layout *layout)
{
    const int recent_width = (int)layout->recent_count * CELL_COLUMNS;
    const int whole_width = (int)(layout->count - layout->recent_count) * CELL_COLUMNS;
    char recent[64], titles[COUNT_OF(all_columns) * CELL_COLUMNS + 1] = "";
    snprintf(recent, sizeof(recent), "| last %s",
             units_duration(layout->top->now.ns - layout->top->before.ns).text);
    line(layout, STYLE_ACCENT, "%*s%-*.*s%.*s", layout->label_width, "", recent_width, recent_width,
         recent, whole_width, "| since start");
    for (size_t i = 0; i < layout->count; i++)
        snprintf(titles + i * CELL_COLUMNS, CELL_COLUMNS + 1, "%c%*s",
                 i == 0 || i == layout->recent_count ? '|' : ' ', CELL_COLUMNS - 1,
                 layout->columns[i].title);
    line(layout, STYLE_ACCENT, "%*s%s", layout->label_width, "", titles);
}

/* "12 (+3)" */
static struct term_text count_text(uint64_t now, uint64_t before)
{
    struct term_text text;
    snprintf(text.text, sizeof(text.text), "%s%s%s%s", units_count(now).text,
             now > before ? " (+" : "", now > before ? units_count(now - before).text : "",
             now > before ? ")" : "");
    return text;
}

static void head_print(const struct layout *layout)
{
    const struct top *top = layout->top;
    const struct top_counts *now = &top->now, *before = &top->before;
    const struct report_recording *recording = top->report->recordings.items;
    line(layout, STYLE_BOLD, "%s, for %s: %s on %s", recording->path, units_duration(now->ns).text,
         term_plural(top->report->transactions, "transaction").text,
         term_plural(top->report->summary->routes.count, "route").text);
    line(layout, now->lost_events ? STYLE_BAD : STYLE_PLAIN, "events %s, lost %s",
         count_text(now->events, before->events).text,
         count_text(now->lost_events, before->lost_events).text);
    line(layout, now->incomplete > before->incomplete ? STYLE_WARN : STYLE_PLAIN,
         "incomplete %s, cancelled %s, abandoned %s",
         count_text(now->incomplete, before->incomplete).text,
         count_text(now->cancelled, before->cancelled).text,
         count_text(now->abandoned, before->abandoned).text);
    line(layout, STYLE_WARN, "%s", top->warning ? top->warning : "");
    titles_print(layout);
}

static void route_rows_print(const struct layout *layout, const struct route *route, size_t number)
{
    const struct report *report = layout->top->report;
    const struct route *recent = top_recent_route(layout->top, route);
    const char *first = route->count ? names_text(report->names, route->names[0]) : "(other)";
    const char *category = names_text(report->categories, route->category);
    char label[1024];
    snprintf(label, sizeof(label), "%zu %.400s%s%.400s", number, category, *category ? ": " : "",
             first);
    row_print(layout, STYLE_BOLD, label, recent ? &recent->total : NULL, &route->total, true);
    bool *shown = route_largest_segments(route, SEGMENTS_SHOWN_MAX);
    for (uint32_t i = 0; i + 1 < route->count; i++) {
        if (!shown[i])
            continue;
        snprintf(label, sizeof(label), "%s %.400s",
                 i && !shown[i - 1]                    ? "..->"
                 : report_is_handoff(report, route, i) ? "  ~>"
                                                       : "  ->",
                 names_text(report->names, route->names[i + 1]));
        row_print(layout, STYLE_PLAIN, label, recent ? &recent->segments[i] : NULL,
                  &route->segments[i], false);
    }
    if (route->count > SEGMENTS_SHOWN_MAX + 1)
        line(layout, STYLE_DIM, "  and %s",
             term_plural(route->count - 1 - SEGMENTS_SHOWN_MAX, "smaller segment").text);
    free(shown);
}

void top_print_text(const struct top *top, int columns, FILE *out)
{
    const struct layout layout = layout_make(top, columns, out);
    const struct summary *summary = top->report->summary;
    head_print(&layout);
    if (!summary->routes.count) {
        line(&layout, STYLE_PLAIN, "No transaction %s%s.",
             top->report->tally->transactions ? "has passed the filter" : "has finished",
             top->is_final ? "" : " yet");
        return;
    }
    row_print(&layout, STYLE_BOLD, "all transactions", &top->recent->total, &summary->total, true);
    for (size_t i = 0; i < MIN(summary->routes.count, top->routes); i++)
        route_rows_print(&layout, summary->routes.items[i], i + 1);
    if (summary->routes.count > top->routes)
        line(&layout, STYLE_DIM, "and %s: see --top, --fold and --route",
             term_plural(summary->routes.count - top->routes, "more route").text);
}
