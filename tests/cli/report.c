#include <math.h>

#include "tests/support/random.h"
#include "tests/support/script.h"
#include "tests/support/shell.h"

/* GETs whose second segment takes `from` to `to` ns, and one slower SET on a route of its own. */
static void write_commands(const char *path, int from, int to)
{
    struct script *script = script_open(path);
    script_add(script, "1 0 begin in; 1 100 tag command SET; 1 2100 probe stored; 1 3000 end out");
    for (int i = from; i <= to; i++)
        script_add(script, "1 %d begin in; 1 %d tag command GET; 1 %d end out", i * 10000,
                   i * 10000 + 100, i * 10000 + 100 + i);
    script_close(script);
}

static void assert_fits(const char *text)
{
    for (const char *end; (end = strchr(text, '\n')); text = end + 1)
        cr_assert(end - text <= 100, "too wide: %.*s", (int)(end - text), text);
}

Test(report, json_has_exact_statistics_by_route_and_segment)
{
    write_commands("t.lap", 1, 101);
    json_t *report = sh_json("nanolap report t.lap --json");
    cr_assert_eq(number_at(report, "events"), 307);
    cr_assert_eq(number_at(report, "transactions"), 102);
    cr_assert_eq(number_at(report, "total.ns.max"), 3000);
    cr_assert_eq(number_at(report, "routes.0.count"), 101);
    cr_assert_eq(number_at(report, "routes.0.total.ns.p50"), 151);
    json_t *segment = json_at(report, "routes.0.segments.1");
    cr_assert_str_eq(json_string_value(json_at(segment, "from")), "command");
    cr_assert_eq(number_at(segment, "ns.p90"), 91);
    cr_assert_float_eq(number_at(segment, "ns.p999"), 100.9, 1e-9);
    cr_assert_float_eq(number_at(segment, "ns.stddev"), sqrt(850), 1e-9);
    cr_assert_float_eq(number_at(segment, "share"), 51.0 / 151, 1e-9);
}

Test(report, text_shows_routes_by_count_with_percentiles_shares_and_a_histogram)
{
    write_commands("t.lap", 1, 101);
    const char *out = sh_ok("nanolap report t.lap | tr -s ' '");
    assert_contains(out, "102 transactions on 2 routes");
    assert_contains(out, "Nothing was lost or incomplete.");
    assert_contains(out, "Route 1: 101 transactions (99.0%)");
    assert_contains(out, "command -> out 51 ns 91 ns 100 ns 101 ns 101 ns 33.8% ###\n");
    assert_contains(out, "command -> stored 2.00 us");
    assert_contains(out, "100 ns 150 ns 49 48.03% ####");
}

Test(report, probe_cost_is_shown_as_measured_or_said_to_be_unknown)
{
    script_write("t.lap", "1 0 begin in; 1 50 end out");
    assert_contains(sh_ok("nanolap report t.lap"), "cost was not measured");
    cr_assert(json_is_null(json_at(sh_json("nanolap report t.lap --json"), "probe_cost_ns")));
    struct script *script = script_open("t.lap");
    script_record(script,
                  &(struct record){RECORD_CLOCK, .clock = {1000000000000, .probe_cost_ps = 8250}});
    script_add(script, "1 0 begin in; 1 50 end out");
    script_close(script);
    assert_contains(sh_ok("nanolap report t.lap"), "8.25 ns");
}

Test(report, all_that_was_left_out_is_told_in_words)
{
    script_write("t.lap", "1 0 begin in; 1 5 end out; 1 10 begin in; 1 15 cancel ping;"
                          "1 20 begin in; 1 30 begin in; 1 35 suspend away 1;"
                          "1 40 begin in; 1 50 gap 1234; 1 60 end out");
    const char *out = sh_ok("nanolap report t.lap");
    assert_contains(out, "Lost: 1,234 events");
    assert_contains(out, "hide the tail");
    assert_contains(out, "1 cancelled, at ping");
    assert_contains(out, "1 abandoned");
    assert_contains(out, "at away");
    cr_assert(!strstr(out, "Nothing was lost"));
    json_t *report = sh_json("nanolap report t.lap --json");
    cr_assert_eq(number_at(report, "lost_events"), 1234);
    cr_assert_eq(number_at(report, "incomplete"), 2);
    cr_assert_eq(number_at(report, "transactions"), 1);
}

Test(report, categories_have_totals_across_their_routes)
{
    script_write("t.lap", "1 0 begin in; 1 1 tag c A; 1 10 end out;"
                          "1 100 begin in; 1 101 tag c A; 1 102 probe miss; 1 130 end out;"
                          "1 200 begin in; 1 201 tag c B; 1 260 end out");
    json_t *report = sh_json("nanolap report t.lap --by 'tag(c)' --json");
    cr_assert_eq(json_array_size(json_at(report, "routes")), 3);
    cr_assert_eq(number_at(report, "categories.0.count"), 2);
    cr_assert_eq(number_at(report, "categories.0.total.ns.mean"), 20);
    const char *out = sh_ok("nanolap report t.lap --by 'tag(c)' --percentiles 50 | tr -s ' '");
    assert_contains(out, " A 2 20 ns 40.0%\n B 1 60 ns 60.0%\n");
}

