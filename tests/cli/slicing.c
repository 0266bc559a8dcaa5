#include "tests/support/outcome.h"
#include "tests/support/random.h"
#include "tests/support/script.h"
#include "tests/support/shell.h"

static const char orders[] =
    "counter cycles; counter page-faults; info meta.build new; info host alpha;"
    "1 100 begin in | 0 0; 1 110 data decoded 7 | 10 0; 1 120 tag command GET | 30 0;"
    "1 130 suspend queued 5 | 60 1; 2 200 resume dequeued 5 | 1000 0; 2 250 end out | 1100 2;"
    "1 300 begin in | 100 1; 1 310 data decoded 8 | 110 1; 1 320 tag command SET | 120 1;"
    "1 325 scope work | 120 1; 1 330 data2 item 1 10 | 130 1; 1 340 data2 item 2 20 | 140 1;"
    "1 345 scope_end work | 150 1; 1 2300 end out | 160 1";

static double selected(const char *where)
{
    json_t *report = sh_json("nanolap report t.lap --json --where '%s'", where);
    return json_array_size(json_at(report, "routes")) ? number_at(report, "total.ns.mean") : 0;
}

Test(slicing, each_name_reads_its_part_of_the_timeline)
{
    static const char *const first[] = {"total == 150 && start == 100",
                                        "data(decoded) == 7",
                                        "tag(command) == \"GET\"",
                                        "has(queued) && key(queued) == 5",
                                        "time(queued, dequeued) == 70 && waited == 70",
                                        "cycles == 160 && page-faults == 3",
                                        "cycles-page-faults == 157",
                                        "delta(cycles, decoded, out) == 150",
                                        "tid == 1 && tid(out) == 2 && pid == 100",
                                        "at(dequeued) == 100 && points == 6",
                                        "!(time(in, queued) > 1us)"};
    static const char *const second[] = {
        "total > 1us",
        "count(item) == 2",
        "data(item) == 2 && data(item, 1) == 20",
        "sum(item, 1) == 30",
        "time(work) == 20 && has(work)",
        "!has(queued) && meta.build == \"new\" && host == \"alpha\""};
    script_write("t.lap", orders);
    for (size_t i = 0; i < COUNT_OF(first); i++)
        cr_expect_eq(selected(first[i]), 150, "%s", first[i]);
    for (size_t i = 0; i < COUNT_OF(second); i++)
        cr_expect_eq(selected(second[i]), 2000, "%s", second[i]);
}

Test(slicing, all_of_several_filters_must_hold)
{
    script_write("t.lap", orders);
    cr_assert_eq(selected("total < 1us' --where 'has(work) || has(queued)"), 150);
    assert_contains(sh("nanolap report t.lap --by pid --by tid").err, "only the last counts");
}

Test(slicing, tags_that_look_alike_are_kept_apart)
{
    script_write("t.lap", "1 0 begin a; 1 1 tag t axbxc; 1 2 end b; 1 3 begin a; 1 4 tag t aybyc;"
                          "1 5 end b; 1 6 begin a; 1 7 tag t axbxc; 1 8 end b");
    json_t *report = sh_json("nanolap report t.lap --json --by 'tag(t)'");
    cr_assert_eq(number_at(report, "routes.0.count"), 2);
    cr_assert_str_eq(json_string_value(json_at(report, "routes.1.category")), "aybyc");
}

Test(slicing, mistakes_are_errors_that_say_what_to_try)
{
    static const char *const cases[][2] = {
        {"--where 'totl > 1'", "Did you mean 'total'"},
        {"--where 'has(decodd)'", "Did you mean 'decoded'"},
        {"--where 'cycls > 1'", "Did you mean 'cycles'"},
        {"--where 'decoded == 7'", "is a probe"},
        {"--where 'tag(command) == GET'", "needs quotes"},
        {"--where 'tag(command)'", "not a condition"},
        {"--where 'total >'", "column 8"},
        {"--by 'data(command)'", "has no value"},
        {"--by 'time(in)'", "not a scope"},
        {"--by 'data()'", "write data(POINT)"},
        {"--by meta.biuld", "Did you mean 'meta.build'"},
        {"--route in,otu", "Did you mean 'out'"},
        {"--route in", "two points"},
        {"--begin in", "give both"},
        {"--begin in --end nowhere", "no point is named 'nowhere'"},
    };
    script_write("t.lap", orders);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct result result = sh("nanolap report t.lap %s", cases[i][0]);
        cr_expect_eq(result.status, 2, "%s", cases[i][0]);
        cr_expect_str_empty(result.out);
        assert_contains(result.err, cases[i][1]);
    }
}

Test(slicing, a_name_that_one_trace_lacks_is_null_there)
{
    script_write("a.lap", "1 0 begin in; 1 10 end out");
    script_write("b.lap", orders);
    json_t *report = sh_json("nanolap report a.lap b.lap --json --by meta.build --route in,out");
    cr_assert_str_eq(json_string_value(json_at(report, "routes.0.category")), "new");
    cr_assert_str_eq(json_string_value(json_at(report, "routes.1.category")), "(none)");
    report = sh_json("nanolap report a.lap b.lap --json --where 'cycles > 0'");
    cr_assert_eq(number_at(report, "total.ns.count"), 2);
}

