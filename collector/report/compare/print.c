/* One layout, for a terminal or for a pull request. */
#include "report/compare/print.h"

#include <math.h>

#include "base/must.h"
#include "report/markdown.h"
#include "report/sentence.h"

enum { LISTED_MAX = 10, SEGMENTS_SHOWN_MAX = 40 };

struct printer {
    const struct comparison *comparison;
    bool markdown, whole;
    bool estimated, adjusted; /* marks that have been used */
};

/* These two take over `text`. */
static void paragraph(const struct printer *printer, enum style style, char *text)
{
    putchar('\n');
    if (printer->markdown)
        markdown_line(style == STYLE_BOLD ? "#### " : "", text);
    else
        term_say(style, "%s", text);
    free(text);
}

static void item(const struct printer *printer, enum style style, char *text)
{
    if (printer->markdown)
        markdown_line("- ", text);
    else
        term_say(style, "  %s", text);
    free(text);
}

static void table_show(const struct printer *printer, struct table *table)
{
    if (printer->markdown) {
        putchar('\n');
        markdown_table(table);
    } else {
        table_print(table);
    }
}

static void sentences_list(const struct printer *printer, const char *title, enum style style,
                           char *const *texts, size_t count)
{
    if (count)
        paragraph(printer, STYLE_BOLD, sentence("%s", title));
    const size_t shown = printer->whole ? count : MIN(count, LISTED_MAX);
    for (size_t i = 0; i < shown; i++)
        item(printer, style, sentence("%s", texts[i]));
    if (shown < count)
        item(printer, STYLE_DIM, sentence("and %zu more: see --all.", count - shown));
}

static void change_cells(struct printer *printer, struct table *table, const struct change *change)
{
    static const enum style styles[CHANGE_VERDICT_COUNT] = {STYLE_DIM, STYLE_PLAIN, STYLE_GOOD,
                                                            STYLE_BAD};
    const bool moved = change->verdict >= CHANGE_BETTER;
    table_cell(table, styles[change->verdict], "%s%s", change_text(change->change).text,
               change->adjusted ? "*" : "");
    if (isnan(change->low))
        table_cell(table, STYLE_DIM, "-");
    else
        table_cell(table, STYLE_DIM, "%s .. %s", change_text(change->low).text,
                   change_text(change->high).text);
    table_cell(table, styles[change->verdict], "%s",
               moved ? change_verdict_names[change->verdict] : "");
    printer->adjusted |= change->adjusted;
}

static struct table table_new(void)
{
    struct table table = {.indent = 2};
    table_column(&table, ALIGN_LEFT, "segment");
    table_column(&table, ALIGN_LEFT, "figure");
    table_column(&table, ALIGN_RIGHT, "base");
    table_column(&table, ALIGN_RIGHT, "new");
    table_column(&table, ALIGN_RIGHT, "change");
    table_column(&table, ALIGN_RIGHT, "interval");
    table_column(&table, ALIGN_LEFT, "");
    return table;
}

static void label_cell(struct printer *printer, struct table *table, const struct compare_row *row,
                       bool first)
{
    if (!first)
        table_cell(table, STYLE_PLAIN, "%s", "");
    else if (row->from)
        table_cell(table, STYLE_PLAIN, "%s -> %s%s", row->from, row->to,
                   row->estimated ? " ~" : "");
    else
        table_cell(table, STYLE_BOLD, "total");
    printer->estimated |= row->estimated;
}

static void row_add(struct printer *printer, struct table *table, const struct compare_row *row)
{
    const size_t shown = !row->from || printer->whole ? COMPARE_STATISTICS : COMPARE_P99 + 1;
    for (size_t i = 0; i < shown; i++) {
        label_cell(printer, table, row, !i);
        table_cell(table, STYLE_PLAIN, "%s", compare_statistic_names[i]);
        for (enum compare_side side = 0; side < SIDE_COUNT; side++)
            table_cell(table, STYLE_PLAIN, "%s", units_duration(row->ns[i].values[side]).text);
        change_cells(printer, table, &row->ns[i]);
    }
    ARRAY_EACH (column, row->columns) {
        const double *values = column->change.values;
        if (isnan(values[SIDE_BASE]) && isnan(values[SIDE_NEW]))
            continue;
        label_cell(printer, table, row, false);
        table_cell(table, STYLE_PLAIN, "%s", column->name);
        for (enum compare_side side = 0; side < SIDE_COUNT; side++)
            table_cell(table, STYLE_PLAIN, "%s", term_number(values[side]).text);
        change_cells(printer, table, &column->change);
    }
}

bool row_moved(const struct compare_row *row, enum change_verdict least)
{
    return row->ns[COMPARE_P50].verdict >= least || row->ns[COMPARE_P99].verdict >= least;
}

bool route_got_worse(const struct compare_route *route)
{
    bool worse = row_moved(&route->total, CHANGE_WORSE);
    ARRAY_EACH (row, route->segments)
        worse |= row_moved(row, CHANGE_WORSE);
    return worse;
}

