#include <math.h>

#include "runtime/macros.h"
#include "tests/support/runs.h"
#include "tests/support/script.h"
#include "tests/support/shell.h"

#define COMPARE "nanolap compare -b 'old-*.lap' new-*.lap "

static void write_sides(int count, struct runs_shape base, struct runs_shape current)
{
    runs_write("old", count, base, 1);
    runs_write("new", count, current, 2);
}

static json_t *compared(const char *options, int status)
{
    return sh_json(COMPARE "--json %s; test $? = %d", options, status);
}

#define assert_text(root, path, part) \
    assert_contains(json_string_value(json_at(root, path)) ?: "", part)

Test(compare, unchanged_code_passes_and_says_what_it_could_have_seen)
{
    write_sides(5, (struct runs_shape){.noise = 0.3}, (struct runs_shape){.noise = 0.3});
    json_t *result = compared("", 0);
    cr_assert_gt(number_at(result, "total.ns.p50.detectable"), 0.1);
    cr_assert_lt(number_at(result, "total.ns.p50.low"), 0);
    cr_assert_eq(number_at(result, "tests"), 12);
    assert_contains(sh_ok(COMPARE), "could have seen is +");
}

Test(compare, a_slower_stage_is_found_through_shared_noise_and_alarms_are_rare)
{
    int found = 0, alarms = 0;
    for (uint64_t seed = 0; seed < 10; seed++) {
        struct runs_shape shape = {120, .noise = 0.3};
        runs_write("old", 5, shape, 3 * seed);
        runs_write("new", 5, shape, 3 * seed + 1);
        alarms += sh(COMPARE).status != 0;
        shape.more[2] = 0.15;
        runs_write("new", 5, shape, 3 * seed + 2);
        const struct result result = sh(COMPARE);
        found += result.status == 1 && strstr(result.out, "Regression: p50 of p2 -> p3");
    }
    cr_assert_eq(alarms, 0);
    cr_assert_eq(found, 10);
}

Test(compare, small_changes_small_segments_and_gains_pass)
{
    const struct runs_shape shapes[] = {{.more = {-0.99, 0.03, 0.03, 0.03, 0.03}},
                                        {.more = {-0.98}},
                                        {.more = {-0.99, -0.3, -0.3, -0.3}, .noise = 0.05}};
    runs_write("old", 3, (struct runs_shape){.more = {-0.99}}, 1);
    json_t *result = NULL;
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        runs_write("new", 3, shapes[i], 2);
        result = compared("", 0);
    }
    assert_text(result, "routes.0.segments.1.ns.p50.verdict", "better");
}

Test(compare, a_worse_tail_or_all_stages_slower_fails)
{
    write_sides(3, (struct runs_shape){1000}, (struct runs_shape){1000, .tail_more = 2});
    assert_text(compared("", 1), "failures.0", "p99 of p2 -> p3");
    runs_write("new", 3, (struct runs_shape){.more = {0.07, 0.07, 0.07, 0.07, 0.07}}, 2);
    assert_text(compared("", 1), "total.ns.p50.verdict", "worse");
}

Test(compare, one_disturbed_run_neither_fails_nor_hides_a_regression)
{
    const struct runs_shape disturbed = {.more = {2, 2, 2, 2, 2}};
    write_sides(5, (struct runs_shape){0}, (struct runs_shape){0});
    runs_write("new", 1, disturbed, 3);
    compared("", 0);
    runs_write("new", 5, (struct runs_shape){.more = {0.1, 0.1, 0.1, 0.1, 0.1}}, 2);
    runs_write("old", 1, disturbed, 3);
    compared("", 1);
}

