#include "report/metrics_text.h"

#include "base/must.h"

enum { ACROSS_COLUMNS = 66, TITLE_COLUMNS = 48, BAR_COLUMNS = 16, TIMELINE_ROWS_MAX = 60 };

/* Values for some rows, in as many tables as it takes to fit them across. */
struct grid {
    size_t metric_count, row_count;
    const char *names[METRICS_MAX];
    struct grid_row {
        struct term_text label;
        enum style style;
        const struct topdown_part *marked;
        bool blank;
        double values[METRICS_MAX];
    } * rows;
};

static struct term_text value_text_of(const char *name, double value)
{
    return topdown_part_find(name) ? term_percent(value / 100) : term_number(value);
}

static bool in_table(const char *name, bool topdown)
{
    const struct topdown_part *part = topdown_part_find(name);
    return topdown ? part && !part->parent : !part;
}

/* Prints those that fit across, from `first`, and returns the next. */
static size_t table_of(const struct grid *grid, bool topdown, size_t first)
{
    struct table table = {.indent = 2, .overhang = true};
    table_column(&table, ALIGN_LEFT, topdown ? "topdown (* bottleneck)" : "metrics");
    size_t end = first;
    for (int room = ACROSS_COLUMNS; end < grid->metric_count; end++) {
        if (!in_table(grid->names[end], topdown))
            continue;
        struct term_text title = term_text(grid->names[end], TITLE_COLUMNS);
        if (topdown)
            title.text[strcmp(title.text, "bad_speculation") ? strcspn(title.text, "_") : 8] = '\0';
        room -= MAX(term_width(title.text), 7) + 2;
        if (room < 0)
            break;
        table_column(&table, ALIGN_RIGHT, title.text);
    }
    const bool any = table.columns.count > 1;
    for (const struct grid_row *row = grid->rows; any && row < grid->rows + grid->row_count;
         row++) {
        table_cell(&table, row->style, "%s", row->label.text);
        for (size_t i = first; i < end && !row->blank; i++) {
            const bool marked = row->marked && row->marked == topdown_part_find(grid->names[i]);
            if (in_table(grid->names[i], topdown))
                table_cell(&table, marked ? STYLE_WARN : row->style, "%s%s", marked ? "*" : "",
                           value_text_of(grid->names[i], row->values[i]).text);
        }
        table_end_row(&table);
    }
    putchar('\n');
    table_print(&table);
    return end;
}

static void grid_print(struct grid *grid)
{
    for (int topdown = 0; topdown <= 1; topdown++)
        for (size_t next = 0; next < grid->metric_count;)
            next = in_table(grid->names[next], topdown) ? table_of(grid, topdown, next) : next + 1;
    free(grid->rows);
}

static void tree_row_add(struct table *table, const struct topdown_part *part,
                         const struct series_metric *metric, const struct percentiles *shown,
                         bool marked)
{
    const enum style style = marked ? STYLE_WARN : STYLE_PLAIN;
    double values[PERCENTILES_MAX];
    distribution_percentiles(&metric->values, shown->percents, values, shown->count);
    table_cell(table, style, "%s%s", part->parent ? "  " : "", part->name);
    table_cell(table, style, "%s%s", metric->overall.estimated ? "~" : "",
               term_percent(metric->overall.value / 100).text);
    for (size_t i = 0; i < shown->count; i++)
        table_cell(table, style, "%s", term_percent(values[i] / 100).text);
    table_cell(table, STYLE_ACCENT, "%s",
               term_bar(MIN(MAX(metric->overall.value, 0) / 100, 1), BAR_COLUMNS).text);
    table_cell(table, style, "%s", marked ? "<- bottleneck" : "");
}

static void tree_columns_add(struct table *table, const struct percentiles *shown)
{
    table_column(table, ALIGN_LEFT, "topdown tree");
    table_column(table, ALIGN_RIGHT, "overall");
    for (size_t i = 0; i < shown->count; i++)
        table_column(table, ALIGN_RIGHT, percentile_title(shown->percents[i]).text);
    table_column(table, ALIGN_LEFT, "");
    table_column(table, ALIGN_LEFT, "");
}

