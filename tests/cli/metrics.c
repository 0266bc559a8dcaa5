#include <math.h>

#include "runtime/macros.h"
#include "tests/support/script.h"
#include "tests/support/shell.h"

/* One transaction, from "NAME COUNT NAME COUNT ...". */
static void write_counts(const char *path, const char *cpu, const char *counts)
{
    struct script *script = script_open(path);
    char *copy = strdup(counts), zeros[128] = "", readings[512] = "", *rest;
    script_add(script, "info cpu %s", cpu);
    size_t used = 0, count = 0;
    for (char *name = strtok_r(copy, " ", &rest); name; name = strtok_r(NULL, " ", &rest)) {
        script_add(script, "counter %s", name);
        used += (size_t)sprintf(readings + used, " %s", strtok_r(NULL, " ", &rest));
        memcpy(zeros + 2 * count++, " 0", 3);
    }
    script_add(script, "1 0 begin a |%s; 1 100 end b |%s", zeros, readings);
    script_close(script);
    free(copy);
}

static json_t *metric_at(json_t *series, const char *name, const char *field)
{
    return json_at(json_object_get(json_at(series, "metrics"), name), field);
}

#define assert_overall(series, name, expected) \
    cr_assert_float_eq(number_at(series, "metrics." name ".overall"), expected, 1e-9)

static json_t *total_of(const char *arguments)
{
    return json_at(sh_json("nanolap report --json %s", arguments), "total");
}

