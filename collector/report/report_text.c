#include <math.h>

#include "base/must.h"
#include "base/units.h"
#include "report/histogram_text.h"
#include "report/metrics_text.h"
#include "report/route_text.h"
#include "report/series_text.h"

enum {
    RECORDINGS_SHOWN = 8,
    REASONS_SHOWN = 5, /* of each outcome */
    HITS_SHOWN = 30,
    UNHIT_SHOWN = 10,
    HITS_ACROSS_MAX = 3,
    COMMAND_COLUMNS = 48,
};

static void recording_print(const struct report_recording *recording, bool with_host)
{
    const struct catalog *catalog = recording->catalog;
    const char *command = catalog_info(catalog, "command"), *host = catalog_info(catalog, "host");
    const char *cpu = catalog_info(catalog, "cpu_name");
    const bool timed = !isnan(recording->duration_ns);
    term_say(STYLE_BOLD, "%s: %s%s%s%s%s", recording->path,
             command ? term_text(command, COMMAND_COLUMNS).text : "", command ? ", " : "",
             term_plural(catalog->thread_count, "thread").text, timed ? ", " : "",
             timed ? units_duration(recording->duration_ns).text : "");
    if (host && with_host)
        term_say(STYLE_DIM, "on %s%s%s", host, cpu ? ", " : "", cpu ? cpu : "");
}

static void recordings_print(const struct report *report, bool whole)
{
    const size_t count = report->recordings.count;
    const size_t shown = whole ? count : MIN(count, RECORDINGS_SHOWN);
    for (size_t i = 0; i < shown; i++)
        recording_print(&report->recordings.items[i], whole || count == 1);
    if (shown < count)
        term_say(STYLE_BOLD, "and %s", term_plural(count - shown, "more trace").text);
    putchar('\n');
}

static void loss_print(void *context, bool lost, const char *sentence)
{
    (void)context;
    term_say(lost ? STYLE_BAD : STYLE_WARN, "%s", sentence);
}

static void counts_print(const struct report *report)
{
    const struct tally *tally = report->tally;
    char routes[64] = "";
    if (report->transactions)
        snprintf(routes, sizeof(routes), " on %.40s",
                 term_plural(report->summary->routes.count, "route").text);
    term_say(STYLE_PLAIN, "%s%s, from %s.", term_plural(report->transactions, "transaction").text,
             routes, term_plural(report->events, "event").text);
    if (tally->transactions > report->transactions)
        term_say(STYLE_PLAIN, "Filtered out: %s.",
                 term_plural(tally->transactions - report->transactions, "transaction").text);
    const uint64_t incomplete = tally_incomplete(tally);
    if (report_losses(report, loss_print, NULL))
        term_say(STYLE_GOOD, "Nothing was lost%s.", incomplete ? "" : " or incomplete");
}

static void reasons_print(const struct report *report, bool whole)
{
    if (!report->reasons.count)
        return;
    term_say(STYLE_PLAIN, "Left out of the statistics:");
    const struct report_reason *reason = report->reasons.items;
    const struct report_reason *end = reason + report->reasons.count;
    while (reason < end) {
        const enum outcome outcome = reason->outcome;
        char *places;
        size_t bytes;
        FILE *list = MUST(open_memstream(&places, &bytes));
        size_t listed = 0;
        for (; reason < end && reason->outcome == outcome; reason++, listed++) {
            if (!whole && listed >= REASONS_SHOWN)
                continue;
            fprintf(list, "%s%s", listed ? ", " : "", names_text(report->names, reason->name));
            if (reason->count != report->tally->counts[outcome])
                fprintf(list, " (%s)", units_count(reason->count).text);
        }
        if (!whole && listed > REASONS_SHOWN)
            fprintf(list, " and %zu more", listed - REASONS_SHOWN);
        MUST(fclose(list) == 0);
        const bool incomplete = outcome > OUTCOME_ABANDONED;
        term_say(incomplete ? STYLE_WARN : STYLE_PLAIN, "  %s %s%s, at %s",
                 units_count(report->tally->counts[outcome]).text, incomplete ? "incomplete: " : "",
                 outcomes[outcome].phrase, places);
        free(places);
    }
}

static void totals_print(const struct report *report, size_t top)
{
    const struct series *total = &report->summary->total;
    const size_t count = report->category_order.count;
    struct series_rows rows = {.title = count ? report->options->by : "", .counted = true};
    for (size_t i = 0; i < MIN(count, top); i++) {
        const uint32_t category = report->category_order.items[i];
        const struct series *series = &report->summary->categories.items[category];
        const char *name = names_text(report->categories, category);
        series_rows_add(&rows, series, distribution_sum(&series->ns) / distribution_sum(&total->ns),
                        STYLE_PLAIN, "%s", *name ? name : "\"\"");
    }
    if (count > top)
        series_rows_add(&rows, NULL, NAN, STYLE_DIM, "(%s more)", units_count(count - top).text);
    series_rows_add(&rows, total, NAN, STYLE_BOLD, "all transactions");
    putchar('\n');
    series_rows_print(report, &rows);
    histogram_print(&total->ns);
}