static void route_show(struct printer *printer, const struct compare_route *route)
{
    char *title = sentence_route(route->category, route->probes.items, route->probes.count);
    paragraph(printer, STYLE_BOLD,
              sentence("Route %s (%s, and now %s)", title,
                       term_plural(route->counts[SIDE_BASE], "transaction").text,
                       units_count(route->counts[SIDE_NEW]).text));
    free(title);
    struct table table = table_new();
    size_t hidden = 0;
    row_add(printer, &table, &route->total);
    for (size_t i = 0; i < route->segments.count; i++) {
        const struct compare_row *row = &route->segments.items[i];
        if (printer->whole || i < SEGMENTS_SHOWN_MAX || row_moved(row, CHANGE_SAME))
            row_add(printer, &table, row);
        else
            hidden++;
    }
    table_show(printer, &table);
    if (hidden)
        paragraph(printer, STYLE_DIM,
                  sentence("%s: see --all or --fold.", term_plural(hidden, "more segment").text));
}

static void routes_show(struct printer *printer, size_t top)
{
    const struct comparison *comparison = printer->comparison;
    if (!comparison_is_one_route(comparison)) {
        paragraph(printer, STYLE_BOLD, sentence("All routes"));
        struct table table = table_new();
        row_add(printer, &table, &comparison->total);
        table_show(printer, &table);
    }
    size_t hidden = 0, worse = 0;
    for (size_t i = 0; i < comparison->routes.count; i++) {
        const struct compare_route *route = comparison->routes.items[i];
        if (i < top || (route_got_worse(route) && worse++ < LISTED_MAX))
            route_show(printer, route);
        else
            hidden++;
    }
    if (hidden)
        paragraph(printer, STYLE_DIM,
                  sentence("%s: see --top or --all.", term_plural(hidden, "more route").text));
}

static void lone_list(const struct printer *printer, const char *title,
                      const struct compare_totals *side)
{
    const size_t probes = side->lone_probes.count, count = probes + side->lone_routes.count;
    char **texts = NEW_ARRAY(char *, count);
    for (size_t i = 0; i < probes; i++)
        texts[i] = sentence("probe %s", side->lone_probes.items[i]);
    for (size_t i = probes; i < count; i++) {
        const struct lone_route *route = &side->lone_routes.items[i - probes];
        char *points = sentence_route(route->category, route->probes.items, route->probes.count);
        texts[i] = sentence("route %s (%s)", points, term_plural(route->count, "transaction").text);
        free(points);
    }
    sentences_list(printer, title, STYLE_PLAIN, texts, count);
    for (size_t i = 0; i < count; i++)
        free(texts[i]);
    free(texts);
}

static void sides_show(const struct printer *printer)
{
    char *text = NULL;
    for (enum compare_side i = 0; i < SIDE_COUNT; i++) {
        const struct compare_totals *side = &printer->comparison->sides[i];
        sentence_add(&text, " ", "%s: %s, %s", i == SIDE_BASE ? "Base" : "New",
                     term_plural(side->runs, "run").text,
                     term_plural(side->transactions, "transaction").text);
        if (side->incomplete || side->lost_events)
            sentence_add(&text, ", ", "%s incomplete, %s", units_count(side->incomplete).text,
                         term_plural(side->lost_events, "lost event").text);
        sentence_add(&text, "", ".");
    }
    paragraph(printer, STYLE_DIM, text);
}

static void legend_show(const struct printer *printer)
{
    char *text = sentence("Figures are those of a typical run.");
    if (printer->comparison->tests)
        sentence_add(&text, " ", "Intervals are from run-to-run noise, and allow for %s.",
                     term_plural(printer->comparison->tests, "comparison").text);
    if (printer->adjusted)
        sentence_add(&text, " ",
                     "* With the machine's changes of speed, which the other segments show, taken "
                     "out.");
    if (printer->estimated)
        sentence_add(&text, " ", "~ Added up from a baseline's segments, and not judged.");
    paragraph(printer, STYLE_DIM, text);
}

void comparison_print(const struct comparison *comparison, enum compare_style style, size_t top)
{
    static const enum style styles[COMPARE_VERDICTS] = {STYLE_GOOD, STYLE_BAD, STYLE_WARN};
    static const char *const titles[COMPARE_VERDICTS] = {"passed", "failed", "inconclusive"};
    struct printer printer = {
        .comparison = comparison, .markdown = style == COMPARE_MARKDOWN, .whole = top == SIZE_MAX};
    if (printer.markdown) {
        printf("### nanolap compare: %s\n\n", titles[comparison->verdict]);
        markdown_line("", comparison->headline);
    } else {
        term_say(styles[comparison->verdict], "%s", comparison->headline);
    }
    const bool failed = comparison->verdict == COMPARE_FAILED;
    if (comparison->failures.count > failed)
        sentences_list(&printer, failed ? "Also worse" : "Seems worse", STYLE_BAD,
                       comparison->failures.items + failed, comparison->failures.count - failed);
    if (comparison->doubts.count > !failed)
        sentences_list(&printer, "In doubt", STYLE_WARN, comparison->doubts.items + !failed,
                       comparison->doubts.count - !failed);
    if (printer.markdown)
        sentences_list(&printer, "Warnings", STYLE_WARN, comparison->warnings.items,
                       comparison->warnings.count);
    sides_show(&printer);
    routes_show(&printer, top);
    lone_list(&printer, "Appeared", &comparison->sides[SIDE_NEW]);
    lone_list(&printer, "Vanished", &comparison->sides[SIDE_BASE]);
    legend_show(&printer);
}
