#include <math.h>
#include <stdio.h>

#include "base/units.h"
#include "report/regions/regions_report.h"
#include "report/tree/metric_text.h"
#include "report/tree/name_text.h"

enum { CLUSTERED_ROWS = 5, COVER_ROWS = 20 };

static void add_columns(struct table *table, const char *const *titles, size_t count)
{
    for (size_t i = 0; i < count; i++)
        table_column(table, i + 1 < count ? ALIGN_RIGHT : ALIGN_LEFT, titles[i]);
}

static void print_regions(const struct regions_report *report)
{
    static const char *const titles[] = {"inclusive", "coverage", "self",  "coverage",
                                         "calls",     "level",    "region"};
    const struct regions *regions = &report->regions;
    struct table table = {0};
    add_columns(&table, titles, COUNT_OF(titles));
    ARRAY_EACH (row, report->rows) {
        const struct region *region = row->region;
        for (int scope = INCLUSIVE; scope >= EXCLUSIVE; scope--) {
            table_cell(&table, STYLE_PLAIN, "%s",
                       metric_text(regions->metric, region->values[scope]).text);
            table_cell(&table, STYLE_PLAIN, "%s",
                       term_percent(region_coverage(regions, region, scope)).text);
        }
        table_cell(&table, STYLE_PLAIN, "%s",
                   metric_text(&(struct profile_metric){.unit = ""}, region->calls).text);
        table_cell(&table, STYLE_PLAIN, "%u", region->place.level);
        table_cell(&table, STYLE_PLAIN, "%s", name_brief(region->name).text);
    }
    table_print(&table);
    if (report->hidden)
        term_say(STYLE_DIM, "Not shown: %s. See --top and --all.",
                 term_plural(report->hidden, "smaller region").text);
}

static void print_cover(const struct regions_report *report)
{
    const struct cover *cover = &report->cover;
    const struct term_text target = term_percent(report->options->target),
                           coverage = term_percent(cover->coverage);
    putchar('\n');
    if (cover->reached)
        term_say(STYLE_BOLD,
                 "The shortest regions that cover %s, none inside another, cover %s:", target.text,
                 coverage.text);
    else
        term_say(STYLE_BOLD,
                 "Regions that do not nest fall short of %s. The best set covers %s:", target.text,
                 coverage.text);
    static const char *const titles[] = {"coverage", "a call", "region"};
    struct table table = {.indent = 2};
    add_columns(&table, titles, COUNT_OF(titles));
    const size_t shown = MIN(cover->chosen.count, MAX(report->options->top, COVER_ROWS));
    for (size_t i = 0; i < shown; i++) {
        const struct region *region = &report->regions.list.items[cover->chosen.items[i]];
        table_cell(&table, STYLE_PLAIN, "%s",
                   term_percent(region_coverage(&report->regions, region, INCLUSIVE)).text);
        table_cell(
            &table, STYLE_PLAIN, "%s",
            metric_text(report->regions.metric, region->values[INCLUSIVE] / region->outermost_calls)
                .text);
        table_cell(&table, STYLE_PLAIN, "%s", name_brief(region->name).text);
    }
    table_print(&table);
    if (shown < cover->chosen.count)
        term_say(STYLE_DIM, "  and %zu more; see --all.", cover->chosen.count - shown);
    if (!cover->exact)
        term_say(STYLE_DIM, "  There were too many sets to try them all, so a better may exist.");
}

static void print_clusters(const struct region_row *row)
{
    static const char *const titles[] = {"cluster", "calls",          "time", "from",   "to",
                                         "weight",  "representative", "call", "thread", "start"};
    putchar('\n');
    term_say(STYLE_BOLD, "Invocations of %s", row->region->name);
    struct table table = {.indent = 2};
    add_columns(&table, titles, COUNT_OF(titles));
    unsigned number = 0;
    ARRAY_EACH (cluster, row->clustering.clusters) {
        if (cluster->kind == CLUSTER_USUAL)
            table_cell(&table, STYLE_PLAIN, "%u", ++number);
        else
            table_cell(&table, STYLE_WARN, "%s", cluster->kind == CLUSTER_TAIL ? "tail" : "fast");
        table_cell(&table, STYLE_PLAIN, "%s", units_count(cluster->count).text);
        table_cell(&table, STYLE_PLAIN, "%s",
                   term_percent(cluster->total_ns / row->region->values[INCLUSIVE]).text);
        table_cell(&table, STYLE_PLAIN, "%s", units_duration(cluster->min_ns).text);
        table_cell(&table, STYLE_PLAIN, "%s", units_duration(cluster->max_ns).text);
        table_cell(&table, STYLE_PLAIN, "%s", term_number(cluster->weight).text);
        table_cell(&table, STYLE_PLAIN, "%s", units_duration(cluster->representative.ns).text);
        table_cell(&table, STYLE_DIM, "%s", units_count(cluster->representative.number).text);
        table_cell(&table, STYLE_DIM, "%u", cluster->representative.tid);
        table_cell(&table, STYLE_DIM, "%s", units_duration(cluster->representative.start_ns).text);
    }
    table_print(&table);
    const struct exemplar *slowest = &row->clustering.slowest;
    term_say(STYLE_DIM, "  The slowest took %s: call %s of thread %u, at %s.",
             units_duration(slowest->ns).text, units_count(slowest->number).text, slowest->tid,
             units_duration(slowest->start_ns).text);
}

void regions_print_text(const struct regions_report *report)
{
    const struct regions *regions = &report->regions;
    const struct regions_options *options = report->options;
    if (!report->rows.count) {
        term_say(STYLE_BOLD, "0 regions");
        return;
    }
    term_say(STYLE_BOLD, "%s. The run is %s, over %s.",
             term_plural(regions->list.count, "region").text,
             metric_text(regions->metric, regions->whole).text,
             term_plural(regions->profile->threads.count, "thread").text);
    if (options->same_level)
        term_say(STYLE_PLAIN, "These can be timed together with %s:", options->same_level);
    putchar('\n');
    print_regions(report);
    if (!options->region && !options->same_level)
        print_cover(report);
    size_t printed = 0;
    ARRAY_EACH (row, report->rows) {
        if (!row->clustering.clusters.count ||
            (!options->region && row->region->outermost_calls < 2))
            continue;
        if (printed++ == CLUSTERED_ROWS && options->top != SIZE_MAX) {
            term_say(STYLE_DIM, "For the clusters of other regions, see --region and --all.");
            break;
        }
        print_clusters(row);
    }
}
