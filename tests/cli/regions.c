#include "tests/support/script.h"
#include "tests/support/shell.h"

/* In a run of 1,000 ns, main calls a, b and c, and a calls c too. */
static const char diamond[] =
    "1 100 scope main; 1 100 scope a; 1 200 scope c; 1 300 scope_end c; 1 500 scope_end a;"
    "1 500 scope b; 1 700 scope_end b; 1 700 scope c; 1 750 scope_end c; 1 900 scope_end main;"
    "watermark 1000";

static const char *names_in(json_t *list)
{
    static char text[256];
    text[0] = '\0';
    json_t *item;
    size_t i;
    json_array_foreach(list, i, item)
        sprintf(strchr(text, '\0'), "%s%s", i ? " " : "",
                json_string_value(json_is_string(item) ? item : json_at(item, "name")));
    return text;
}

Test(regions, coverage_is_a_part_of_the_whole_run)
{
    script_write("a.lap", diamond);
    json_t *result = sh_json("nanolap regions a.lap --json");
    const double run = number_at(result, "run");
    cr_assert_float_eq(run, 1000, 1);
    cr_assert_str_eq(names_in(json_at(result, "regions")), "main a b c");
    cr_assert_float_eq(number_at(result, "regions.1.inclusive_coverage"), 100 * 400 / run, 1e-9);
    cr_assert_float_eq(number_at(result, "regions.1.self_coverage"), 100 * 300 / run, 1e-9);
    cr_assert_eq(number_at(result, "regions.3.level"), 2);
}

Test(regions, threads_that_overlap_each_add_to_the_run)
{
    script_write("a.lap", "1 100 scope w; 1 200 scope_end w; 2 150 scope w; 2 250 scope_end w");
    cr_assert_float_eq(number_at(sh_json("nanolap regions a.lap --json"), "run"), 300, 1);
}

Test(regions, same_level_keeps_one_region_of_a_cycle)
{
    script_write("a.lap", "1 0 scope m; 1 1 scope p; 1 2 scope q; 1 3 scope p; 1 4 scope_end p;"
                          "1 5 scope_end q; 1 6 scope_end p; 1 7 scope z; 1 8 scope_end z;"
                          "1 9 scope_end m");
    cr_assert_str_eq(
        names_in(json_at(sh_json("nanolap regions a.lap --same-level q --json"), "regions")),
        "q z");
    cr_assert_str_eq(
        names_in(json_at(sh_json("nanolap regions a.lap --same-level z --json"), "regions")),
        "p z");
}

Test(regions, chooses_the_shortest_set_that_reaches_the_target)
{
    script_write("a.lap", diamond);
    static const char *const cases[][2] = {
        {"10", "c"}, {"30", "b c"}, {"55%", "a b"}, {"70", "main"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        json_t *result = sh_json("nanolap regions a.lap --cover %s --json", cases[i][0]);
        cr_assert_str_eq(names_in(json_at(result, "cover.regions")), cases[i][1]);
        cr_assert(json_is_true(json_at(result, "cover.reached")));
    }
    assert_contains(sh_ok("nanolap regions a.lap"), "fall short of 90.0%");
}

Test(regions, one_huge_outlier_is_the_tail_and_fuses_no_modes)
{
    struct script *script = script_open("a.lap");
    long now = 0;
    for (int call = 1; call <= 1000; call++) {
        const long ns = call == 700 ? 50000000 : (call % 4 ? 1000 : 2000) + call % 7;
        script_add(script, "1 %ld scope r; 1 %ld scope_end r", now, now + ns);
        now += ns;
    }
    script_close(script);
    json_t *region = json_at(sh_json("nanolap regions a.lap --json"), "regions.0");
    cr_assert_eq(json_array_size(json_at(region, "clusters")), 3);
    cr_assert_eq(number_at(region, "clusters.0.count"), 750);
    cr_assert_eq(number_at(region, "clusters.0.representative.ns"), 1003);
    cr_assert_eq(number_at(region, "clusters.0.representative.invocation"), 3);
    cr_assert_eq(number_at(region, "clusters.1.count"), 249);
    cr_assert_str_eq(json_string_value(json_at(region, "clusters.2.kind")), "tail");
    cr_assert_eq(number_at(region, "slowest.invocation"), 700);
    assert_contains(sh_ok("nanolap regions a.lap"),
                    "The slowest took 50.0 ms: call 700 of thread 1");
}

Test(regions, thousands_of_small_regions_still_reach_the_target)
{
    json_t *result = sh_json("seq -f 'f%%g 1' 3000 > flat.txt; nanolap regions flat.txt --json");
    cr_assert_eq(json_array_size(json_at(result, "cover.regions")), 2700);
    cr_assert(json_is_false(json_at(result, "cover.exact")));
}

Test(regions, other_tools_profiles_have_no_clusters)
{
    write_file("stacks.txt", "main;a 30\nmain;b;a 10\n");
    json_t *result = sh_json("nanolap regions stacks.txt --region a --json");
    cr_assert_eq(number_at(result, "regions.0.self_coverage"), 100);
    cr_assert(json_is_null(json_at(result, "regions.0.clusters")));
    cr_assert(json_is_null(json_at(result, "regions.0.calls")));
}

Test(regions, an_unknown_region_gets_near_names)
{
    script_write("a.lap", diamond);
    const struct result result = sh("nanolap regions a.lap --same-level mian");
    cr_assert_eq(result.status, 2);
    assert_contains(result.err, "Did you mean 'main'?");
}
