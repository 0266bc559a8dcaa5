/* top, the flight recorder and OpenMetrics, on running programs. */
#include "tests/support/shell.h"

#define UNTIL \
    "until_true() { for _ in $(seq 2000); do eval \"$1\" && return; sleep 0.01; done; false; }\n"
/* The program runs as $pid until the script ends. */
#define LIVE(script)                         \
    "set -e; trap 'touch stop' EXIT\n" UNTIL \
    "nanolap run -- ./spikes 3000000 2000 & pid=$!\n" script "\ntouch stop; wait $pid"
#define KEPT "[ -n \"$(nanolap txns f.lap 2>/dev/null)\" ]"

static void setup(void)
{
    build_program("spikes", "");
}

TestSuite(live, .init = setup);

Test(live, top_ends_with_the_offline_report_and_its_intervals_add_up)
{
    const char *options = "--by 'tag(command)' --where 'data(decoded) > 9' --route decoded,sent";
    sh_ok("set -e; nanolap top --json -i 50ms -o t.lap %1$s -- ./spikes 20000 > lines\n"
          "diff <(tail -1 lines | jq -S 'del(.interval, .final, .route_count, .recordings[].path)')"
          "  <(nanolap report --json %1$s t.lap | jq -S 'del(.recordings[].path)')",
          options);
    cr_assert_str_eq(sh_ok("jq -sc '[length > 1, (map(.interval.transactions) | add), "
                           "(map(.interval.events) | add), last.final]' lines"),
                     "[true,19990,160000,true]\n");
}

Test(live, top_prints_plain_lines_off_a_terminal_and_stops_when_unread)
{
    const char *out = sh_ok(LIVE("nanolap top -p $pid -i 50ms | head -40"));
    assert_contains(out, "since start");
    assert_contains(out, "lost 0");
    cr_assert_null(strchr(out, '\033'));
    assert_contains(sh_ok("nanolap top -- ./spikes 100"), "~> dequeued");
}

Test(live, top_fits_the_terminal_and_restores_it)
{
    need_program("tmux");
    const char *out =
        sh_ok(LIVE("t() { tmux -S ./tmux -f /dev/null \"$@\"; }\n"
                   "trap 'touch stop; t kill-server' EXIT\n"
                   "shows() { until_true \"t capture-pane -p | grep -q '$1'\"; }\n"
                   "t new -d -x 120 -y 30 \"for i in 1 2; do stty -g > before; trap : INT;"
                   "  nanolap top -p $pid -i 50ms; stty -g | cmp - before && echo restored \\$i;"
                   "  read _; done\"\n"
                   "shows work.end; shows p90\n"
                   "t resize-window -x 50 -y 12; shows 'arrows scroll'\n"
                   "t send G; shows '0 below'; t capture-pane -p\n"
                   "t send q; shows 'restored 1'; t send Enter; shows 'q quits'\n"
                   "t send C-c; shows 'restored 2'; t display -p '#{alternate_on}#{cursor_flag}'"));
    assert_contains(out, "-> sent");
    assert_contains(out, "\n01\n");
}

Test(live, mistakes_are_found_before_anything_is_lost)
{
    static const char *const cases[][2] = {
        {"record --keep 'total >'", "--keep"},
        {"record --window 1ms", "goes with --keep"},
        {"record --keep 'total > 1ms' --window 1h", "at most"},
        {"record --max-size 1K", "at least 256 KiB"},
        {"record --max-size 1M -o /dev/null", "regular file"},
        {"record --openmetrics absent/a.prom", "cannot write"},
        {"record --openmetrics nanolap.lap", "of its own"},
        {"top --openmetrics nanolap.lap", "of its own"},
        {"top -o new.lap --openmetrics ./new.lap", "of its own"},
        {"top --where 'total >'", "--where"},
        {"top -i 1ms", "at least"},
    };
    write_file("nanolap.lap", "earlier");
    for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
        const struct result result = sh("nanolap %s -- ./spikes 1", cases[i][0]);
        cr_assert_eq(result.status, 125, "%s", cases[i][0]);
        assert_contains(result.err, cases[i][1]);
    }
    const char *out = sh_ok(LIVE("nanolap record -p $pid --keep 'has(decodd)' 2>&1 || echo $?\n"
                                 "nanolap top -p $pid --by 'tag(comand)' 2>&1 || echo $?"));
    assert_contains(out, "'decoded'?");
    assert_contains(out, "'command'?");
    cr_assert_str_eq(sh_ok("cat nanolap.lap*"), "earlier");
}

