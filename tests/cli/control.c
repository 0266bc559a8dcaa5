/* Attaching to a live process, and toggling its probes. */
#include <unistd.h>

#include "tests/support/shell.h"

/* Each script has the service running as $pid, and fails if it does not then exit with 0. */
#define PRELUDE                                                                                   \
    "set -e; trap 'touch stop' EXIT\n"                                                            \
    "on() { nanolap probes \"${@:---pid=$pid}\" --json | sed '/\"enabled\": true/!d' |"           \
    "  sed 's/.*\"name\": \"\\([a-z_]*\\)\".*/\\1/' | xargs; }\n"                                 \
    "until_true() { for _ in $(seq 2000); do eval \"$1\" && return; sleep 0.01; done; false; }\n" \
    "has_events() { nanolap report --json $1 2>/dev/null | grep >/dev/null '\"transactions\": "   \
    "*[1-9]'; "                                                                                   \
    "}\n"
#define WITH_SERVICE(start, script) PRELUDE start " & pid=$!\n" script "\ntouch stop; wait $pid"
#define LIVE(script) WITH_SERVICE("nanolap run -- ./service", script)

static const char all[] = "dequeued order_booked order_parsed queued received risk sent\n";

static void setup(void)
{
    build_program("service", "-pthread");
}

static void build_client(void)
{
    build_program("client", "-D_GNU_SOURCE -I \"$NANOLAP_SOURCE\"");
}

TestSuite(control, .init = setup);

Test(control, run_keeps_the_pid_and_starts_with_every_probe_off)
{
    cr_assert_str_eq(
        sh_ok(LIVE("on; cat /proc/$pid/comm; nanolap probes -p $pid --json | grep -c name")),
        "\nservice\n7\n");
    cr_assert_eq(sh("nanolap run -- sh -c 'exit 7'").status, 7);
    cr_assert_eq(sh("nanolap run -- ./absent").status, 125);
}

Test(control, probes_are_toggled_by_name_and_by_place)
{
    cr_assert_str_eq(
        sh_ok(LIVE(
            "nanolap enable -p $pid 'order_*' risk.end; on\n"
            "line=$(grep -n order_parsed $NANOLAP_SOURCE/tests/programs/service.c | cut -d: -f1)\n"
            "nanolap disable -p $pid service.c:$line; on")),
        "order_booked order_parsed risk\norder_booked risk\n");
}

Test(control, a_whole_path_matches_the_relative_one_that_was_compiled)
{
    sh_ok(
        "mkdir src build; printf '#include <nanolap.h>\\nint main(){NANOLAP_PROBE(a);}' >src/a.c\n"
        "cd build && cc -I $NANOLAP_SOURCE/probes ../src/a.c -o ../a");
    sh_ok("nanolap record -e $PWD/src/a.c:2 -- ./a && nanolap record -e ./src/a.c:2 -- ./a");
    cr_assert_eq(sh("nanolap record -e $PWD/other/a.c:2 -- ./a").status, 125);
    cr_assert_eq(sh("nanolap record -e $PWD/mysrc/a.c:2 -- ./a").status, 125);
}

Test(control, a_thread_id_is_answered_with_its_process)
{
    assert_contains(
        sh_ok(LIVE("on; nanolap probes -p $(ls /proc/$pid/task | grep -vxm1 $pid) 2>&1 |"
                   "sed s/$pid$/PID/ || true")),
        "use -p PID");
}

Test(control, hand_offs_are_on_while_a_begin_is)
{
    cr_assert_str_eq(sh_ok(LIVE("nanolap enable -p $pid received; nanolap disable -p $pid queued\n"
                                "on; nanolap disable -p $pid received; on")),
                     "dequeued queued received\n\n");
}

Test(control, a_pattern_that_matches_nothing_changes_nothing)
{
    const struct result result = sh(LIVE(
        "nanolap enable -p $pid sent recieved || echo $?\n"
        "echo old >t.lap; nanolap record -o t.lap -p $pid -e sennt || echo $?; on; cat t.lap"));
    cr_assert_str_eq(result.out, "2\n2\n\nold\n");
    assert_contains(result.err, "no probe matches 'recieved'. Did you mean 'received'?");
    assert_contains(result.err, "Did you mean 'sent'?");
}

Test(control, detaching_puts_the_probes_back)
{
    cr_assert_str_eq(
        sh_ok(
            LIVE("nanolap enable -p $pid risk\n"
                 "for run in 1 2 3 4 5 6; do nanolap record -p $pid -d 20ms -o $run.lap; done\n"
                 "nanolap record -p $pid -o - >t.lap & recorder=$!; until_true 'has_events t.lap'\n"
                 "nanolap disable -p $pid risk; kill -INT $recorder; wait $recorder; on")),
        "risk\n");
    cr_assert_str_eq(sh_ok(PRELUDE "on 6.lap"), all);
    cr_assert_str_eq(sh("nanolap report t.lap").err, "");
}

Test(control, the_recorders_death_puts_the_probes_back)
{
    cr_assert_str_eq(
        sh_ok(LIVE("nanolap record -p $pid & recorder=$!; until_true 'has_events nanolap.lap'; on\n"
                   "nanolap record -p $pid -o second.lap 2>busy || true\n"
                   "kill -9 $recorder; until_true '[ -z \"$(on)\" ]'\n"
                   "nanolap record -p $pid -d 10ms -o third.lap")),
        all);
    assert_contains(sh_ok("cat busy; test ! -e second.lap"), "is already being recorded");
}

Test(control, a_recording_ends_with_its_process)
{
    sh_ok(LIVE("nanolap record -p $pid & recorder=$!; until_true 'has_events nanolap.lap'\n"
               "touch stop; wait $recorder"));
    cr_assert_str_eq(sh("nanolap report nanolap.lap").err, "");
}