Test(compare, few_runs_few_samples_or_more_loss_are_inconclusive_with_the_table)
{
    write_sides(2, (struct runs_shape){0}, (struct runs_shape){.more = {1}});
    const struct result result = sh(COMPARE);
    cr_assert_eq(result.status, 3);
    assert_contains(result.out, "p0 -> p1");
    write_sides(3, (struct runs_shape){0}, (struct runs_shape){50});
    assert_text(compared("", 3), "headline", "Too few samples");
    runs_write("new", 3, (struct runs_shape){.incomplete = 9}, 2);
    assert_text(compared("", 3), "headline", "Incomplete transactions rose");
    runs_write("new", 3, (struct runs_shape){.head = "1 0 gap 500"}, 2);
    assert_text(compared("", 3), "headline", "Lost events rose");
    runs_write("new", 3, (struct runs_shape){.incomplete = 1}, 2);
    compared("", 0);
}

Test(compare, a_new_probe_in_the_middle_is_listed_and_compared_across)
{
    write_sides(3, (struct runs_shape){0}, (struct runs_shape){.split = true});
    json_t *result = compared("", 0);
    assert_text(result, "appeared.probes.0", "mid");
    assert_text(result, "warnings.0", "enabled probes differ");
    cr_assert_float_eq(number_at(result, "routes.0.segments.1.ns.p50.new"), 10000, 50);
    runs_write("new", 3, (struct runs_shape){.more = {0, 0.2}, .split = true}, 2);
    assert_text(compared("", 1), "failures.0", "p50 of p1 -> p2");
}

Test(compare, a_probe_that_only_a_baseline_has_gives_an_estimate)
{
    write_sides(3, (struct runs_shape){.split = true}, (struct runs_shape){0});
    json_t *result =
        sh_json("nanolap baseline -o b old-*.lap && nanolap compare -b b new-*.lap --json");
    assert_text(result, "vanished.probes.0", "mid");
    json_t *row = json_at(result, "routes.0.segments.1");
    cr_assert(json_is_true(json_at(row, "estimated")));
    cr_assert_float_eq(number_at(row, "ns.p50.base"), 10000, 50);
    cr_assert_float_eq(number_at(row, "ns.mean.base"),
                       number_at(compared("", 0), "routes.0.segments.1.ns.mean.base"), 1e-6);
}

Test(compare, lists_new_routes_and_warns_of_other_machines_and_counters)
{
    write_sides(3, (struct runs_shape){.head = "info host one; counter cycles", .readings = {9}},
                (struct runs_shape){.head = "info host two", .detour = true});
    json_t *result = compared("", 0);
    cr_assert_eq(number_at(result, "appeared.routes.0.count"), 90);
    assert_text(result, "warnings.0", "the host was one, and is now two");
    assert_text(result, "warnings.1", "only the base has cycles");
    cr_assert_eq(number_at(result, "total.counters.cycles.base"), 45);
    cr_assert(json_is_null(json_at(result, "total.counters.cycles.new")));
    assert_contains(sh(COMPARE).err, "warning: The machines differ");
}

