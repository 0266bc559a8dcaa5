#include "report/compare/sample.h"

#include <math.h>

#include "base/must.h"

/* One run in five or more may be left out, if it is this much slower than all the others. That is
 * more than a busy neighbour on the same core does. */
enum { RUNS_TO_SPARE_ONE = 5 };
static const double disturbed_ratio = 1.6;

void sample_read(const struct compare_work *work, const struct compare_row *row, size_t figure,
                 double least, double *values)
{
    for (size_t run = 0; run < work->runs.list.count; run++) {
        const double *figures = row_figures(work, row, run);
        values[run] = figures[FIGURE_COUNT] >= least ? figures[figure] : NAN;
    }
}

#define EACH_RUN(run, work, values, side)                      \
    for (size_t run = 0; run < (work)->runs.list.count; run++) \
        if (run_side(work, run) == (side) && !isnan((values)[run]))

size_t sample_count(const struct compare_work *work, const double *values, enum compare_side side)
{
    size_t count = 0;
    EACH_RUN (run, work, values, side)
        count++;
    return count;
}

double sample_spread(const struct compare_work *work, const double *values, enum compare_side side)
{
    double least = NAN, most = NAN;
    EACH_RUN (run, work, values, side) {
        least = fmin(least, values[run]);
        most = fmax(most, values[run]);
    }
    return most / least;
}

static int ascending(const void *left, const void *right)
{
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

double values_median(double *values, size_t count)
{
    qsort(values, count, sizeof(*values), ascending);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

struct change sample_change(const struct compare_work *work, const double *values)
{
    struct change change = {.low = NAN, .high = NAN, .detectable = NAN};
    double *known = NEW_ARRAY(double, work->runs.list.count);
    for (enum compare_side side = 0; side < SIDE_COUNT; side++) {
        size_t count = 0;
        EACH_RUN (run, work, values, side)
            known[count++] = values[run];
        change.values[side] = count ? values_median(known, count) : NAN;
    }
    free(known);
    const double base = change.values[SIDE_BASE], rise = change.values[SIDE_NEW] - base;
    change.change = rise == 0 ? 0 : base != 0 ? rise / fabs(base) : NAN;
    return change;
}

void sample_to_logs(const struct compare_work *work, double floor, double *values)
{
    for (enum compare_side side = 0; side < SIDE_COUNT; side++) {
        double *slowest = NULL, second = -INFINITY;
        EACH_RUN (run, work, values, side) {
            values[run] = log(MAX(values[run], floor));
            second = slowest ? MAX(second, MIN(*slowest, values[run])) : second;
            slowest = slowest && *slowest >= values[run] ? slowest : &values[run];
        }
        if (slowest && *slowest - second > log(disturbed_ratio) &&
            sample_count(work, values, side) >= RUNS_TO_SPARE_ONE)
            *slowest = NAN;
    }
}

struct shift sample_shift(const struct compare_work *work, const double *logs, double deviation_min)
{
    struct shift shift = {0};
    size_t fewest = SIZE_MAX;
    double variance = 0;
    for (enum compare_side side = 0; side < SIDE_COUNT; side++) {
        const size_t count = sample_count(work, logs, side);
        double mean = 0, squares = 0;
        EACH_RUN (run, work, logs, side)
            mean += logs[run] / (double)count;
        EACH_RUN (run, work, logs, side)
            squares += (logs[run] - mean) * (logs[run] - mean);
        shift.mean += side == SIDE_NEW ? mean : -mean;
        variance +=
            fmax(squares / ((double)count - 1), deviation_min * deviation_min) / (double)count;
        fewest = MIN(fewest, count);
    }
    shift.error = sqrt(variance);
    shift.degrees = fewest >= COMPARE_RUNS_MIN && isfinite(variance) ? 2 * fewest - 2 : 0;
    return shift;
}

struct change row_change(const struct compare_work *work, const struct compare_row *row,
                         size_t figure)
{
    double *values = NEW_ARRAY(double, work->runs.list.count);
    sample_read(work, row, figure, 1, values);
    const struct change change = sample_change(work, values);
    free(values);
    return change;
}
