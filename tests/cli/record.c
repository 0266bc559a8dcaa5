/* `record` given bad input, and given less room than it needs. */
#include "tests/support/host.h"

static void build_steps(void)
{
    build_program("host_steps", "");
}

/* One message, its own status, and the trace that was there is left as it was. */
static void check_refused(const char *arguments, const char *cause)
{
    write_file("nanolap.lap", "earlier");
    const struct result run = sh("nanolap record %s", arguments);
    const char *message = strstr(run.err, "nanolap: ");
    cr_assert_eq(run.status, 125, "%s: %d\n%s", arguments, run.status, run.err);
    assert_contains(run.err, cause);
    cr_assert(message && !strstr(message + 1, "nanolap: "), "%s", run.err);
    cr_assert_str_eq(sh_ok("cat nanolap.lap*"), "earlier");
}

Test(record, a_missing_command_gets_one_clear_message)
{
    check_refused("", "name a command");
    check_refused("--", "name a command");
    check_refused("-- no-such-command", "cannot run no-such-command: there is no such command");
    check_refused("-- ./no-such-file", "No such file");
    check_refused("-- /", "Is a directory");
    write_file("text", "#!/no/such/shell\n");
    check_refused("-- ./text", "Permission denied");
    sh_ok("chmod +x text");
    check_refused("-- text", "put ./ before it");
    check_refused("-- ./text", "its interpreter");
}

Test(record, a_program_with_no_probes_gets_one_clear_message)
{
    check_refused("-- true", "found no probes in true");
    build_program("host_steps", "-DNANOLAP_DISABLE");
    check_refused("-- ./host_steps work=1", "-DNANOLAP_DISABLE");
    sh_ok("rm nanolap.lap; nanolap record -- true; [ ! -e nanolap.lap ]");
}

Test(record, a_pattern_that_matches_nothing_gets_one_clear_message, .init = build_steps)
{
    check_refused("-e 'nothing*' -- ./host_steps work=1", "nothing*");
    check_refused("-e stpe -- env ./host_steps work=1", "stpe");
}

Test(record, bad_options_get_one_clear_message, .init = build_steps)
{
    check_refused("--buffer 1K -- ./host_steps work=1", "the buffer must be from");
    check_refused("-d soon -- ./host_steps work=1", "soon");
    check_refused("--clock wall -- ./host_steps work=1", "cpu or kernel");
    check_refused("--collector-cpu 1000 -- ./host_steps work=1", "CPU 1000");
    check_refused("-o - -- ./host_steps work=1", "standard output");
}

Test(record, an_unwritable_output_is_refused_before_the_command_runs, .init = build_steps)
{
    check_refused("-o no/folder.lap -- touch ran", "cannot write no/folder.lap: No such file");
    check_refused("-o . -- touch ran", "Is a directory");
    check_refused("-o '' -- touch ran", "cannot write");
    check_refused("-o host_steps -- ./host_steps work=1", "overwrite the program");
    sh_ok("[ ! -e ran ]");
}

Test(record, a_failed_recording_leaves_the_earlier_trace, .init = build_steps)
{
    sh_ok("nanolap record -- ./host_steps work=5 && cp nanolap.lap earlier");
    cr_assert_eq(sh("nanolap record -- ./host_steps exit=3").status, 3);
    cr_assert_eq(sh("nanolap record -- ./host_steps work=9 signal_recorder=9").status, 137);
    const struct result run = sh("ulimit -f 16; nanolap record -- ./host_steps work=1000000");
    cr_assert_eq(run.status, 125);
    assert_contains(run.err, "what was written is in");
    sh_ok("cmp nanolap.lap earlier");
    cr_assert_eq(number_at(sh_json("nanolap record -- ./host_steps work=7 >/dev/null &&"
                                   "nanolap report --json nanolap.lap"),
                           "transactions"),
                 7);
}

Test(record, a_failed_recording_leaves_a_trace_that_came_meanwhile)
{
    cr_assert_eq(sh("nanolap record -- sh -c 'echo other >new; mv new nanolap.lap'").status, 125);
    cr_assert_str_eq(sh_ok("cat nanolap.lap"), "other\n");
}