Test(compare, rules_work_on_single_runs)
{
    const char *head = "counter cycles; counter instructions";
    write_sides(1, (struct runs_shape){.head = head, .readings = {100, 200}},
                (struct runs_shape){.more = {0, 0.4}, .head = head, .readings = {125, 200}});
    static const struct {
        const char *rule;
        int status;
    } cases[] = {{"p999 > +10%", 0},
                 {"p999>+5%", 1},
                 {" P99.9 >= 5 % ", 1},
                 {"p50 > +3us", 1},
                 {"median > +0.005ms", 0},
                 {"max > 52us", 1},
                 {"mean < -1%", 0},
                 {"p50(p1, p2) > +30%", 1},
                 {"p50(p2 -> p3) > +30%", 0},
                 {"p90(*) > +30%", 1},
                 {"cycles > +20%", 1},
                 {"ipc < -25%", 0},
                 {"ipc < 1.7", 1},
                 {"p50 > 5", 2},
                 {"p50 = 5%", 2},
                 {"p50 > +5% p99", 2},
                 {"cicles > +1%", 2},
                 {"p50(p1, p4) > +1%", 2},
                 {"", 2}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        cr_expect_eq(sh(COMPARE "--fail-if '%s'", cases[i].rule).status, cases[i].status, "%s",
                     cases[i].rule);
    assert_text(compared("--fail-if 'p50 > +50%' --fail-if 'p99 > +5%'", 1), "headline",
                "breaks 'p99 > +5%'");
}

Test(compare, markdown_has_tables_and_keeps_names_as_text)
{
    script_write("old-1.lap", "1 0 begin a; 1 5 tag t <b>|@x*; 1 10 end z");
    script_write("new-1.lap", "1 0 begin a; 1 5 tag t <b>|@x*; 1 20 end z");
    const struct result result = sh(COMPARE "--markdown --by 'tag(t)'");
    assert_contains(result.out, "### nanolap compare: inconclusive");
    assert_contains(result.out, "| t -> z | p50 | 5 ns | 15 ns | +200% |");
    assert_contains(result.out, "\\<b\\>\\|@&#8203;x\\*");
}

Test(compare, mistakes_in_the_call_are_named)
{
    write_sides(2, (struct runs_shape){0}, (struct runs_shape){0});
    assert_contains(sh("nanolap compare -b old-*.lap new-*.lap").err, "quote the pattern");
    assert_contains(sh("nanolap compare -b old-1.lap -b old-1.lap new-1.lap").err, "the same run");
    cr_assert_eq(sh("nanolap compare new-1.lap").status, 2);
    const struct result result = sh("echo words | nanolap compare -b - new-1.lap");
    cr_assert_eq(result.status, 2);
    assert_contains(result.err, "-: not a nanolap trace");
}

/* In each run, `rates[run]` transactions in a thousand stall. */
static void disturbed_runs_write(const char *name, const int rates[5], int64_t stall_ns)
{
    for (int run = 0; run < 5; run++) {
        char path[32];
        sprintf(path, "%s-%d.lap", name, run);
        struct script *script = script_open(path);
        for (int64_t i = 0, at = 0; i < 1000; i++, at += 10000000) {
            const int64_t extra_ns = i < rates[run] ? stall_ns : i < 20 ? 2000 * rates[run] : 0;
            script_add(script, "1 %ld begin a; 1 %ld end b", at, at + 10000 + run + extra_ns);
        }
        script_close(script);
    }
}

Test(compare, a_p99_that_follows_an_erratic_p995_passes_and_one_beyond_it_fails)
{
    disturbed_runs_write("old", (int[]){7, 4, 7, 4, 7}, 1000000);
    disturbed_runs_write("new", (int[]){14, 14, 14, 14, 14}, 900000);
    cr_assert_eq(sh(COMPARE).status, 0);
    disturbed_runs_write("new", (int[]){14, 14, 14, 14, 14}, 3000000);
    cr_assert_eq(sh(COMPARE).status, 1);
}

Test(compare, takes_the_runs_that_record_repeats)
{
    write_file("app.c", "#include <nanolap.h>\n"
                        "#include <unistd.h>\n"
                        "int main(int argc, char **argv) {\n"
                        "    for (int i = 0; i < 100; i++) {\n"
                        "        NANOLAP_BEGIN(a);\n"
                        "        NANOLAP_PROBE(b);\n"
                        "        if (argc > 1) usleep(100);\n"
                        "        NANOLAP_END(c);\n"
                        "    }\n"
                        "}\n");
    sh_ok("cc -I\"$NANOLAP_SOURCE/probes\" app.c -o app && "
          "nanolap record --repeat 3 -o old.lap -- ./app && "
          "nanolap record --repeat 3 -o new.lap -- ./app sleep && "
          "nanolap baseline -o main.base old.*.lap");
    json_t *same = sh_json("nanolap compare -b main.base old.*.lap --json");
    cr_assert_eq(number_at(same, "base.runs"), 3);
    cr_assert_eq(number_at(same, "new.transactions"), 300);
    const struct result slower =
        sh("nanolap compare -b old.*.lap new.*.lap --fail-if 'p50(b, c) > +100%%'");
    cr_assert_eq(slower.status, 1);
    assert_contains(slower.out, "p50 of b -> c went");
    assert_contains(slower.out, "Base: 3 runs");
}
