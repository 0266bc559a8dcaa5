/* Tells changes from noise, by t tests on the logarithms of the runs' figures.
 *
 * Most noise on a shared machine is a change of speed that all segments feel alike. So a segment's
 * median is tested twice: as it is, and against the other segments of its route. */
#include <math.h>

#include "base/must.h"
#include "report/compare/sample.h"
#include "report/compare/student.h"
#include "report/sentence.h"

enum { TESTED = COMPARE_P99 + 1, CONTROLS_MAX = 64, DEGREES_CACHED = 64 };

static const struct {
    double share_min; /* of the total's figure, for a segment to matter */
    double alarms;    /* the chance of a false one, shared among all the tests */
    double margin;    /* that the whole interval must clear: a machine drifts for seconds on end */
} tests[TESTED] = {{0.05, 0.015, 0.02}, {0.10, 0.005, COMPARE_THRESHOLD}};

static const double shown_tail = 0.025, control_tail = 0.0005, erratic_ratio = 1.5;

struct finding {
    const struct compare_route *route;
    const struct compare_row *row;
    enum compare_statistic statistic;
};

struct judging {
    struct compare_work *work;
    double weights[TESTED]; /* of all the tests */
    double shown_quantiles[DEGREES_CACHED];
    double *values, *others; /* one for each run */
    ARRAY(struct finding) findings;
};

/* So that many rare routes do not blunt the tests of a common one. */
static double route_weight(const struct comparison *comparison, const struct compare_route *route)
{
    if (!route)
        return 1;
    const struct compare_totals *sides = comparison->sides;
    return fmax((double)(route->counts[SIDE_BASE] + route->counts[SIDE_NEW]) /
                    (double)(sides[SIDE_BASE].transactions + sides[SIDE_NEW].transactions),
                1 / (double)comparison->routes.count);
}

static void row_choose(struct judging *judging, const struct compare_route *route,
                       struct compare_row *row)
{
    const struct compare_work *work = judging->work;
    for (size_t i = 0; i < COMPARE_STATISTICS; i++)
        row->ns[i] = row_change(work, row, i);
    sample_read(work, row, FIGURE_COUNT, COMPARE_SAMPLES_MIN, judging->values);
    if (row->estimated || work->rules.count ||
        sample_count(work, judging->values, SIDE_BASE) < COMPARE_RUNS_MIN ||
        sample_count(work, judging->values, SIDE_NEW) < COMPARE_RUNS_MIN)
        return;
    for (size_t i = 0; i < TESTED; i++) {
        row->runs->matters[i] = !route;
        for (enum compare_side side = 0; route && side < SIDE_COUNT; side++)
            row->runs->matters[i] |=
                row->ns[i].values[side] >= tests[i].share_min * route->total.ns[i].values[side];
        work->comparison->tests += row->runs->matters[i];
        judging->weights[i] += row->runs->matters[i] * route_weight(work->comparison, route);
    }
}

static void logs_read(const struct compare_work *work, const struct compare_row *row,
                      size_t statistic, double *logs)
{
    sample_read(work, row, statistic, COMPARE_SAMPLES_MIN, logs);
    sample_to_logs(work, fmax(work->resolution_ns, 1) / 2, logs);
}

/* What a run cannot be more precise than: its own sample, and the step of the clock. */
static double deviation_min(const struct judging *judging, const struct compare_row *row,
                            size_t statistic)
{
    const struct compare_work *work = judging->work;
    const double *values = row->ns[statistic].values;
    const double ns = fmax(fmin(values[SIDE_BASE], values[SIDE_NEW]), work->resolution_ns);
    sample_read(work, row, FIGURE_P50_ERROR + statistic, COMPARE_SAMPLES_MIN, judging->others);
    const struct change errors = sample_change(work, judging->others);
    return fmax(fmin(errors.values[SIDE_BASE], errors.values[SIDE_NEW]),
                work->resolution_ns / ns / 2);
}

static void interval_set(struct change *change, struct shift shift, double quantile)
{
    change->low = fmin(expm1(shift.mean - quantile * shift.error), change->change);
    change->high = fmax(expm1(shift.mean + quantile * shift.error), change->change);
}

static void change_test(struct change *change, struct shift shift, double tail, double margin)
{
    if (!shift.degrees)
        return;
    const double quantile = student_quantile(tail, shift.degrees);
    const double base = change->values[SIDE_BASE], current = change->values[SIDE_NEW];
    const double rise = isnan(change->change) && current > base ? INFINITY : change->change;
    interval_set(change, shift, quantile);
    change->detectable = fmax(COMPARE_THRESHOLD, expm1(log1p(margin) + quantile * shift.error));
    change->verdict = CHANGE_SAME;
    if (rise >= COMPARE_THRESHOLD && change->low > margin)
        change->verdict = CHANGE_WORSE;
    else if (rise <= -COMPARE_THRESHOLD && change->high < -margin)
        change->verdict = CHANGE_BETTER;
}

