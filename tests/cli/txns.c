#include <stdio.h>

#include "tests/support/random.h"
#include "tests/support/script.h"
#include "tests/support/shell.h"

static const char handed_off[] =
    "counter cycles;"
    "1 1000 begin in | 10; 1 1100 data2 sized 7 -9223372036854775807 | 40;"
    "1 1150 tag named GET | 45; 1 1200 suspend out 5 | 50;"
    "2 1500 resume back 5 | 900; 2 1600 end done | 1000";

/* Transactions of in, mid and out, where mid -> out takes each of these times. */
static void write_timed(const int *times_ns, size_t count)
{
    struct script *script = script_open("t.lap");
    for (size_t i = 0; i < count; i++)
        script_add(script, "1 %zu begin in; 1 %zu data mid %zu; 1 %zu end out", i * 100000,
                   i * 100000 + 100, i % 2, i * 100000 + 100 + times_ns[i]);
    script_close(script);
}

Test(txns, json_gives_each_point_its_time_values_and_counts)
{
    script_write("t.lap", handed_off);
    json_t *txn = sh_json("nanolap txns t.lap --json");
    cr_assert_eq(number_at(txn, "id"), 1);
    cr_assert_eq(number_at(txn, "pid"), 100);
    cr_assert_eq(number_at(txn, "start_ns"), 1000);
    cr_assert_eq(number_at(txn, "total_ns"), 600);
    cr_assert_eq(number_at(txn, "counters.cycles"), 140);
    cr_assert_eq(number_at(txn, "points.0.at_ns"), 0);
    cr_assert_eq(json_integer_value(json_at(txn, "points.1.data.1")), -INT64_MAX);
    cr_assert_eq(number_at(txn, "points.1.counters.cycles"), 30);
    cr_assert(json_is_null(json_at(txn, "points.1.tag")));
    cr_assert_str_eq(json_string_value(json_at(txn, "points.2.tag")), "GET");
    cr_assert_eq(number_at(txn, "points.3.key"), 5);
    cr_assert_eq(number_at(txn, "points.4.tid"), 2);
    cr_assert(json_is_null(json_at(txn, "points.4.counters.cycles")));
    cr_assert_eq(number_at(txn, "points.5.at_ns"), 600);
}

Test(txns, csv_has_a_row_for_each_point_and_blanks_for_the_unknown)
{
    script_write("t.lap", handed_off);
    cr_assert_str_eq(
        sh_ok("nanolap txns t.lap --csv"),
        "id,pid,start_ns,total_ns,probe,tid,at_ns,segment_ns,data0,data1,key,tag,cycles\n"
        "1,100,1000,600,in,1,0,,,,,,\n"
        "1,100,1000,600,sized,1,100,100,7,-9223372036854775807,,,30\n"
        "1,100,1000,600,named,1,150,50,,,,GET,5\n"
        "1,100,1000,600,out,1,200,50,,,5,,5\n"
        "1,100,1000,600,back,2,500,300,,,5,,\n"
        "1,100,1000,600,done,2,600,100,,,,,100\n");
}

Test(txns, text_is_a_line_each_in_suitable_units)
{
    write_timed((int[]){899, 900, 12250}, 3);
    cr_assert_str_eq(sh_ok("nanolap txns t.lap | tail -n +2"),
                     "        1   0.000000 s   999 ns  in, +100 ns mid=0, +899 ns out\n"
                     "        2   0.000100 s  1.00 us  in, +100 ns mid=1, +900 ns out\n"
                     "        3   0.000200 s  12.4 us  in, +100 ns mid=0, +12.2 us out\n");
}

Test(txns, tags_stay_text_in_every_format)
{
    script_write("t.lap", "1 0 begin in; 1 5 tag t =1+\"\033\xff,x; 1 9 end out");
    assert_contains(sh_ok("nanolap txns t.lap --csv"), ",\"'=1+\"\"\\x1b\\xff,x\"\n");
    assert_contains(sh_ok("nanolap txns t.lap"), "t=\"=1+\"\\x1b\\xff,x\"");
    cr_assert(!strchr(sh_ok("nanolap txns t.lap --id 1 --by 'tag(t)'"), '\033'));
    cr_assert_str_eq(
        json_string_value(json_at(sh_json("nanolap txns t.lap --json"), "points.1.tag")),
        "=1+\"\033\\xff,x");
}

Test(txns, slowest_are_the_top_of_a_full_sort_for_any_n)
{
    int times_ns[500];
    uint64_t seed = 7;
    for (size_t i = 0; i < 500; i++)
        times_ns[i] = (int)random_below(&seed, 200);
    write_timed(times_ns, 500);
    sh_ok(
        "nanolap txns t.lap --csv | grep ,out, | sort -t, -s -k4,4nr > sorted;"
        "for n in 1 2 7 249 250 500 9999; do"
        "  nanolap txns t.lap --csv --slowest $n | grep ,out, | cmp - <(head -$n sorted) || exit 1;"
        "done");
}