Test(metrics, each_family_gives_the_split_worked_out_by_hand)
{
    static const char *const names[] = {"frontend_bound", "bad_speculation", "backend_bound",
                                        "retiring",       "fetch_latency",   "branch_mispredicts",
                                        "memory_bound",   "heavy_operations"};
    static const struct {
        const char *cpu, *counts;
        double parts[8];
    } cases[] = {
        {"GenuineIntel-6-55-7",
         "r3c 1000 rc0 1500 r19c 800 r10e 1800 r2c2 1600 r10d 50 r400019c 150 rc5 30 r10401c3 10 "
         "r40004a3 300 r140014a3 200 r40a6 50 r2a6 110 r4a6 100 r4c2 100",
         {20, 10, 30, 40, 15, 7.5, 15, 5}},
        {"GenuineIntel-6-3F-2",
         "r3c 1000 rc0 2000 r19c 800 r10e 2000 r2c2 1600 r100030d 0 r400019c 150 rc5 30 "
         "r10401c3 10 r40004a3 300 r60006a3 200 r8a2 50 r15e 50 r10002b1 700 r20002b1 600 "
         "r30002b1 500 r3079 250",
         {20, 10, 30, 40, 15, 7.5, 15, 5}},
        {"GenuineIntel-6-6A-6",
         "slots 5000 r19c 1050 r100d 50 r2a4 1450 r104010d 10 r2c2 2000 r500019c 160 rc5 30 "
         "r10401c3 10 r40004a3 300 r140014a3 200 r20040a6 50 r2a6 110 r4a6 100 r10e 2500 "
         "r3079 250 r156 30 r1000156 20 r479 400",
         {20, 10, 30, 40, 15, 7.5, 15, 5}},
        {"GenuineIntel-6-8F-8",
         "r1a4 6000 r19c 1260 r10ad 60 r2a4 1800 r2c2 2400 r600019c 160 r8a4 450 r10a4 900 r1c2 "
         "300",
         {20, 10, 30, 40, 15, 7.5, 15, 5}},
        {"AuthenticAMD-26-2-1",
         "r76 1000 r1000001a0 1600 r100001ea0 2400 r7aa 4000 rc1 3200 r1080001a0 150 rc3 30 "
         "r19f 10 ra2d6 200 r2d6 400 r1000000c2 400",
         {20, 10, 30, 40, 15, 7.5, 15, 5}},
        {"0x00000000410fd490",
         "r11 1000 r10 5 r3a 800 r3b 1000 r3d 1575 r3e 2025 r3f 3500",
         {20, 12, 30, 40}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        write_counts("t.lap", cases[i].cpu, cases[i].counts);
        json_t *total = total_of("t.lap");
        for (size_t k = 0; k < COUNT_OF(names) && cases[i].parts[k]; k++)
            cr_expect_float_eq(json_number_value(metric_at(total, names[k], "overall")),
                               cases[i].parts[k], 1e-9, "%s on %s", names[k], cases[i].cpu);
        cr_assert(json_is_true(metric_at(total, "backend_bound", "bottleneck")));
    }
    assert_contains(sh_ok("nanolap report t.lap | grep backend_bound"), "<- bottleneck");
    assert_contains(sh_ok("nanolap txns t.lap --slowest 1"), "*30.0%");
}

static const char two_speeds[] =
    "counter INST_RETIRED.ANY; counter cpu-cycles; counter branch-misses;"
    "1 0 begin a | 0 0 0; 1 10 end b | 100 100 1;"
    "1 20 begin a | 100 100 1; 1 50 end b | 1000 400 5;"
    "1 60 begin a | 1000 - 5; 1 70 end b | 2000 - 5";

Test(metrics, overall_sums_the_transactions_that_have_every_input)
{
    script_write("t.lap", two_speeds);
    json_t *total = total_of("t.lap --metric 'cpi = 1 / ipc' --metric 'speed=instructions/ns'");
    assert_overall(total, "ipc", 2.5);
    assert_overall(total, "cpi", 0.4);
    assert_overall(total, "branch_mpki", 2.5);
    assert_overall(total, "speed", 40);
    cr_assert_eq(number_at(total, "metrics.ipc.series.count"), 2);
    cr_assert_eq(number_at(total, "metrics.ipc.series.mean"), 2);
    cr_assert_eq(number_at(total_of("t.lap --where 'ipc > 2'"), "ns.mean"), 30);
    json_t *txn = sh_json("nanolap txns t.lap --json --where 'id == 2'");
    cr_assert_eq(number_at(txn, "metrics.ipc"), 3);
    cr_assert_eq(number_at(txn, "points.1.metrics.ipc"), 3);
    cr_assert(json_is_null(json_at(txn, "points.0.metrics.ipc")));
}

Test(metrics, series_have_the_percentiles_asked_for)
{
    script_write("t.lap", two_speeds);
    cr_assert_eq(number_at(total_of("t.lap --percentiles 25"), "metrics.ipc.series.percentiles.25"),
                 1.5);
    write_counts("t.lap", "skx", "cycles 1000 r19c 800 r10e 1800 r2c2 1600 r10d 50");
    assert_contains(sh_ok("nanolap report t.lap --percentiles 25 | grep 'topdown tree'"), "p25");
}

Test(metrics, csv_has_those_of_the_segment_that_ends_at_each_point)
{
    script_write("t.lap", two_speeds);
    cr_assert_str_eq(sh_ok("nanolap txns t.lap --csv --metric 'half=ns/2' | cut -d, -f5,16-"),
                     "probe,ipc,branch_mpki,half\na,,,\nb,1,10,5\na,,,\nb,3,4.444444,15\n"
                     "a,,,\nb,,0,5\n");
}

Test(metrics, traces_with_other_spellings_and_cpus_are_summed_together)
{
    write_counts("a.lap", "skx", "r3c 100 rc0 100 r19c 40");
    write_counts("b.lap", "zen4", "instructions 900 r76 300 r1000001a0 180");
    json_t *total = total_of("a.lap b.lap");
    assert_overall(total, "ipc", 2.5);
    assert_contains(json_string_value(metric_at(total, "frontend_bound", "reason")),
                    "kinds of CPU");
}

Test(metrics, a_split_out_of_range_is_null_with_its_reason)
{
    write_counts("t.lap", "skx", "cycles 1000 r19c 2000 r10e 2400 r2c2 2400 r10d 0");
    json_t *total = total_of("t.lap");
    cr_assert(json_is_null(metric_at(total, "retiring", "overall")));
    cr_assert_float_eq(number_at(total, "metrics.backend_bound.series.min"), -10, 1e-9);
    assert_contains(sh_ok("nanolap report t.lap"), "outside -5%");
    write_counts("t.lap", "skx", "cycles 1000 r19c 2000 r10e 2120 r2c2 2120 r10d 0");
    assert_overall(total_of("t.lap"), "backend_bound", -3);
}

Test(metrics, groups_that_take_turns_are_scaled_by_their_cycles)
{
    script_write("t.lap", "info cpu skx; counter cycles; counter r19c; counter r400019c;"
                          "1 0 begin a | 0 0 -; 1 1 end b | 1000 800 -;"
                          "1 2 begin a | 1000 - 0; 1 3 end b | 4000 - 450");
    json_t *total = total_of("t.lap");
    assert_overall(total, "frontend_bound", 20);
    assert_overall(total, "fetch_latency", 15);
    assert_overall(total, "fetch_bandwidth", 5);
    cr_assert(json_is_true(metric_at(total, "fetch_bandwidth", "estimated")));
    cr_assert(json_is_null(metric_at(total, "fetch_bandwidth", "series")));
}

Test(metrics, a_bad_definition_is_an_error)
{
    static const char *const cases[][2] = {{"cycles/2", "a name of one word"},
                                           {"x=cycles +", "column 9"},
                                           {"x=cache-misses/2", "was not counted"},
                                           {"x=ipcc", "Did you mean 'ipc'"}};
    script_write("t.lap", two_speeds);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct result result = sh("nanolap report t.lap --metric '%s'", cases[i][0]);
        cr_assert_eq(result.status, 2);
        assert_contains(result.err, cases[i][1]);
    }
}

Test(metrics, events_and_formulas_are_listed_for_any_cpu)
{
    assert_contains(sh_ok("nanolap events --cpu GenuineIntel-6-8F-8 | grep BACKEND_BOUND"), "r2a4");
    assert_contains(sh_ok("nanolap metrics --cpu zen4"), "smt_contention");
    cr_assert_not(strstr(sh_ok("nanolap metrics --cpu v2"), "memory_bound"));
    json_t *plan = sh_json("nanolap events --cpu skx -c topdown2 --json");
    cr_assert_eq(json_array_size(json_at(plan, "counters.0.groups")), 4);
    json_t *here = sh_json("nanolap events --json ref-cycles");
    const bool available = json_is_true(json_at(here, "events.0.available"));
    cr_assert_eq(available, json_is_null(json_at(here, "events.0.reason")));
    cr_assert_eq(sh("nanolap events -c ref-cycles").status, available ? 0 : 2);
    cr_assert_eq(sh("nanolap metrics --cpu pentium").status, 2);
}