Test(report, several_traces_give_the_percentiles_of_all_their_transactions)
{
    write_commands("a.lap", 1, 10);
    write_commands("b.lap", 11, 101);
    json_t *report = sh_json("nanolap report a.lap - --json < b.lap");
    cr_assert_eq(number_at(report, "routes.0.segments.1.ns.p50"), 51);
    cr_assert_eq(number_at(report, "routes.1.count"), 2);
    cr_assert_eq(json_array_size(json_at(report, "recordings")), 2);
}

Test(report, any_percentile_is_given_on_request)
{
    write_commands("t.lap", 1, 101);
    json_t *asked = json_at(sh_json("nanolap report t.lap --percentiles 'p12.5, 0,75%%' --json"),
                            "routes.0.segments.1.ns.percentiles");
    cr_assert_eq(json_number_value(json_object_get(asked, "12.5")), 13.5);
    cr_assert_eq(number_at(asked, "0"), 1);
    cr_assert_eq(number_at(asked, "75"), 76);
    assert_contains(sh_ok("nanolap report t.lap --percentiles 99.99"), "p99.99");
    assert_contains(sh("nanolap report t.lap --percentiles 101").err, "from 0 to 100");
}

Test(report, counts_across_a_hand_off_are_not_available_rather_than_zero)
{
    script_write("t.lap", "counter faults; 1 0 begin in | 1; 1 5 suspend away 1 | 4;"
                          "2 9 resume back 1 | 70; 2 20 end out | 70");
    json_t *route = json_at(sh_json("nanolap report t.lap --json"), "routes.0");
    cr_assert_eq(number_at(route, "total.counters.faults.mean"), 3);
    cr_assert(json_is_null(json_at(route, "segments.1.counters.faults")));
    assert_contains(sh_ok("nanolap report t.lap | tr -s ' '"),
                    " in -> away 3\n away -> back (hand-off) -\n back -> out 0\n");
}

Test(report, text_fits_100_columns_whatever_the_names_and_times)
{
    static const char name[] = "a_rather_long_name_for_a_probe_that_goes_on_and_on_and_on_until_it_"
                               "is_wider_than_the_whole_of_a_line_could_ever_be";
    for (uint64_t seed = 1; seed <= 6; seed++) {
        uint64_t state = seed, now = 0;
        struct script *script = script_open("t.lap");
        script_add(script, "counter %s; counter b; info command %s; info host %s", name, name,
                   name);
        for (int txn = 0; txn < 40; txn++) {
            script_add(script, "1 %lu begin in | 0; 1 %lu tag t \033[31m%d | 1", now, now, txn % 2);
            for (uint64_t left = random_below(&state, 3); left > 0; left--) {
                now += 1UL << random_below(&state, 46);
                script_add(script, "1 %lu probe %.*s | %lu", now, (int)(seed * 10 * left), name,
                           now);
            }
            script_add(script, "1 %lu %s out | %lu", now, txn % 9 ? "end" : "cancel", now);
        }
        script_close(script);
        const char *out = sh_ok("nanolap report t.lap; nanolap report t.lap --all --by 'tag(t)' "
                                "--percentiles 1,2,3,50,99.9999,99.99999;"
                                "nanolap txns t.lap --id 1,2,3; nanolap txns t.lap --diff 1,2");
        assert_fits(out);
        cr_assert(!strchr(out, '\033'));
    }
}

Test(report, colour_is_only_for_a_terminal_that_wants_it)
{
    need_program("script");
    write_commands("t.lap", 1, 20);
    static const char on_terminal[] = "script -qec 'nanolap report t.lap' /dev/null";
    assert_contains(sh_ok("TERM=xterm NO_COLOR= %s", on_terminal), "\033[1m");
    cr_assert(!strstr(sh_ok("TERM=xterm NO_COLOR=1 %s", on_terminal), "\033[1m"));
    cr_assert(!strchr(sh_ok("TERM=xterm nanolap report t.lap 2>&1"), '\033'));
}

Test(report, routes_past_the_top_are_summed_up)
{
    write_commands("t.lap", 1, 3);
    assert_contains(sh_ok("nanolap report t.lap --top 1"),
                    "Not shown: 1 more route, with 1 transaction (25.0%)");
}

Test(report, no_transactions_gets_a_reason_and_null_statistics)
{
    script_write("t.lap", "1 0 probe a; 1 5 probe b");
    assert_contains(sh_ok("nanolap report t.lap"), "No NANOLAP_BEGIN fired");
    cr_assert(json_is_null(json_at(sh_json("nanolap report t.lap --json"), "total.ns.p50")));
    script_write("t.lap", "1 0 begin a");
    assert_contains(sh_ok("nanolap report t.lap"), "none ended");
}

Test(report, a_file_that_is_no_trace_gets_one_message)
{
    static const char *const cases[][2] = {{"text", "not a nanolap trace"},
                                           {"empty", "empty"},
                                           {"gone", "No such file"},
                                           {".", "directory"}};
    sh_ok("echo some words that are long enough > text; touch empty");
    for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
        const struct result result = sh("nanolap report %s", cases[i][0]);
        cr_assert_eq(result.status, 2);
        cr_assert_str_empty(result.out);
        assert_contains(result.err, cases[i][1]);
        cr_assert_str_eq(strchr(result.err, '\n'), "\n");
    }
}
