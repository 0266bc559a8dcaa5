#include "report/route_text.h"

#include <math.h>

#include "base/must.h"
#include "base/units.h"
#include "report/histogram_text.h"
#include "report/series_text.h"

enum {
    PAIR_NAMES_COLUMNS = 29,
    SEGMENTS_SHOWN_MAX = 60,
    SEGMENTS_SHOWN_OF_LONG = 20,
    LINE_TRANSACTIONS_MIN = 10,
};

/* True if "from -> to" is short enough for a table's first column in all of a route's segments. */
static bool route_pairs_fit(const struct names *names, const struct route *route)
{
    for (uint32_t i = 0; i + 1 < route->count; i++)
        if (term_width(names_text(names, route->names[i])) +
                term_width(names_text(names, route->names[i + 1])) >
            PAIR_NAMES_COLUMNS)
            return false;
    return true;
}

/* "from -> to" if `pair`, and else "-> to", for use below a row with the route's first point. */
static struct term_text segment_label(const char *from, const char *to, bool pair, bool handoff)
{
    struct term_text label;
    snprintf(label.text, sizeof(label.text), "%.400s%s-> %.400s%s", pair ? from : "",
             pair ? " " : "", term_text(to, TERM_COLUMNS).text, handoff ? " (hand-off)" : "");
    return label;
}

/* A flag for each segment, for free(). */
static bool *segments_choose(const struct route *route, bool whole)
{
    const uint32_t count = route->count - 1;
    bool *shown = route_largest_segments(
        route, whole || count <= SEGMENTS_SHOWN_MAX ? count : SEGMENTS_SHOWN_OF_LONG);
    shown[0] = shown[count - 1] = true;
    return shown;
}

static void segments_add(struct series_rows *rows, const struct report *report,
                         const struct route *route, bool whole)
{
    const bool pair = route_pairs_fit(report->names, route);
    bool *shown = segments_choose(route, whole);
    uint32_t hidden = 0;
    double hidden_share = 0;
    for (uint32_t i = 0; i + 1 < route->count; i++) {
        if (!shown[i]) {
            hidden++;
            hidden_share += route_share(route, i);
            continue;
        }
        const char *from = names_text(report->names, route->names[i]);
        const char *to = names_text(report->names, route->names[i + 1]);
        if (hidden)
            series_rows_add(rows, NULL, hidden_share, STYLE_DIM, "(%s)",
                            term_plural(hidden, "smaller segment").text);
        if (!pair && (i == 0 || hidden))
            series_rows_add(rows, NULL, NAN, STYLE_PLAIN, "%s", from);
        series_rows_add(rows, &route->segments[i], route_share(route, i), STYLE_PLAIN, "%s",
                        segment_label(from, to, pair, report_is_handoff(report, route, i)).text);
        hidden = 0;
        hidden_share = 0;
    }
    free(shown);
}

void route_print(const struct report *report, const struct route *route, size_t rank, bool whole)
{
    const struct distribution *ns = &route->total.ns;
    const bool split = report->options->by;
    putchar('\n');
    term_say(STYLE_BOLD, "Route %zu%s%s%s%s: %s (%s), mean %s", rank, split ? " [" : "",
             split ? term_text(names_text(report->categories, route->category), 200).text : "",
             split ? "]" : "", route->count ? "" : " (other)",
             term_plural(ns->count, "transaction").text,
             term_percent((double)ns->count / (double)report->transactions).text,
             units_duration(distribution_sum(ns) / (double)ns->count).text);
    struct series_rows rows = {.title = "segment"};
    if (route->count)
        segments_add(&rows, report, route, whole);
    else
        term_say(STYLE_PLAIN, "  All the routes that came after the limit was reached, together.");
    series_rows_add(&rows, &route->total, NAN, STYLE_BOLD, "total");
    series_rows_print(report, &rows);
    if (ns->count >= LINE_TRANSACTIONS_MIN && report->summary->routes.count > 1)
        histogram_print_line(ns);
    if (!whole && route->count > SEGMENTS_SHOWN_MAX + 1)
        term_say(STYLE_DIM, "  --all shows all %s; --fold counts a loop's repeats as one.",
                 term_plural(route->count - 1, "segment").text);
}