Test(live, a_flight_recording_counts_all_and_keeps_the_matches)
{
    sh_ok("nanolap record -o f.lap --keep 'data(decoded) %% 1000 == 999' --window 0 -- ./spikes "
          "5000");
    json_t *report = sh_json("nanolap report --json f.lap");
    cr_assert(number_at(report, "transactions") == 5000 && number_at(report, "events") == 40000);
    cr_assert_str_eq(sh_ok("nanolap txns --json --where 'data(decoded) %% 100 == 99' f.lap | jq "
                           ".points[1].data[0] | xargs"),
                     "999 1999 2999 3999 4999\n");
}

Test(live, a_flight_recording_can_go_through_a_pipe)
{
    json_t *report = sh_json(
        LIVE("nanolap record -p $pid -d 300ms --keep 'total > 1s' -o - | nanolap report --json -"));
    cr_assert_gt(number_at(report, "transactions"), 0);
    cr_assert(json_is_true(json_at(report, "recordings.0.flight.covers_all")));
}

Test(live, a_snapshot_survives_the_death_of_the_recorder)
{
    const char *out = sh_ok(LIVE(
        "nanolap snapshot -p $pid 2>&1 || true\n"
        "echo earlier > f.lap; nanolap record -p $pid --keep 'total > 1h' -o f.lap & recorder=$!\n"
        "until_true \"grep -q 'Route 1' <(nanolap report f.lap 2>&1)\"\n"
        "if " KEPT "; then exit 1; fi\n"
        "nanolap snapshot -p $pid; kill -9 $recorder; " KEPT));
    assert_contains(out, "is not being recorded");
}

Test(live, a_condition_on_os_events_warns_when_there_are_none)
{
    assert_contains(
        sh_ok("nanolap record --no-os-events --keep 'blocked > 0' -- ./spikes 100 2>&1"),
        "match nothing without OS events");
}

Test(live, a_snapshot_asked_of_the_recorder_names_its_command)
{
    sh_ok("set -e; trap 'touch stop' EXIT\n" UNTIL
          "nanolap record --keep 'total > 1h' -o f.lap -- ./spikes 3000000 2000 & recorder=$!\n"
          "until_true 'test -s f.lap'\n"
          "pid=$(grep -Po 'as in -p \\K[0-9]+' <(nanolap snapshot -p $recorder 2>&1))\n"
          "nanolap snapshot -p $pid; touch stop; wait $recorder; " KEPT);
}

Test(live, a_snapshot_needs_a_flight_recorder)
{
    sh_ok(LIVE("nanolap record -p $pid -o f.lap & recorder=$!\n"
               "until_true \"grep -q 'not under a flight' <(nanolap snapshot -p $pid 2>&1)\"\n"
               "kill $recorder; wait $recorder"));
}

Test(live, openmetrics_escapes_labels_and_is_never_seen_half_written)
{
    sh_ok("set -e; nanolap top -q -i 50ms --by 'tag(command)' --openmetrics a.prom -- ./spikes "
          "15000 &\n"
          "while kill -0 $! 2>/dev/null; do [ ! -e a.prom ] || [ \"$(tail -1 a.prom)\" = '# EOF' ];"
          "sleep 0.01; done; wait $!");
    const char *text = sh_ok("cat a.prom");
    assert_contains(text, "category=\"a\\\"b\\\\c\\nd\\\\xff\",le=\"+Inf\"} 5000\n");
    assert_contains(text, "nanolap_events_total{recorder=\"a\"} 120000\n");
    assert_contains(text, "segment=\"4\",from=\"queued\",to=\"dequeued\"");
}

Test(live, openmetrics_has_a_bounded_number_of_series_that_count_everything)
{
    sh_ok("nanolap top -q --by 'data(decoded)' --openmetrics a.prom -- ./spikes 3000");
    cr_assert_str_eq(sh_ok("awk '/^nanolap_transaction_seconds_count/ { series++; sum += $2 }"
                           "  /^nanolap_segment_seconds_count/ { segments++ }"
                           "  END { print series, sum, segments }' a.prom"),
                     "51 3000 196\n");
    sh_ok("nanolap record --keep 'total > 1ms' --openmetrics b.prom -- ./spikes 300 &&"
          "grep -q '^nanolap_transaction_seconds_count.* 300$' b.prom");
}
