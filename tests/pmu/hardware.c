/* Known bottlenecks on this machine's own PMU, beside `perf stat`. */
#include <math.h>

#include "session/counters.h"
#include "tests/support/shell.h"

static json_t *record(const char *counters, const char *mode)
{
    struct counter_plan plan;
    struct error error;
    if (counters_plan(counters, &plan, &error) < 0)
        cr_skip_test("%s", error.text);
    build_program("bottlenecks", "");
    /* On one CPU, since a machine may have two kinds. */
    sh_ok("taskset -c 0 nanolap record -c %s -- ./bottlenecks %s", counters, mode);
    return sh_json("nanolap report --json nanolap.lap");
}

static void assert_agrees_with_perf(const char *counter, const char *mode, double tolerance)
{
    json_t *report = record(counter, mode);
    need_program("perf");
    const double theirs =
        strtod(sh_ok("taskset -c 0 perf stat -x, -o counts -e %s:u ./bottlenecks %s && "
                     "grep -m1 '^[0-9]' counts",
                     counter, mode),
               NULL);
    json_t *series = json_object_get(json_at(report, "total.counters"), counter);
    const double ours = number_at(series, "mean") * number_at(series, "count");
    cr_assert(fabs(ours / theirs - 1) < tolerance, "%s: %g, and %g by perf", counter, ours, theirs);
}

Test(hardware, instructions_agree_with_perf_stat)
{
    assert_agrees_with_perf("instructions", "add", 0.01);
}

Test(hardware, branch_misses_agree_with_perf_stat)
{
    assert_agrees_with_perf("branch-misses", "guess", 0.05);
}

Test(hardware, chasing_pointers_is_bound_by_the_backend)
{
    json_t *report = record("topdown,ipc", "chase");
    cr_assert_gt(number_at(report, "total.metrics.backend_bound.overall"), 70);
    cr_assert_lt(number_at(report, "total.metrics.ipc.overall"), 0.3);
}

Test(hardware, random_branches_waste_slots)
{
    json_t *report = record("topdown", "guess");
    const double wasted =
        json_number_value(json_at(report, "total.metrics.bad_speculation.overall"));
    cr_assert_gt(wasted + number_at(report, "total.metrics.frontend_bound.overall"), 25);
}

Test(hardware, independent_sums_retire_several_at_once)
{
    cr_assert_gt(number_at(record("ipc", "add"), "total.metrics.ipc.overall"), 1.5);
}
