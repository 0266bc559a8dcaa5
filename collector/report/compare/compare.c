/* The steps of a comparison, and its verdict. */
#include <errno.h>
#include <math.h>

#include "base/must.h"
#include "formats/baseline_layout.h"
#include "report/compare/work.h"
#include "report/sentence.h"
#include "report/term.h"

const char *const compare_statistic_names[COMPARE_STATISTICS] = {"p50", "p99", "p999", "mean"};
const char *const change_verdict_names[CHANGE_VERDICT_COUNT] = {"not_judged", "same", "better",
                                                                "worse"};

/* A tenth of the transactions that p99 rests on. */
static const double loss_rise_min = 0.001;

const char *work_keep(struct compare_work *work, const char *text)
{
    struct names *strings = &work->comparison->strings;
    const int32_t kept = names_add(strings, text, SIZE_MAX / 2);
    MUST(kept >= 0);
    return names_text(strings, (uint32_t)kept);
}

struct label change_text(double change)
{
    struct label label = {"-"};
    if (change >= 9.995 && isfinite(change))
        snprintf(label.text, sizeof(label.text), "%.3gx", change + 1);
    else if (isfinite(change))
        snprintf(label.text, sizeof(label.text), fabs(change) < 0.9995 ? "%+.1f%%" : "%+.0f%%",
                 fabs(change) < 0.0005 ? 0 : 100 * change);
    return label;
}

bool comparison_is_one_route(const struct comparison *comparison)
{
    if (comparison->routes.count != 1)
        return false;
    const uint64_t *counts = comparison->routes.items[0]->counts;
    return counts[SIDE_BASE] == comparison->sides[SIDE_BASE].transactions &&
           counts[SIDE_NEW] == comparison->sides[SIDE_NEW].transactions;
}

char *row_name(const struct comparison *comparison, const struct compare_route *route,
               const struct compare_row *row)
{
    char *name = row->from ? sentence("%s -> %s", row->from, row->to) : sentence("the total");
    if (route && !comparison_is_one_route(comparison)) {
        char *points = sentence_route(route->category, route->probes.items, route->probes.count);
        sentence_add(&name, " ", "on route %s", points);
        free(points);
    }
    return name;
}

static void doubt(struct comparison *comparison, char *text)
{
    MUST(ARRAY_PUSH(comparison->doubts, text));
}

static void loss_check(struct comparison *comparison, const char *what,
                       const uint64_t lost[SIDE_COUNT], const uint64_t kept[SIDE_COUNT])
{
    double rates[SIDE_COUNT];
    for (enum compare_side side = 0; side < SIDE_COUNT; side++)
        rates[side] = (double)lost[side] / fmax((double)lost[side] + (double)kept[side], 1);
    /* Every run may be cut off in the middle of a transaction or two. */
    if (lost[SIDE_NEW] <= 2 * comparison->sides[SIDE_NEW].runs ||
        rates[SIDE_NEW] <= fmin(1.5 * rates[SIDE_BASE], rates[SIDE_BASE] + 0.02))
        return;
    char *text = sentence("%s rose from %s to %s (%s), and the slow ones may be among them.", what,
                          sentence_percent(rates[SIDE_BASE]).text,
                          sentence_percent(rates[SIDE_NEW]).text, units_count(lost[SIDE_NEW]).text);
    if (rates[SIDE_NEW] - rates[SIDE_BASE] >= loss_rise_min)
        doubt(comparison, text);
    else
        MUST(ARRAY_PUSH(comparison->warnings, text));
}

static void samples_check(struct compare_work *work)
{
    struct comparison *comparison = work->comparison;
    const double least = work->rules.count ? 1 : COMPARE_SAMPLES_MIN;
    for (size_t run = 0; run < work->runs.list.count; run++) {
        const double count = row_figures(work, &comparison->total, run)[FIGURE_COUNT];
        if (count < least) {
            doubt(comparison, sentence("Too few samples: %s has %s, and a run needs %.0f.",
                                       work->runs.list.items[run].file->name,
                                       term_plural((uint64_t)count, "transaction").text, least));
            return;
        }
    }
}

static void doubts_list(struct compare_work *work)
{
    struct comparison *comparison = work->comparison;
    const struct compare_totals *base = &comparison->sides[SIDE_BASE], *current = base + 1;
    if (!work->rules.count && MIN(base->runs, current->runs) < COMPARE_RUNS_MIN)
        doubt(comparison,
              sentence("With %s of the base and %zu new, a change cannot be told from noise: each "
                       "side needs %d. Use 'record --repeat 5', or set a rule with --fail-if.",
                       term_plural(base->runs, "run").text, current->runs, COMPARE_RUNS_MIN));
    samples_check(work);
    loss_check(comparison, "Lost events", (uint64_t[]){base->lost_events, current->lost_events},
               (uint64_t[]){base->events, current->events});
    loss_check(comparison, "Incomplete transactions",
               (uint64_t[]){base->incomplete, current->incomplete},
               (uint64_t[]){base->finished, current->finished});
    if (!comparison->routes.count && base->transactions && current->transactions)
        MUST(ARRAY_PUSH(comparison->warnings,
                        sentence("No route is on both sides, so only the totals are compared.")));
}