Test(slicing, a_probe_may_be_defined_after_the_first_transactions)
{
    script_write("t.lap", "1 0 begin in; 1 10 end out; watermark 20;"
                          "1 30 begin in; 1 35 probe late; 1 70 end out");
    cr_assert_eq(selected("has(late)"), 40);
    cr_assert_eq(selected("!has(late)"), 10);
}

Test(slicing, time_off_the_cpu_is_null_where_the_os_was_not_watched)
{
    script_write("t.lap", "1 0 os watched; 1 10 begin in; 1 20 os preempted; 1 50 os running;"
                          "1 60 end out; 1 70 begin in; 1 75 end out; 2 0 begin in; 2 9 end out");
    cr_assert_eq(selected("preempted == 30 && blocked == 0"), 50);
    cr_assert_eq(selected("preempted == 0"), 5);
    cr_assert_eq(selected("preempted == null"), 9);
}

Test(slicing, a_route_sums_counters_and_skips_hand_offs)
{
    script_write("t.lap", orders);
    cr_assert_str_eq(outcome_of_file("t.lap", (struct query_options){.route = "decoded, out"}),
                     "decoded@110 out@250[150,3] / decoded@310 out@2300[50,0]");
    cr_assert_str_eq(
        outcome_of_file("t.lap", (struct query_options){.route = "queued,dequeued,out"}),
        "queued@130 ~dequeued@200[-,-] out@250[100,2]");
}

Test(slicing, a_route_is_matched_from_the_right)
{
    script_write("t.lap", "1 0 begin a; 1 1 probe x; 1 2 probe y; 1 3 probe x; 1 4 probe y;"
                          "1 5 probe x; 1 6 end b");
    cr_assert_str_eq(outcome_of_file("t.lap", (struct query_options){.route = "x,y"}), "x@3 y@4");
    cr_assert_str_eq(outcome_of_file("t.lap", (struct query_options){.route = "b,a"}), "");
}

Test(slicing, folding_adds_up_the_turns_of_a_loop)
{
    script_write("t.lap", "counter c; 1 0 begin a | 0; 1 1 probe x | 1; 1 11 probe y | 3;"
                          "1 13 probe x | 7; 1 33 probe y | 15; 1 40 end b | 31");
    cr_assert_str_eq(outcome_of_file("t.lap", (struct query_options){.fold = true}),
                     "a@0 x@3[5] y@33[10] b@40[16]");
}

static void hit(struct script *script, uint64_t *seed, const char *probe)
{
    static int now;
    now += (int)random_below(seed, 50);
    script_add(script, "1 %d %s | %d", now, probe, 3 * now);
}

Test(slicing, folded_nested_loops_make_one_route_with_the_same_totals)
{
    uint64_t seed = 6;
    struct script *script = script_open("t.lap");
    script_add(script, "counter c");
    for (int txn = 0; txn < 200; txn++) {
        hit(script, &seed, "begin a");
        for (uint64_t outer = 1 + random_below(&seed, 5); outer--;) {
            hit(script, &seed, "scope s");
            for (uint64_t inner = 1 + random_below(&seed, 5); inner--;)
                hit(script, &seed, "probe k");
            hit(script, &seed, "scope_end s");
        }
        hit(script, &seed, "end b");
    }
    script_close(script);
    json_t *folded = sh_json("nanolap report t.lap --json --fold");
    json_t *ends = sh_json("nanolap report t.lap --json --route a,b");
    cr_assert_eq(json_array_size(json_at(folded, "routes")), 1);
    cr_assert_eq(json_array_size(json_at(folded, "routes.0.probes")), 5);
    cr_assert(json_equal(json_at(folded, "total"), json_at(ends, "total")));
}

Test(slicing, begin_and_end_make_transactions_in_place_of_the_recorded_ones)
{
    script_write("t.lap", orders);
    json_t *report = sh_json("nanolap report t.lap --json --begin decoded --end command");
    cr_assert_eq(number_at(report, "transactions"), 2);
    cr_assert_eq(number_at(report, "total.ns.max"), 10);
    cr_assert_eq(json_array_size(json_at(report, "routes.0.probes")), 2);
    json_t *txn =
        sh_json("nanolap txns t.lap --json --begin command --end out --where 'waited > 0'");
    cr_assert_eq(number_at(txn, "total_ns"), 130);
    cr_assert_eq(number_at(txn, "counters.cycles"), 130);
}

Test(slicing, hand_offs_cross_processes_only_when_they_are_joined)
{
    script_write("t.lap",
                 "7/1 10 begin in; 7/1 20 suspend sent 5; 8/2 50 resume got 5; 8/2 90 end out");
    json_t *apart = sh_json("nanolap report t.lap --json");
    cr_assert(number_at(apart, "transactions") == 0 && number_at(apart, "incomplete") == 2);
    json_t *joined = sh_json("nanolap report t.lap --json --join-processes");
    cr_assert(number_at(joined, "total.ns.max") == 80 && number_at(joined, "incomplete") == 0);
    cr_assert_eq(number_at(sh_json("nanolap txns t.lap --json --join-processes"), "pid"), 7);
}