Test(control, a_baseline_enables_exactly_the_saved_set)
{
    cr_assert_str_eq(
        sh_ok(
            LIVE("nanolap enable -p $pid risk order_parsed; nanolap probes -p $pid --save p.json\n"
                 "nanolap probes -p $pid --check p.json >/dev/null; nanolap enable -p $pid sent\n"
                 "nanolap probes -p $pid --check p.json >/dev/null || echo $?\n"
                 "nanolap record -p $pid --probes p.json -d 20ms; on nanolap.lap")),
        "1\norder_parsed risk\n");
}

Test(control, a_saved_probe_that_the_program_lacks_is_named)
{
    write_file(
        "p.json",
        "[{\"name\": \"risk\"}, {\"name\": \"sennt\"}, {\"name\": \"gone\", \"enabled\": false}]");
    const struct result run =
        sh(WITH_SERVICE("nanolap record --probes p.json -- ./service",
                        "until_true 'nanolap tree nanolap.lap 2>&- | grep risk'"));
    cr_assert_eq(run.status, 0, "%s", run.err);
    assert_contains(run.err, "warning: --probes: no probe matches 'sennt'. Did you mean 'sent'?");
}

Test(control, patterns_apply_to_a_plugin_that_is_loaded_later)
{
    cr_assert_str_eq(
        sh_ok("cc -shared -fPIC -DPLUGIN -I $NANOLAP_SOURCE/probes -o plugin.so "
              "$NANOLAP_SOURCE/tests/programs/service.c\n" LIVE(
                  "nanolap enable -p $pid 'order_*'; touch load; until_true '[ -e loaded ]'; on")),
        "order_booked order_parsed order_plugged\n");
}

/* Both order probes are toggled together, so a transaction with one of them would be a splice. */
Test(control, toggling_never_splices_a_transaction)
{
    build_client();
    sh_ok(WITH_SERVICE("nanolap run -- ./service hard",
                       "nanolap record -p $pid & recorder=$!; until_true 'has_events nanolap.lap'\n"
                       "./client $pid toggle 200 'order_*'; ./client $pid toggle 200 '*'\n"
                       "for _ in 1 2 3; do nanolap disable -p $pid 'order_*'; sleep 0.02\n"
                       "  nanolap enable -p $pid 'order_*'; sleep 0.02; done\n"
                       "kill -TERM $recorder; wait $recorder"));
    json_t *report = sh_json("nanolap report --json nanolap.lap");
    cr_assert_gt(number_at(report, "transactions"), 0);
    size_t index;
    json_t *route;
    json_array_foreach(json_at(report, "routes"), index, route)
    {
        const size_t points = json_array_size(json_at(route, "probes"));
        cr_assert(points == 6 || points == 8, "%s", json_dumps(json_at(route, "probes"), 0));
    }
    cr_assert_str_eq(sh_ok("nanolap txns nanolap.lap --json --where "
                           "'data(order_booked) != 3 * data(order_parsed)'"),
                     "");
}

Test(control, probes_are_toggled_under_record_too)
{
    cr_assert_str_eq(sh_ok(WITH_SERVICE("nanolap record -e received,sent -- sh -c 'echo $$ >pid; "
                                        "exec ./service'",
                                        "until_true 'has_events nanolap.lap'; nanolap enable -p "
                                        "$(cat pid) risk") "\n"
                                                           "on nanolap.lap"),
                     "dequeued queued received risk sent\n");
}

Test(control, stalled_and_malformed_clients_block_nothing)
{
    build_client();
    cr_assert_str_eq(
        sh_ok(LIVE("on >/dev/null; for how in stall junk; do\n"
                   "  ./client $pid $how >$how 2>&1 </dev/null & until_true \"[ -s $how ]\"; done\n"
                   "nanolap enable -p $pid '*'; on")),
        all);
}

Test(control, only_the_same_user_or_root_gets_an_answer)
{
    if (geteuid() != 0)
        cr_skip_test("changing user needs root");
    need_program("setpriv");
    const struct result result =
        sh(LIVE("on >/dev/null; cp $NANOLAP_BUILD/nanolap .; chmod 755 . nanolap\n"
                "setpriv --reuid 65534 --regid 65534 --clear-groups ./nanolap enable -p $pid '*' ||"
                "  echo $?; on"));
    cr_assert_str_eq(result.out, "2\n\n");
    assert_contains(result.err, "Only its own user and root");
}

Test(control, a_socket_may_have_a_path)
{
    cr_assert_str_eq(
        sh_ok(WITH_SERVICE("nanolap run --socket door -- ./service",
                           "nanolap enable -p $pid --socket door risk; on") "; ls door* || true"),
        "risk\n");
}

Test(control, a_process_that_is_not_there_or_not_listening_is_named)
{
    assert_contains(sh("nanolap enable -p 2147483647 a").err, "there is no process 2147483647");
    const struct result result = sh(WITH_SERVICE("./service", "nanolap probes -p $pid || echo $?"));
    cr_assert_str_eq(result.out, "2\n");
    assert_contains(result.err, "is not listening");
}

Test(control, nothing_wakes_in_a_host_that_is_not_recorded)
{
    const char *counts = sh_ok(
        LIVE("nanolap record -p $pid -d 10ms; task=$(dirname $(grep -lx nanolap "
             "/proc/$pid/task/*/comm))\n"
             "wakes() { grep ^voluntary $task/status; }\n"
             "until_true 'before=$(wakes); sleep 0.35; [ \"$before\" = \"$(wakes)\" ]'; wakes"));
    assert_contains(counts, "voluntary_ctxt_switches");
}