static char *pass_headline(const struct compare_work *work)
{
    if (work->rules.count)
        return sentence("Passed: no rule is broken.");
    const struct change *total = work->comparison->total.ns;
    char *text = sentence("No regression.");
    if (total[COMPARE_P50].verdict == CHANGE_BETTER)
        sentence_add(&text, " ", "The total's p50 is better (%s).",
                     change_text(total[COMPARE_P50].change).text);
    if (!isnan(total[COMPARE_P50].detectable))
        sentence_add(&text, " ",
                     "The smallest change that these runs could have seen is %s in the total's "
                     "p50, and %s in its p99.",
                     change_text(total[COMPARE_P50].detectable).text,
                     change_text(total[COMPARE_P99].detectable).text);
    return text;
}

static void conclude(struct compare_work *work)
{
    struct comparison *comparison = work->comparison;
    const size_t failures = comparison->failures.count;
    /* A broken rule is a fact, whatever else is in doubt. */
    if (comparison->doubts.count && !(failures && work->rules.count)) {
        comparison->verdict = COMPARE_INCONCLUSIVE;
        comparison->headline = sentence("Inconclusive. %s", comparison->doubts.items[0]);
    } else if (failures) {
        comparison->verdict = COMPARE_FAILED;
        comparison->headline = sentence("%s: %s", work->rules.count ? "Failed" : "Regression",
                                        comparison->failures.items[0]);
    } else {
        comparison->headline = pass_headline(work);
    }
}

static int work_run(struct compare_work *work, const struct compare_request *request,
                    struct error *error)
{
    for (size_t i = 0; i < request->rule_count; i++) {
        MUST(ARRAY_RESERVE(work->rules, i + 1));
        if (rule_parse(request->rules[i], &work->rules.items[work->rules.count++], error) < 0)
            return -EINVAL;
    }
    const size_t base = request->path_counts[SIDE_BASE];
    const size_t count = base + request->path_counts[SIDE_NEW];
    char **paths = NEW_ARRAY(char *, count);
    for (size_t i = 0; i < count; i++)
        paths[i] = i < base ? request->paths[SIDE_BASE][i] : request->paths[SIDE_NEW][i - base];
    memcpy(work->file_counts, request->path_counts, sizeof(work->file_counts));
    int status = input_files_hold(&work->files, paths, count, error);
    free(paths);
    status = status ?: baseline_read_all(&work->runs, &work->query, work->files, count, error);
    if (status)
        return status;
    setup_survey(work);
    status = rows_gather(work, error);
    if (status)
        return status;
    rows_judge(work);
    doubts_list(work);
    return rules_apply(work, error);
}

static void inputs_keep(struct compare_work *work)
{
    struct comparison *comparison = work->comparison;
    comparison->files = work->files;
    memcpy(comparison->file_counts, work->file_counts, sizeof(work->file_counts));
    struct query_options *options = &comparison->options;
    *options = work->query.options;
    for (size_t i = 0; i < BASELINE_TEXT_OPTIONS; i++) {
        const char **text = baseline_text_option(options, i).value;
        *text = *text ? work_keep(work, *text) : NULL;
    }
    for (size_t i = 0; i < MIN(options->metrics.count, METRIC_DEFINITIONS_MAX); i++)
        options->metrics.texts[i] = work_keep(work, options->metrics.texts[i]);
}

int compare_runs(const struct compare_request *request, struct comparison *comparison,
                 struct error *error)
{
    *comparison = (struct comparison){0};
    struct compare_work work = {.comparison = comparison, .query.options = request->options};
    const int status = work_run(&work, request, error);
    if (!status)
        conclude(&work);
    inputs_keep(&work);
    baseline_runs_free(&work.runs);
    query_free(&work.query);
    free(work.enabled);
    free(work.columns.items);
    free(work.rules.items);
    return status;
}

static void sentences_free(char **sentences, size_t count)
{
    for (size_t i = 0; i < count; i++)
        free(sentences[i]);
    free(sentences);
}

void comparison_free(struct comparison *comparison)
{
    for (enum compare_side side = 0; side < SIDE_COUNT; side++) {
        ARRAY_EACH (route, comparison->sides[side].lone_routes)
            free(route->probes.items);
        free(comparison->sides[side].lone_routes.items);
        free(comparison->sides[side].lone_probes.items);
        distribution_free(&comparison->sides[side].pooled_ns);
    }
    input_files_close(comparison->files,
                      comparison->file_counts[SIDE_BASE] + comparison->file_counts[SIDE_NEW]);
    row_free(&comparison->total);
    ARRAY_EACH (route, comparison->routes)
        route_free(*route);
    free(comparison->routes.items);
    sentences_free(comparison->failures.items, comparison->failures.count);
    sentences_free(comparison->doubts.items, comparison->doubts.count);
    sentences_free(comparison->warnings.items, comparison->warnings.count);
    free(comparison->headline);
    names_free(&comparison->strings);
    *comparison = (struct comparison){0};
}
