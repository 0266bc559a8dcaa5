/* Metrics stand side by side, in as many tables as it takes to fit the terminal. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/must.h"
#include "report/tree/metric_text.h"
#include "report/tree/tree.h"

enum {
    NAME_COLUMNS = 28,
    VALUE_COLUMNS = 8,
    TITLE_COLUMNS_MAX = 40,
    INDENT_LEVELS_MAX = 12,
    THREAD_ROWS = 16,
    TABLE_CELLS_MAX = 1 << 16, /* a longer listing starts again under new titles */
};

enum column_kind { COLUMN_VALUE, COLUMN_SHARE, COLUMN_SPREAD, COLUMN_BALANCE };

struct column {
    enum column_kind kind;
    uint32_t metric;
    enum profile_scope scope;
    bool leads; /* the first of its metric */
    struct term_text title;
    double total;
};

typedef ARRAY(struct column) column_list;

static void add_column(column_list *columns, struct column column, const char *title)
{
    column.title = term_text(title, TITLE_COLUMNS_MAX);
    MUST(ARRAY_PUSH(*columns, column));
}

static void add_runs(column_list *columns, const struct profile *profile, struct column mean)
{
    const struct profile_metric *metric = &profile->metrics.items[mean.metric];
    for (uint32_t copy = 1; copy <= metric->run_count; copy++) {
        char title[24];
        snprintf(title, sizeof(title), "run %u", metric[copy].run);
        add_column(columns, (struct column){.metric = mean.metric + copy, mean.scope}, title);
    }
    if (metric->run_count)
        add_column(columns, (struct column){COLUMN_SPREAD, mean.metric, .scope = mean.scope},
                   "spread");
}

static void add_metric(column_list *columns, const struct tree_view *view, uint32_t number)
{
    const struct profile_metric *metric = &view->profile->metrics.items[number];
    const bool ranks = number == view->metrics.items[0];
    const bool calls = (int32_t)number == profile_calls_metric(view->profile) && !ranks;
    const struct column first = {
        .metric = number, .scope = calls ? EXCLUSIVE : INCLUSIVE, .leads = true};
    char title[256];
    const char *name = strcmp(metric->name, METRIC_NS) == 0 ? "time" : metric->name;
    snprintf(title, sizeof(title), metric->only_run ? "%s@%u" : "%s", name, metric->only_run);
    add_column(columns, first, title);
    struct column share = {COLUMN_SHARE, number, INCLUSIVE,
                           .total = profile_total(view->whole, number)};
    if (ranks && metric->combine == COMBINE_SUM)
        add_column(columns, share, "%");
    if (!calls)
        add_column(columns, (struct column){.metric = number, EXCLUSIVE}, "self");
    share.scope = EXCLUSIVE;
    if (ranks && metric->combine == COMBINE_SUM)
        add_column(columns, share, "%");
    if (ranks && view->options->threads)
        add_column(columns, (struct column){COLUMN_BALANCE, number, .scope = view->options->sort},
                   "imbalance");
    add_runs(columns, view->profile, first);
}

/* How many of the columns go in the next table. A metric is split only if it is too wide alone. */
static size_t columns_fitting(const struct column *columns, size_t count)
{
    size_t whole = 0;
    int width = NAME_COLUMNS;
    for (size_t at = 0; at < count; at++) {
        whole = columns[at].leads ? at : whole;
        width += MAX(term_width(columns[at].title.text), VALUE_COLUMNS) + 1;
        if (width > TERM_COLUMNS && at)
            return whole ? whole : at;
    }
    return count;
}

/* For one cell, or the node over all threads if `cell` is NODE_NONE. */
static struct term_text column_text(const struct profile *profile, const struct column *column,
                                    uint32_t node, uint32_t cell, const struct balance *balance)
{
    const struct profile_metric *metric = &profile->metrics.items[column->metric];
    double value = profile_value(profile, node, column->metric, column->scope);
    if (cell != NODE_NONE && (!metric->present || metric->present[node]))
        value = metric->cells[column->scope][cell];
    if (column->kind == COLUMN_VALUE)
        return metric_text(metric, value);
    if (column->kind == COLUMN_SHARE)
        return term_percent(value / column->total);
    struct term_text text = {""};
    const double ratio = cell == NODE_NONE ? balance->imbalance : value / balance->mean;
    if (column->kind == COLUMN_BALANCE && isfinite(ratio))
        snprintf(text.text, sizeof(text.text), "%.2fx", ratio);
    if (column->kind == COLUMN_SPREAD && cell == NODE_NONE)
        text = term_percent(tree_spread(profile, node, column->metric, column->scope));
    return text;
}

struct page {
    const struct tree_view *view;
    const struct column *columns;
    size_t count;
    struct table table;
};

static int compare_cells(const void *left, const void *right, void *context)
{
    const double *values = context;
    const uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    const double x = fmax(values[a], -INFINITY), y = fmax(values[b], -INFINITY);
    return x != y ? (x < y) - (x > y) : (a > b) - (a < b);
}

static void add_values(struct page *page, uint32_t node, uint32_t cell,
                       const struct balance *balance)
{
    for (size_t i = 0; i < page->count; i++)
        table_cell(&page->table, cell == NODE_NONE ? STYLE_PLAIN : STYLE_DIM, "%s",
                   column_text(page->view->profile, &page->columns[i], node, cell, balance).text);
}