static void routes_print(const struct report *report, size_t top)
{
    const size_t count = report->summary->routes.count;
    uint64_t rest = report->transactions;
    for (size_t i = 0; i < MIN(count, top); i++) {
        route_print(report, report->summary->routes.items[i], i + 1, top == SIZE_MAX);
        rest -= report->summary->routes.items[i]->total.ns.count;
    }
    if (count <= top)
        return;
    putchar('\n');
    term_say(STYLE_BOLD, "Not shown: %s, with %s (%s)", term_plural(count - top, "more route").text,
             term_plural(rest, "transaction").text,
             term_percent((double)rest / (double)report->transactions).text);
    term_say(STYLE_PLAIN, "  --top N and --all show more. --fold merges the lengths of a loop, and "
                          "--route A,B,... merges all routes through those points.");
}

static int most_hit_first(const void *left, const void *right, void *context)
{
    const struct report_point *points = context;
    const uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    if (points[a].hits != points[b].hits)
        return points[a].hits < points[b].hits ? 1 : -1;
    return (a > b) - (a < b);
}

static void hits_print(const struct report *report, bool whole)
{
    ARRAY(uint32_t) order = {0};
    int widest = 0;
    for (uint32_t name = 0; name < report->points.count; name++) {
        if (!report->points.items[name].hits)
            continue;
        MUST(ARRAY_PUSH(order, name));
        const int width = term_width(names_text(report->names, name));
        widest = MAX(widest, width);
    }
    if (!order.count)
        return;
    qsort_r(order.items, order.count, sizeof(*order.items), most_hit_first, report->points.items);
    widest += (int)strlen(units_count(report->points.items[order.items[0]].hits).text) + 6;
    const size_t shown = whole ? order.count : MIN(order.count, HITS_SHOWN);
    const size_t across = MAX(1, MIN(TERM_COLUMNS / widest, HITS_ACROSS_MAX));
    const size_t down = (shown + across - 1) / across;

    struct table table = {0};
    for (size_t i = 0; i < 2 * across; i++)
        table_column(&table, i % 2 ? ALIGN_LEFT : ALIGN_RIGHT, "");
    for (size_t row = 0; row < down; row++, table_end_row(&table)) {
        for (size_t i = row; i < shown; i += down) {
            const uint32_t name = order.items[i];
            table_cell(&table, STYLE_PLAIN, "  %s",
                       units_count(report->points.items[name].hits).text);
            table_cell(&table, STYLE_PLAIN, "%s", names_text(report->names, name));
        }
    }
    putchar('\n');
    term_say(STYLE_BOLD, "Probe hits");
    table_print(&table);
    if (shown < order.count)
        term_say(STYLE_DIM, "  and %s, which --all shows",
                 term_plural(order.count - shown, "more probe").text);
    free(order.items);
}

static void unhit_print(const struct report *report, bool whole)
{
    char *names;
    size_t bytes, count = 0;
    FILE *list = MUST(open_memstream(&names, &bytes));
    for (uint32_t name = 0; name < report->points.count; name++) {
        const struct report_point *point = &report->points.items[name];
        if (point->kinds && !point->hits && (++count <= UNHIT_SHOWN || whole))
            fprintf(list, "%s%s", count > 1 ? ", " : "", names_text(report->names, name));
    }
    if (!whole && count > UNHIT_SHOWN)
        fprintf(list, " and %zu more", count - UNHIT_SHOWN);
    MUST(fclose(list) == 0);
    if (count)
        term_say(STYLE_DIM, "  On, but never hit: %s", names);
    free(names);
}

static void costs_print(const struct report *report)
{
    putchar('\n');
    if (isnan(report->probe_cost_ns))
        term_say(STYLE_DIM, "The probes' own cost was not measured.");
    else
        term_say(STYLE_DIM,
                 "A probe's own cost was measured at %s. Times include it, once for each point.",
                 units_duration(report->probe_cost_ns).text);
    if (!isnan(report->counter_cost_ns))
        term_say(STYLE_DIM, "Reading the counters costs %s at each probe.",
                 units_duration(report->counter_cost_ns).text);
    if (report->summary->counters.texts.count)
        term_say(STYLE_DIM, "A count of '-' is not available: a hand-off, or the counter was not "
                            "running.");
    metrics_print_caveats(report->summary);
    if (!isnan(report->resolution_ns))
        term_say(STYLE_DIM, "The clock's resolution is %s.",
                 units_duration(report->resolution_ns).text);
}

void report_print_text(const struct report *report, size_t top)
{
    const bool whole = top == SIZE_MAX;
    recordings_print(report, whole);
    counts_print(report);
    reasons_print(report, whole);
    if (report->transactions) {
        totals_print(report, top);
        routes_print(report, top);
    } else {
        putchar('\n');
        term_say(STYLE_WARN, "%s", report_absence(report));
    }
    hits_print(report, whole);
    unhit_print(report, whole);
    if (report->transactions)
        costs_print(report);
}