static void tree_print(const struct summary *summary, const struct series_row *row,
                       const struct percentiles *asked)
{
    static const struct percentiles usual = {{50, 99}, 2};
    const struct percentiles *shown =
        asked->count && asked->count < PERCENTILES_ACROSS ? asked : &usual;
    const struct bottleneck bottleneck = summary_bottleneck(summary, row->series);
    struct table table = {.indent = 2};
    bool estimated = false;
    for (const struct topdown_part *part = topdown_parts; part->name; part++) {
        const int32_t index = names_find(&summary->metrics, part->name);
        const struct series_metric *metric = series_metric(row->series, (uint32_t)index);
        if (isnan(metric->overall.value))
            continue;
        if (!table.columns.count)
            tree_columns_add(&table, shown);
        tree_row_add(&table, part, metric, shown, bottleneck_has(bottleneck, part));
        estimated |= metric->overall.estimated;
    }
    if (!table.columns.count)
        return;
    putchar('\n');
    table_print(&table);
    const struct topdown_part *deepest = bottleneck.child ? bottleneck.child : bottleneck.part;
    if (deepest)
        term_say(STYLE_PLAIN, "  %s: %s.", deepest->name, deepest->about);
    if (estimated)
        term_say(STYLE_DIM, "  ~ is estimated, from groups of counters that took turns.");
}

/* Hand-offs have no counts, and need no explaining. */
static void reasons_print(const struct summary *summary, const struct series_rows *rows)
{
    struct names said = {0};
    ARRAY_EACH (row, rows->rows) {
        for (uint32_t i = 0; row->series && i < summary->metrics.texts.count; i++) {
            const char *reason = series_metric(row->series, i)->overall.reason;
            if (!reason || strcmp(reason, OVERALL_NOT_AVAILABLE) == 0 ||
                names_find(&said, reason) >= 0)
                continue;
            MUST(names_add(&said, reason, strlen(reason)) >= 0);
            term_say(STYLE_DIM, "  No value for %s in '%s': %s.", names_text(&summary->metrics, i),
                     row->label, reason);
        }
    }
    names_free(&said);
}

void metrics_print_rows(const struct summary *summary, const struct series_rows *rows,
                        const struct percentiles *asked)
{
    struct grid grid = {.metric_count = MIN(summary->metrics.texts.count, METRICS_MAX)};
    if (!grid.metric_count || !rows->rows.count)
        return;
    for (uint32_t i = 0; i < grid.metric_count; i++)
        grid.names[i] = names_text(&summary->metrics, i);
    grid.rows = NEW_ARRAY(struct grid_row, rows->rows.count);
    ARRAY_EACH (row, rows->rows) {
        struct grid_row *line = &grid.rows[grid.row_count++];
        snprintf(line->label.text, sizeof(line->label.text), "%s", row->label);
        line->style = row->style;
        line->blank = !row->series;
        line->marked = row->series ? summary_bottleneck(summary, row->series).part : NULL;
        for (uint32_t i = 0; row->series && i < grid.metric_count; i++)
            line->values[i] = series_metric(row->series, i)->overall.value;
    }
    grid_print(&grid);
    reasons_print(summary, rows);
    if (rows->rows.items[rows->rows.count - 1].series)
        tree_print(summary, &rows->rows.items[rows->rows.count - 1], asked);
}

static void stretch_add(struct grid *grid, const struct timeline *timeline, uint32_t from,
                        uint32_t to, bool is_total)
{
    const struct metric_set *set = timeline->catalog->metrics;
    struct grid_row *row = &grid->rows[grid->row_count++];
    snprintf(row->label.text, sizeof(row->label.text), "%s%.400s", is_total ? "total" : "-> ",
             is_total ? "" : names_text(timeline->catalog->names, timeline->points[to].name));
    row->style = is_total ? STYLE_BOLD : STYLE_PLAIN;
    timeline_run_metrics(timeline, from, to);
    for (size_t i = 0; i < grid->metric_count; i++)
        row->values[i] = isfinite(metric_set_value(set, i)) ? metric_set_value(set, i) : NAN;
    row->marked = bottleneck_find(grid->names, row->values, grid->metric_count).part;
}

void metrics_print_timeline(const struct timeline *timeline)
{
    const struct metric_set *set = timeline->catalog->metrics;
    if (!set || !set->metrics.count)
        return;
    struct grid grid = {.metric_count = set->metrics.count,
                        .rows = NEW_ARRAY(struct grid_row, TIMELINE_ROWS_MAX + 1)};
    for (size_t i = 0; i < grid.metric_count; i++)
        grid.names[i] = set->metrics.items[i].name;
    for (uint32_t i = 1; i < timeline->count && timeline->count <= TIMELINE_ROWS_MAX; i++)
        stretch_add(&grid, timeline, i - 1, i, false);
    stretch_add(&grid, timeline, 0, timeline->count - 1, true);
    grid_print(&grid);
}

void metrics_print_caveats(const struct summary *summary)
{
    const char *said = NULL;
    for (const struct count_sums *sums = summary->total.sums; sums; sums = sums->next) {
        const struct metric_set *set = sums->set;
        if (set->metrics.count && set->metrics.items[0].part && set->model->caveat &&
            set->model->caveat != said) {
            said = set->model->caveat;
            term_say(STYLE_DIM, "%s", said);
        }
    }
}
