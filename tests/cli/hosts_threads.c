/* What happens inside a thread: signals, registers, unwinding; and hosts with many threads. */
#include "tests/support/host.h"

Test(hosts_threads, short_threads_are_kept_apart)
{
    build_program("host_threads", "");
    json_t *report = host_record_whole("./host_threads short 3000").report;
    cr_assert_eq(number_at(report, "recordings.0.threads"), 3000);
    cr_assert_str_eq(
        sh_ok("nanolap txns --csv nanolap.lap | grep ,step, | cut -d, -f9 | sort -u | wc -l"),
        "3000\n");
}

Test(hosts_threads, hundreds_of_live_threads_all_get_a_ring)
{
    build_program("host_threads", "");
    json_t *report = host_record_whole("./host_threads live 300").report;
    cr_assert_eq(number_at(report, "recordings.0.threads"), 300);
    cr_assert_gt(host_record("--buffer 256K", "./host_threads live 300").lost, 0);
}

Test(hosts_threads, a_flood_does_not_starve_a_quiet_thread)
{
    build_program("host_threads", "");
    const struct recorded recorded = host_record("--buffer 4M", "./host_threads flood 200000");
    cr_assert_gt(recorded.lost, 0);
    cr_assert_eq(number_at(recorded.report, "hits.quiet"), 1000);
}

Test(hosts_threads, probes_in_signal_handlers_are_stored_or_counted)
{
    build_program("host_signals", "");
    cr_assert_eq(host_record("", "./host_signals storm 500000").lost, 0);
    host_record("--buffer 256K", "./host_signals storm 500000");
    cr_assert_eq(host_record("--clock kernel", "./host_signals storm 100000").lost, 0);
}

Test(hosts_threads, siglongjmp_out_of_a_probe_does_not_wedge_the_ring)
{
    build_program("host_signals", "");
    const struct result run = sh("nanolap record --buffer 1M -- ./host_signals jump 200");
    cr_assert_eq(run.status, 0);
    json_t *report = sh_json("nanolap report --json nanolap.lap");
    const double whole = host_told(run, "whole"), jumps = host_told(run, "jumps");
    const double seen = number_at(report, "events") + number_at(report, "lost_events") -
                        host_told(run, "fired") - jumps;
    cr_assert(seen >= whole && seen <= whole + jumps, "%.0f of %.0f", seen, whole);
    cr_assert_eq(number_at(report, "transactions"), 200);
}

Test(hosts_threads, the_hosts_signals_stay_its_own)
{
    build_program("host_signals", "");
    host_record_whole("./host_signals own 70");
}

Test(hosts_threads, a_kill_at_any_moment_leaves_all_that_was_fired)
{
    build_program("host_signals", "");
    cr_assert_str_eq(sh_ok("\"$NANOLAP_SOURCE\"/tests/programs/host_kills.sh 10"), "10\n");
}

Test(hosts_threads, no_register_changes_on_any_path)
{
    const char *builds[] = {"-mgeneral-regs-only", "-mgeneral-regs-only -DNANOLAP_NO_PATCH"};
    const char *options[] = {"", "--fence", "--clock kernel", "--buffer 256K"};
    for (size_t build = 0; build < sizeof(builds) / sizeof(*builds); build++) {
        build_program("host_registers", builds[build]);
        for (size_t i = 0; i < sizeof(options) / sizeof(*options); i++)
            cr_assert_eq(host_record(options[i], "./host_registers").run.status, 0);
    }
}

static json_t *tree_after(const char *command)
{
    cr_assert_eq(host_record("", command).lost, 0);
    return sh_json("nanolap tree --json nanolap.lap");
}

Test(hosts_threads, regions_are_closed_by_exceptions_and_unmatched_after_jumps)
{
    build_program("host_unwinds", "");
    json_t *tree = tree_after("./host_unwinds throw");
    cr_assert_eq(number_at(tree, "unmatched"), 0);
    cr_assert_eq(number_at(tree, "nodes.1.exclusive.calls"), 100);

    tree = tree_after("./host_unwinds longjmp");
    cr_assert_eq(number_at(tree, "unmatched"), 100);
    cr_assert_eq(json_array_size(json_at(tree, "nodes")), 1);

    tree = tree_after("./host_unwinds recurse");
    cr_assert_eq(number_at(tree, "nodes.49.level"), 49);
    cr_assert_float_eq(number_at(tree, "metrics.0.total"), number_at(tree, "nodes.0.inclusive.ns"),
                       1);

    cr_assert_eq(number_at(host_record_whole("./host_unwinds fibers").report, "transactions"), 100);
    tree = sh_json("nanolap tree --json nanolap.lap");
    cr_assert_geq(number_at(tree, "unmatched"), 100);
    cr_assert_eq(json_array_size(json_at(tree, "nodes")), 0);
}

Test(hosts_threads, probes_before_main_and_in_destructors_are_stored)
{
    build_program("host_unwinds", "");
    cr_assert_geq(number_at(host_record_whole("./host_unwinds lifetime").report, "transactions"),
                  15);
}
