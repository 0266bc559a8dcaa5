/* Holds the rows to the user's rules. */
#include <errno.h>
#include <math.h>

#include "base/must.h"
#include "report/compare/work.h"
#include "report/sentence.h"
#include "report/term.h"

struct application {
    struct compare_work *work;
    const struct rule *rule;
    size_t figure;
    size_t matched, measured; /* rows */
};

static struct term_text value_text_of(const struct rule *rule, double value)
{
    if (rule->figure == RULE_COLUMN)
        return term_number(value);
    struct term_text text;
    snprintf(text.text, sizeof(text.text), "%s", units_duration(value).text);
    return text;
}

static void row_apply(struct application *application, const struct compare_route *route,
                      const struct compare_row *row)
{
    struct comparison *comparison = application->work->comparison;
    const struct rule *rule = application->rule;
    const struct change change = row_change(application->work, row, application->figure);
    const double base = change.values[SIDE_BASE], current = change.values[SIDE_NEW];
    application->matched++;
    application->measured += !isnan(current) && (rule->kind == LIMIT_VALUE || !isnan(base));
    if (!rule_is_broken(rule, base, current))
        return;
    char *name = row_name(comparison, route, row);
    MUST(
        ARRAY_PUSH(comparison->failures,
                   sentence("%s of %s went from %s to %s (%s), which breaks '%s'.", rule->name,
                            name, value_text_of(rule, base).text, value_text_of(rule, current).text,
                            change_text(change.change).text, rule->text)));
    free(name);
}

static bool point_matches(const char *pattern, const char *name)
{
    return strcmp(pattern, "*") == 0 || strcmp(pattern, name) == 0;
}

static void route_apply(struct application *application, const struct compare_route *route)
{
    const struct comparison *comparison = application->work->comparison;
    const struct rule *rule = application->rule;
    const bool any = *rule->from == '*' || *rule->to == '*', named = *rule->from && !any;
    /* A rare route's percentiles are mostly chance, so it counts only when asked for by name. */
    const bool common = route->counts[SIDE_BASE] >= COMPARE_SAMPLES_MIN &&
                        route->counts[SIDE_NEW] >= COMPARE_SAMPLES_MIN;
    if (!common && route != comparison->routes.items[0] && !(named && !application->matched))
        return;
    if (!*rule->from && common && !comparison_is_one_route(comparison))
        row_apply(application, route, &route->total);
    ARRAY_EACH (row, route->segments)
        if (point_matches(rule->from, row->from) && point_matches(rule->to, row->to) &&
            !(any && row->estimated))
            row_apply(application, route, row);
}

static int column_find(const struct compare_work *work, const struct rule *rule, size_t *figure,
                       struct error *error)
{
    static const char *const times[] = {"p50",  "p90", "p99", "p999",
                                        "mean", "min", "max", "stddev"};
    for (size_t i = 0; i < work->columns.count; i++) {
        if (strcasecmp(work->columns.items[i].name, rule->name) == 0) {
            *figure = FIGURE_COLUMNS + i;
            return 0;
        }
    }
    char *known = NULL;
    for (size_t i = 0; i < COUNT_OF(times) + work->columns.count; i++)
        sentence_add(&known, ", ", "%s",
                     i < COUNT_OF(times) ? times[i]
                                         : work->columns.items[i - COUNT_OF(times)].name);
    error_set(error, ENOENT, "--fail-if '%.200s': there is no figure '%s'. These runs have %s.",
              rule->text, rule->name, known);
    free(known);
    return -ENOENT;
}

int rules_apply(struct compare_work *work, struct error *error)
{
    struct comparison *comparison = work->comparison;
    for (size_t i = 0; i < work->rules.count; i++) {
        const struct rule *rule = &work->rules.items[i];
        struct application application = {
            .work = work, .rule = rule, .figure = FIGURE_COLUMNS + work->columns.count + i};
        if (rule->figure == RULE_COLUMN && column_find(work, rule, &application.figure, error) < 0)
            return -ENOENT;
        if (!*rule->from)
            row_apply(&application, NULL, &comparison->total);
        ARRAY_EACH (route, comparison->routes)
            route_apply(&application, *route);
        if (!application.matched && comparison->routes.count)
            return error_set(error, ENOENT,
                             "--fail-if '%.200s': no route on both sides has a segment %s -> %s. "
                             "--route %s,%s makes one of points that are not neighbours.",
                             rule->text, rule->from, rule->to, rule->from, rule->to);
        if (!application.measured)
            MUST(ARRAY_PUSH(
                comparison->doubts,
                sentence("'%s' could not be checked: a side lacks its figure.", rule->text)));
    }
    return 0;
}
