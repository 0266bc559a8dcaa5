#include "tests/support/runs.h"
#include "tests/support/shell.h"

static const struct runs_shape counted = {.detour = true,
                                          .incomplete = 2,
                                          .head = "counter cycles; counter instructions;"
                                                  "info command --password=sesame",
                                          .readings = {100, 250}};

static json_t *report_of(const char *arguments)
{
    json_t *report = sh_json("nanolap report --json %s", arguments);
    json_object_del(report, "recordings");
    return report;
}

Test(baseline, reports_and_compares_as_its_traces_do)
{
    runs_write("old", 3, counted, 1);
    runs_write("new", 3, counted, 2);
    sh_ok("nanolap baseline -o b old-1.lap old-2.lap && nanolap baseline -o b b old-3.lap");
    cr_assert_str_eq(sh_ok("nanolap report b new-1.lap | tail -n +5"),
                     sh_ok("nanolap report old-*.lap new-1.lap | tail -n +5"));
    cr_assert_str_eq(sh_ok("cat b | nanolap compare -b - new-*.lap --all"),
                     sh_ok("nanolap compare -b 'old-*.lap' new-*.lap --all"));
    cr_assert_eq(number_at(report_of("b"), "total.metrics.ipc.overall"), 2.5);
    cr_assert_null(strstr(sh_ok("nanolap report b --json"), "sesame"));
}

Test(baseline, passes_its_slicing_on_and_refuses_another)
{
    runs_write("old", 3, counted, 1);
    sh_ok("nanolap baseline -o b --route p1,p4 --by 'has(p3)' --metric cpi=cycles/instructions "
          "old-*.lap");
    json_t *result = sh_json("nanolap compare -b 'old-*.lap' b --json");
    cr_assert_eq(json_array_size(json_at(result, "routes.0.probes")), 2);
    cr_assert_float_eq(number_at(result, "total.metrics.cpi.base"), 0.4, 1e-12);
    cr_assert_eq(json_array_size(json_at(report_of("b"), "categories")), 2);
    assert_contains(sh("nanolap report b --route p0,p5").err, "made with --route 'p1,p4'");
    assert_contains(sh("nanolap report b --where 'total > 1us'").err, "made without --where");
    assert_contains(sh("nanolap txns b").err, "holds no timelines");
    assert_contains(sh("nanolap why b").err, "holds no timelines");
}

Test(baseline, damage_and_newer_versions_are_refused)
{
    runs_write("old", 1, counted, 1);
    sh_ok("nanolap baseline -o b old-1.lap");
    const char *put = "dd of=c bs=1 conv=notrunc status=none";
    assert_contains(sh("head -c 500 b >c; nanolap report c").err, "damaged or cut short");
    assert_contains(sh("cp b c; printf xx | %s seek=300; nanolap report c", put).err, "damaged");
    assert_contains(sh("cp b c; printf '\\2' | %s seek=8; nanolap report c", put).err, "newer");
}

Test(baseline, never_replaces_a_trace_or_stores_nothing)
{
    runs_write("old", 2, counted, 1);
    cr_assert_eq(sh("nanolap baseline -o old-*.lap").status, 2);
    sh_ok("nanolap txns old-1.lap");
    cr_assert_eq(sh("nanolap baseline -o b old-1.lap --where 'total > 1s'").status, 2);
    sh_ok("test ! -e b");
}

/* tests/traces/ holds a baseline of each version. They are never written again. */
Test(baseline, version_1_still_opens)
{
    sh_ok("cp \"$NANOLAP_SOURCE/tests/traces/version1.base\" b");
    json_t *report = report_of("b");
    cr_assert_eq(number_at(report, "transactions"), 900);
    cr_assert_eq(number_at(report, "incomplete"), 6);
    cr_assert_eq(number_at(report, "routes.1.count"), 90);
    cr_assert_float_eq(number_at(report, "routes.0.segments.2.ns.p50"), 10000, 20);
    cr_assert_eq(number_at(report, "total.metrics.ipc.overall"), 2.5);
    sh_ok("nanolap compare -b b b");
}