static void add_threads(struct page *page, uint32_t node, int indent, const struct balance *balance)
{
    const struct tree_view *view = page->view;
    const struct profile *profile = view->profile;
    const struct profile_node *own = &profile->nodes.items[node];
    uint32_t *cells = NEW_ARRAY(uint32_t, own->cell_count);
    for (uint32_t i = 0; i < own->cell_count; i++)
        cells[i] = own->first_cell + i;
    qsort_r(cells, own->cell_count, sizeof(*cells), compare_cells,
            profile->metrics.items[view->metrics.items[0]].cells[view->options->sort]);
    const size_t shown = view->options->all ? own->cell_count : MIN(own->cell_count, THREAD_ROWS);
    for (size_t i = 0; i < shown; i++) {
        const struct profile_thread *thread =
            &profile->threads.items[profile->cells.items[cells[i]].thread];
        add_values(page, node, cells[i], balance);
        table_cell(&page->table, STYLE_PLAIN, "%s", "");
        table_cell(&page->table, STYLE_DIM, "%*s| %" PRId64 "/%" PRId64 "%s%s", indent, "",
                   thread->process, thread->thread, *thread->name ? " " : "", thread->name);
    }
    for (size_t i = 0; shown < own->cell_count && i <= page->count; i++)
        table_cell(&page->table, STYLE_PLAIN, "%s", "");
    if (shown < own->cell_count)
        table_cell(&page->table, STYLE_DIM, "%*s| %zu more", indent, "", own->cell_count - shown);
    free(cells);
}

static void add_row(struct page *page, uint32_t node, uint32_t depth)
{
    const struct tree_view *view = page->view;
    const struct profile_node *own = &view->profile->nodes.items[node];
    const bool threads = view->options->threads;
    struct balance balance = {0};
    if (threads)
        balance = profile_balance(view->profile, node, view->metrics.items[0], view->options->sort);
    add_values(page, node, NODE_NONE, &balance);
    table_cell(&page->table, STYLE_DIM, "%u", own->id);
    char *label = tree_label(view, node);
    const int indent = (int)MIN(2 * depth, depth + INDENT_LEVELS_MAX / 2);
    const int shown_indent = MIN(indent, INDENT_LEVELS_MAX * 3 / 2);
    if (depth > INDENT_LEVELS_MAX)
        table_cell(&page->table, STYLE_PLAIN, "%*s[%u] %s", shown_indent, "", own->level, label);
    else
        table_cell(&page->table, STYLE_PLAIN, "%*s%s", shown_indent, "", label);
    free(label);
    if (threads)
        add_threads(page, node, shown_indent, &balance);
}

static void page_print(struct page *page)
{
    const struct tree_view *view = page->view;
    const struct profile_node *nodes = view->profile->nodes.items, *top = NULL;
    const bool indented = view->options->label != LABEL_FULL && view->options->shape != SHAPE_LEVEL;
    ARRAY_EACH (row, view->rows) {
        if (page->table.cells.count > TABLE_CELLS_MAX)
            table_print(&page->table);
        if (!page->table.columns.count) {
            for (size_t i = 0; i < page->count; i++)
                table_column(&page->table, ALIGN_RIGHT, page->columns[i].title.text);
            table_column(&page->table, ALIGN_RIGHT, "id");
            table_column(&page->table, ALIGN_LEFT, "region");
        }
        if (!top || &nodes[*row] < top || *row >= top->end)
            top = &nodes[*row];
        add_row(page, *row, indented ? nodes[*row].level - top->level : 0);
    }
    table_print(&page->table);
}

static void print_heading(const struct profile *profile)
{
    term_say(STYLE_BOLD, "%s on %s", term_plural(profile->nodes.count, "call path").text,
             term_plural(profile->threads.count, "thread").text);
    for (size_t run = 0; run < profile->runs.count; run++)
        term_say(STYLE_PLAIN, "  run %zu: %s", run + 1, profile->runs.items[run]);
    if (profile->runs.count)
        term_say(STYLE_DIM, "A metric that runs share is their mean. NAME@N is from run N alone.");
}

/* Other tools' profiles carry many metrics that say nothing. */
static bool is_worth_a_column(const struct tree_view *view, const uint32_t *shown)
{
    const struct profile_metric *metric = &view->whole->metrics.items[*shown];
    if (view->options->metrics.count || view->options->all || shown == view->metrics.items ||
        view->whole->events)
        return true;
    return metric->combine == COMBINE_SUM && profile_total(view->whole, *shown) != 0;
}

void tree_print_text(const struct tree_view *view)
{
    print_heading(view->whole);
    column_list columns = {0};
    size_t passed_over = 0;
    ARRAY_EACH (metric, view->metrics) {
        if (is_worth_a_column(view, metric))
            add_metric(&columns, view, *metric);
        else
            passed_over++;
    }
    for (size_t at = 0; view->rows.count && at < columns.count;) {
        struct page page = {view, columns.items + at, 0, {0}};
        page.count = columns_fitting(page.columns, columns.count - at);
        putchar('\n');
        page_print(&page);
        at += page.count;
    }
    free(columns.items);
    if (passed_over && view->rows.count)
        term_say(STYLE_DIM, "Not shown: %s, all zeros or extremes. See --metric and --all.",
                 term_plural(passed_over, "metric").text);
    if (view->hidden)
        term_say(STYLE_DIM, "Not shown: %s. See --top and --all.",
                 term_plural(view->hidden, "smaller row").text);
    else if (!view->rows.count && view->whole->nodes.count)
        term_say(STYLE_PLAIN, "No call path is at level %u.", view->options->level);
}
