#include <inttypes.h>
#include <math.h>

#include "base/must.h"
#include "report/sentence.h"
#include "report/term.h"
#include "report/why/print.h"

enum { SEGMENTS_SHOWN = 6, SEGMENTS_EXPLAINED = 3, BAR_COLUMNS = 12 };
#define ROUTE_SHARE_MIN 0.1 /* of the tail, for a route to be shown unasked */

/* Takes over `text`, which may be NULL. */
static void say(int indent, char *text)
{
    if (text)
        term_say(STYLE_PLAIN, "%*s%s", indent, "", text);
    free(text);
}

static void segments_print(const struct why_group *group)
{
    struct table table = {.indent = 2};
    table_column(&table, ALIGN_LEFT, "segment");
    table_column(&table, ALIGN_RIGHT, "typical");
    table_column(&table, ALIGN_RIGHT, "slow");
    table_column(&table, ALIGN_RIGHT, "excess");
    table_column(&table, ALIGN_LEFT, "");
    table_column(&table, ALIGN_LEFT, "cause");
    double rest = 0;
    size_t hidden = 0;
    for (size_t i = 0; i < group->segments.count; i++) {
        const struct why_segment *segment = &group->segments.items[i];
        if (i >= SEGMENTS_SHOWN) {
            rest += segment->share;
            hidden++;
            continue;
        }
        const enum style style = segment->share < 0.05 ? STYLE_DIM : STYLE_PLAIN;
        table_cell(&table, style, "%s -> %s", segment->from, segment->to);
        table_cell(&table, style, "%s", units_duration(segment->ns.typical).text);
        table_cell(&table, style, "%s", units_duration(segment->ns.slow).text);
        table_cell(&table, style, "%s", term_percent(segment->share).text);
        table_cell(&table, STYLE_ACCENT, "%s", term_bar(segment->share, BAR_COLUMNS).text);
        table_cell(&table, style, "%s",
                   segment->share < 0.005 ? "" : why_causes[segment->cause].key);
    }
    if (hidden) {
        table_cell(&table, STYLE_DIM, "%s", term_plural(hidden, "other segment").text);
        table_cell(&table, STYLE_DIM, "%s", "");
        table_cell(&table, STYLE_DIM, "%s", "");
        table_cell(&table, STYLE_DIM, "%s", term_percent(rest).text);
        table_end_row(&table);
    }
    table_print(&table);
}

static void segment_explain(const struct why *why, const struct why_segment *segment)
{
    char *ids = NULL;
    for (size_t i = 0; i < WHY_EXAMPLES && segment->examples[i]; i++)
        sentence_add(&ids, ", ", "%" PRIu64, segment->examples[i]);
    putchar('\n');
    term_say(STYLE_BOLD, "  %s -> %s", segment->from, segment->to);
    say(4, why_evidence(why, segment));
    say(4, why_meanwhile_text(segment));
    say(4, ids ? sentence("Examples, by id: %s.", ids) : NULL);
    free(ids);
}

static bool has_tail(const struct why_group *group)
{
    return group->verdict == WHY_TAIL || group->verdict == WHY_FAR_TAIL;
}

static void headline_print(const struct why *why, const struct why_group *group, enum style style,
                           int indent)
{
    char *headline = why_headline(why, group);
    term_say(style, "%*s%s", indent, "", headline);
    free(headline);
    for (uint32_t i = 0; i < group->cluster_count; i++)
        say(indent, why_cluster_text(&group->clusters[i]));
    say(indent, why_outlier_text(group));
    say(indent, why_lesser_text(group));
}

static void details_print(const struct why *why, const struct why_group *group)
{
    putchar('\n');
    term_say(STYLE_DIM, "  The slowest %s of %s, against those near the median of %s:",
             units_count(group->slow_count).text, term_plural(group->count, "transaction").text,
             units_duration(group->median_ns).text);
    segments_print(group);
    for (size_t i = 0; i < MIN(group->segments.count, SEGMENTS_EXPLAINED); i++)
        if (!i || group->segments.items[i].share >= 0.1)
            segment_explain(why, &group->segments.items[i]);
}

static void route_explain(const struct why *why, const struct why_group *group, bool details)
{
    const struct route *route = group->route;
    const char **probes = NEW_ARRAY(const char *, route->count);
    for (uint32_t i = 0; i < route->count; i++)
        probes[i] = names_text(&why->query->names, route->names[i]);
    char *points = sentence_route(group->category, probes, route->count);
    putchar('\n');
    term_say(STYLE_BOLD, "Route %s", points);
    free(probes);
    free(points);
    term_say(STYLE_DIM, "  %s, with a median of %s. It holds %s of the whole tail's excess.",
             term_plural(group->count, "transaction").text, units_duration(group->median_ns).text,
             sentence_percent(group->tail_share).text);
    if (group->median_ns >= why->overall->threshold_ns / 2 &&
        group->median_ns >= 2 * why->overall->median_ns)
        term_say(STYLE_PLAIN, "  It is slow as a whole: its median is %.0fx that of all routes.",
                 group->median_ns / fmax(why->overall->median_ns, 1));
    if (group->verdict != WHY_TOO_FEW)
        headline_print(why, group, STYLE_PLAIN, 2);
    if (details && has_tail(group))
        details_print(why, group);
}

void why_print_text(const struct why *why, size_t top, bool details, const char *path)
{
    if (!why->routes.count) {
        term_say(STYLE_BOLD, "There are no transactions to explain. See 'nanolap report'.");
        return;
    }
    const struct why_group *all = why->overall ? why->overall : why->routes.items[0];
    headline_print(why, all, STYLE_BOLD, 0);
    if (has_tail(all))
        details_print(why, all);
    size_t shown = 0;
    while (why->overall && shown < MIN(why->routes.count, top) &&
           (details || (has_tail(all) && why->routes.items[shown]->tail_share >= ROUTE_SHARE_MIN)))
        route_explain(why, why->routes.items[shown++], details);
    if (why->overall && why->routes.count > shown) {
        putchar('\n');
        term_say(STYLE_DIM, "%s: see --top or --all.",
                 term_plural(why->routes.count - shown, shown ? "more route" : "route").text);
    }
    if (why->unmeasured.count) {
        putchar('\n');
        term_say(STYLE_BOLD, "Not measured");
    }
    ARRAY_EACH (note, why->unmeasured)
        term_say(STYLE_DIM, "  %s", *note);
    if (has_tail(all) && path) {
        putchar('\n');
        term_say(STYLE_PLAIN, "To see an example: nanolap txns %s --id %" PRIu64, path,
                 all->segments.items->examples[0]);
    }
}