/* How slow the machine was in each run, going by the other segments. Their upper median keeps one
 * that got faster from making this one look slower. False if too few of them matter. */
static bool speeds_read(const struct judging *judging, const struct compare_route *route,
                        const struct compare_row *row, double *speeds)
{
    const struct compare_work *work = judging->work;
    const struct compare_row *controls[CONTROLS_MAX];
    size_t count = 0;
    ARRAY_EACH (other, route->segments)
        if (other != row && other->runs->matters[COMPARE_P50] && count < CONTROLS_MAX &&
            other->ns[COMPARE_P50].values[SIDE_BASE] > 0)
            controls[count++] = other;
    /* With only one, its gain would look like this one's loss, so the times must agree. */
    if (count < (row->ns[COMPARE_P50].change >= COMPARE_THRESHOLD ? 1 : 2))
        return false;
    for (size_t run = 0; run < work->runs.list.count; run++) {
        double slowness[CONTROLS_MAX];
        for (size_t i = 0; i < count; i++)
            slowness[i] = row_figures(work, controls[i], run)[COMPARE_P50] /
                          controls[i]->ns[COMPARE_P50].values[SIDE_BASE];
        const double median = values_median(slowness, count);
        const double ratio = count < 4 ? slowness[count / 2] : median;
        speeds[run] = isnan(judging->values[run]) || !(ratio > 0) ? NAN : log(ratio);
    }
    return true;
}

/* `judging->values` holds the row's logarithms, which gave `plain`. */
static void test_against_others(struct judging *judging, const struct compare_route *route,
                                struct compare_row *row, struct shift plain, double tail,
                                double deviation)
{
    const struct compare_work *work = judging->work;
    if (!speeds_read(judging, route, row, judging->others))
        return;
    /* If the others have clearly moved, that is the code and not the machine. */
    const struct shift speed = sample_shift(work, judging->others, 0);
    if (!speed.degrees ||
        fabs(speed.mean) > student_quantile(control_tail, speed.degrees) * speed.error)
        return;
    for (size_t run = 0; run < work->runs.list.count; run++)
        judging->values[run] -= judging->others[run];
    const struct shift shift = sample_shift(work, judging->values, deviation);
    if (!(shift.error < plain.error))
        return;
    struct change *change = &row->ns[COMPARE_P50], adjusted = *change;
    adjusted.change = expm1(shift.mean);
    adjusted.adjusted = true;
    change_test(&adjusted, shift, tail, tests[COMPARE_P50].margin);
    change->detectable = adjusted.detectable;
    if (adjusted.verdict == CHANGE_WORSE && change->verdict == CHANGE_SAME)
        *change = adjusted;
}

/* A busier machine disturbs more transactions for a while, and with twice as many the old p99.5
 * becomes the p99. A p99.5 that jumps between runs is the mark of that; a program's own is steady.
 */
static void allow_for_disturbance(struct judging *judging, struct compare_row *row)
{
    const struct compare_work *work = judging->work;
    struct change *change = &row->ns[COMPARE_P99];
    sample_read(work, row, FIGURE_P995, COMPARE_SAMPLES_MIN, judging->values);
    if (!(sample_spread(work, judging->values, SIDE_BASE) > erratic_ratio))
        return;
    const double reach_ns = sample_change(work, judging->values).values[SIDE_BASE];
    change->detectable = fmax(change->detectable, reach_ns / change->values[SIDE_BASE] - 1);
    if (change->verdict == CHANGE_WORSE && change->values[SIDE_NEW] <= reach_ns)
        change->verdict = CHANGE_SAME;
}

static void statistic_test(struct judging *judging, const struct compare_route *route,
                           struct compare_row *row, enum compare_statistic statistic)
{
    const struct compare_work *work = judging->work;
    const double tail = tests[statistic].alarms * route_weight(work->comparison, route) /
                        judging->weights[statistic];
    const double deviation = deviation_min(judging, row, statistic);
    logs_read(work, row, statistic, judging->values);
    const struct shift shift = sample_shift(work, judging->values, deviation);
    change_test(&row->ns[statistic], shift, tail, tests[statistic].margin);
    if (statistic == COMPARE_P50 && route && row->from)
        test_against_others(judging, route, row, shift, tail, deviation);
    if (statistic == COMPARE_P99)
        allow_for_disturbance(judging, row);
    if (row->ns[statistic].verdict == CHANGE_WORSE)
        MUST(ARRAY_PUSH(judging->findings, (struct finding){route, row, statistic}));
}