Test(txns, ids_and_categories_survive_a_filter)
{
    write_timed((int[]){10, 20, 30}, 3);
    json_t *txn = sh_json("nanolap txns t.lap --json --where 'data(mid) == 1' --by 'data(mid)'");
    cr_assert_eq(number_at(txn, "id"), 2);
    cr_assert_str_eq(json_string_value(json_at(txn, "category")), "1");
    assert_contains(sh("nanolap txns t.lap --id 1 --where 'data(mid) == 1'").err, "filter");
}

Test(txns, waterfall_sets_a_transaction_beside_its_routes_medians)
{
    write_timed((int[]){100, 100, 1900, 100, 100}, 5);
    const char *out = sh_ok("nanolap txns t.lap --id 3");
    assert_contains(out, "10x its route's median. It differs most in mid -> out.");
    assert_contains(out, "-> out    1.90 us  100 ns    +1.80 us   ###########################\n");
    assert_contains(sh_ok("nanolap txns t.lap --slowest 2"), out);
}

Test(txns, diff_lines_up_the_points_that_both_have)
{
    script_write("t.lap", "1 0 begin in; 1 10 probe a; 1 30 probe b; 1 60 end out;"
                          "1 100 begin in; 1 150 probe retry; 1 300 probe b; 1 325 end failed");
    json_t *diff = sh_json("nanolap txns t.lap --diff 1,2 --json");
    cr_assert_eq(number_at(diff, "difference_ns"), 165);
    cr_assert_eq(number_at(diff, "stretches.0.difference_ns"), 170);
    cr_assert_eq(number_at(diff, "stretches.1.difference_ns"), -5);
    const char *out = sh_ok("nanolap txns t.lap --diff 1,2");
    assert_contains(out, "only #1: a\n");
    assert_contains(out, "only #2: retry\n");
    assert_contains(out, "-> out / failed");
}

Test(txns, diffs_of_random_routes_add_up_to_the_totals)
{
    struct script *script = script_open("t.lap");
    uint64_t seed = 3, now = 0;
    for (int txn = 0; txn < 13; txn++) {
        script_add(script, "1 %lu begin in", now += 10);
        for (uint64_t left = random_below(&seed, 12); left > 0; left--)
            script_add(script, "1 %lu probe p%lu", now += random_below(&seed, 99), left * seed % 3);
        script_add(script, "1 %lu end out", now += 10);
    }
    script_close(script);
    for (int id = 1; id < 13; id++) {
        json_t *diff = sh_json("nanolap txns t.lap --diff %d,%d --json", id, id + 1), *stretch;
        double a_ns = 0, b_ns = 0;
        size_t i;
        json_array_foreach(json_at(diff, "stretches"), i, stretch)
        {
            cr_assert(json_equal(json_at(stretch, "a.probes.0"), json_at(stretch, "b.probes.0")));
            a_ns += number_at(stretch, "a.ns");
            b_ns += number_at(stretch, "b.ns");
        }
        cr_assert_eq(a_ns, number_at(diff, "a.total_ns"));
        cr_assert_eq(b_ns, number_at(diff, "b.total_ns"));
    }
}

Test(txns, closed_pipe_is_quiet_and_full_disk_is_an_error)
{
    static const int times_ns[3000];
    write_timed(times_ns, 3000);
    cr_assert_str_empty(sh("trap '' PIPE; nanolap txns t.lap --json | head -1").err);
    const struct result full = sh("nanolap txns t.lap --json > /dev/full");
    cr_assert_eq(full.status, 2);
    cr_assert_str_eq(full.err, "nanolap: cannot write the output: No space left on device\n");
}

Test(txns, no_transactions_still_gives_csv_titles_and_a_reason)
{
    script_write("t.lap", "1 0 begin in");
    const struct result result = sh("nanolap txns t.lap --csv");
    cr_assert_eq(result.status, 0);
    assert_contains(result.out, "id,pid,");
    assert_contains(result.err, "no transaction finished");
    cr_assert_str_empty(sh_ok("nanolap txns t.lap --json --slowest 3"));
}

Test(txns, mistakes_are_named)
{
    static const char *const cases[][2] = {
        {"t.lap --id 9", "has 2 transactions"},
        {"t.lap --id -1", "whole numbers"},
        {"t.lap --diff 1", "two different ids"},
        {"t.lap --slowest 0", "--slowest"},
        {"t.lap --csv --json", "one of"},
        {"t.lap --id 1 --slowest 1", "one of"},
        {"", "name one trace"},
        {"gone.lap --csv", "No such file"},
    };
    write_timed((int[]){1, 2}, 2);
    for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
        const struct result result = sh("nanolap txns %s", cases[i][0]);
        cr_assert_eq(result.status, 2);
        cr_assert_str_empty(result.out);
        assert_contains(result.err, cases[i][1]);
    }
}