Test(record, the_output_may_be_a_link_to_a_new_file_or_have_a_long_name, .init = build_steps)
{
    sh_ok("mkdir a b; ln -s ../b/new.lap a/link; ln -s $PWD/a/link first; ln -s loop loop");
    sh_ok("! nanolap record -o first -- true && [ -L first -a ! -e b/new.lap ]");
    sh_ok("nanolap record -o first -- ./host_steps work=1 && [ -L first -a -L a/link ]");
    sh_ok("nanolap report b/new.lap");
    check_refused("-o loop -- ./host_steps work=1", "symbolic links");
    sh_ok("nanolap record -o %0255d -- ./host_steps work=1 && nanolap report %0255d", 0, 0);
}

Test(record, a_command_that_a_signal_ended_is_mentioned, .init = build_steps)
{
    const struct result run = sh("nanolap record -- sh -c './host_steps work=1; kill -9 $$'");
    cr_assert_eq(run.status, 137);
    assert_contains(run.err, "sh was ended by signal 9 (Killed)");
}

Test(record, a_warning_to_a_closed_stream_stays_out_of_the_trace, .init = build_steps)
{
    sh_ok("nanolap record -e '*' -e absent -- env ./host_steps work=9 2>&-");
    assert_contains(sh_ok("nanolap report --json nanolap.lap"), "\"skipped_bytes\": 0");
}

Test(record, a_runtime_that_cannot_be_preloaded_is_named, .init = build_steps)
{
    const struct result run = sh("mkdir a:b; cp -a $NANOLAP_BUILD/{nanolap,libnanolap*.so*} a:b\n"
                                 "a:b/nanolap record -- ./host_steps work=1");
    cr_assert_eq(run.status, 125);
    assert_contains(run.err, "takes ':' for a separator");
}

Test(record, a_packed_or_empty_trace_is_refused_by_name, .init = build_steps)
{
    sh_ok("nanolap record -- ./host_steps work=9 && gzip nanolap.lap && touch empty");
    assert_contains(sh("nanolap report nanolap.lap.gz").err, "nanolap.lap.gz: it is gzipped");
    assert_contains(sh("nanolap why empty").err, "nanolap: empty: ");
    sh_ok("zcat nanolap.lap.gz | nanolap report -");
}

Test(record, the_command_keeps_its_streams_and_signal_settings, .init = build_steps)
{
    const char *look =
        "sh -c './host_steps work=1; cat; exec grep ^Sig[BI] /proc/self/status' |"
        "sed 's/:.*\\(.......\\)$/ \\1/'"; /* the C library has its own above these */
    cr_assert_str_eq(sh_ok("trap '' HUP; echo in | nanolap record -- %s", look),
                     sh_ok("trap '' HUP; echo in | %s", look));
    sh_ok("nanolap record -- ./host_steps work=9 <&- >&- 2>&-");
    cr_assert_eq(number_at(sh_json("nanolap report --json nanolap.lap"), "transactions"), 9);
    assert_contains(sh_ok("nanolap report --json nanolap.lap"), "\"skipped_bytes\": 0");
}

/* The host ends only if it does not wait for the recorder, which it has stopped. */
Test(record, a_full_pool_drops_and_counts_exactly_and_never_blocks, .init = build_steps)
{
    const struct recorded recorded =
        host_record("--buffer 256K", "./host_steps work=10 signal_recorder=19 work=100000 "
                                     "signal_recorder=18 sleep=300 work=10");
    cr_assert_gt(recorded.lost, 0);
    assert_contains(recorded.run.err, "--buffer");
    cr_assert_leq(number_at(recorded.report, "incomplete"), 2);
    assert_contains(sh_ok("nanolap report nanolap.lap"), "tail");
    /* No transaction stretches across the gap, and recording resumes after it. */
    cr_assert_lt(number_at(recorded.report, "total.ns.max"),
                 number_at(recorded.report, "recordings.0.duration_ns") - 300e6);
    cr_assert_str_eq(sh_ok("nanolap txns --csv nanolap.lap | grep ,step, | tail -1 | cut -d, -f9"),
                     "9\n");
}