/* For a figure that is only shown: a plain 95% interval, if all its values are above 0. */
static void interval_add(struct judging *judging, const struct compare_row *row, size_t figure,
                         struct change *change)
{
    const struct compare_work *work = judging->work;
    sample_read(work, row, figure, 1, judging->values);
    for (size_t run = 0; run < work->runs.list.count; run++)
        if (judging->values[run] <= 0)
            return;
    sample_to_logs(work, 0, judging->values);
    const struct shift shift = sample_shift(work, judging->values, 0);
    if (!shift.degrees)
        return;
    const size_t degrees = MIN(shift.degrees, DEGREES_CACHED - 1);
    if (!judging->shown_quantiles[degrees])
        judging->shown_quantiles[degrees] = student_quantile(shown_tail, degrees);
    interval_set(change, shift, judging->shown_quantiles[degrees]);
}

static void row_judge(struct judging *judging, const struct compare_route *route,
                      struct compare_row *row)
{
    const struct compare_work *work = judging->work;
    for (enum compare_statistic i = 0; i < COMPARE_STATISTICS; i++) {
        if (row->runs->matters[i])
            statistic_test(judging, route, row, i);
        else
            interval_add(judging, row, i, &row->ns[i]);
    }
    for (size_t i = 0; i < work->columns.count; i++) {
        struct compare_column column = {work->columns.items[i].name,
                                        work->columns.items[i].is_metric,
                                        row_change(work, row, FIGURE_COLUMNS + i)};
        interval_add(judging, row, FIGURE_COLUMNS + i, &column.change);
        MUST(ARRAY_PUSH(row->columns, column));
    }
}

static void rows_each(struct judging *judging,
                      void (*visit)(struct judging *, const struct compare_route *,
                                    struct compare_row *))
{
    struct comparison *comparison = judging->work->comparison;
    if (!comparison_is_one_route(comparison))
        visit(judging, NULL, &comparison->total);
    ARRAY_EACH (route, comparison->routes) {
        visit(judging, *route, &(*route)->total);
        ARRAY_EACH (row, (*route)->segments)
            visit(judging, *route, row);
    }
}

/* Medians first, and then by size, which puts a segment before the total that it is part of. */
static int worst_first(const void *left, const void *right)
{
    const struct finding *a = left, *b = right;
    if (a->statistic != b->statistic)
        return (int)a->statistic - (int)b->statistic;
    const double a_change = fmin(a->row->ns[a->statistic].change, INFINITY);
    const double b_change = fmin(b->row->ns[b->statistic].change, INFINITY);
    return (a_change < b_change) - (a_change > b_change);
}

static char *finding_text(const struct comparison *comparison, const struct finding *finding)
{
    const struct change *change = &finding->row->ns[finding->statistic];
    char *name = row_name(comparison, finding->route, finding->row);
    char *text =
        sentence("%s of %s went from %s to %s (%s%s; noise allows %s to %s).",
                 compare_statistic_names[finding->statistic], name,
                 units_duration(change->values[SIDE_BASE]).text,
                 units_duration(change->values[SIDE_NEW]).text, change_text(change->change).text,
                 change->adjusted ? " against the other segments" : "",
                 change_text(change->low).text, change_text(change->high).text);
    free(name);
    return text;
}

void rows_judge(struct compare_work *work)
{
    struct comparison *comparison = work->comparison;
    struct judging judging = {.work = work,
                              .values = NEW_ARRAY(double, work->runs.list.count),
                              .others = NEW_ARRAY(double, work->runs.list.count)};
    rows_each(&judging, row_choose);
    rows_each(&judging, row_judge);
    if (comparison_is_one_route(comparison)) {
        const struct compare_row *total = &comparison->routes.items[0]->total;
        memcpy(comparison->total.ns, total->ns, sizeof(total->ns));
        ARRAY_EACH (column, total->columns)
            MUST(ARRAY_PUSH(comparison->total.columns, *column));
    }
    if (judging.findings.count)
        qsort(judging.findings.items, judging.findings.count, sizeof(struct finding), worst_first);
    ARRAY_EACH (finding, judging.findings)
        MUST(ARRAY_PUSH(comparison->failures, finding_text(comparison, finding)));
    free(judging.findings.items);
    free(judging.values);
    free(judging.others);
}
