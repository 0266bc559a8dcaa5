/* Hosts that are confined, or built in unusual ways. */
#include "tests/support/host.h"

#define STEPS "./host_steps work=100 fork work=9000 exec work=100 exit=3"
#define ARCHIVE "\"$NANOLAP_BUILD/libnanolap.a\" -lm"

Test(hosts_confined, chdir_and_setuid_do_not_stop_the_recording)
{
    build_program("host_steps", "");
    host_record_whole("./host_steps work=10 chdir work=9000 fork work=10");
    need_ability("./host_steps setuid");
    build_program("host_plugin", "-shared -fPIC");
    sh_ok("chmod a+rx . host_plugin");
    host_record_whole("./host_steps work=10 setuid work=9000 fork plugin=2 work=10");
}

Test(hosts_confined, either_way_of_changing_code_is_enough)
{
    build_program("host_steps", "");
    need_ability("./host_steps deny_write_execute");
    host_record_whole("./host_steps deny_write_execute exec work=100");
    host_record_whole("./host_steps deny_proc_mem exec work=100");
}

Test(hosts_confined, where_code_cannot_be_changed_the_message_gives_the_way_out)
{
    const char *command = "./host_steps deny_write_execute deny_proc_mem exec work=100";
    build_program("host_steps", "");
    need_ability(command);
    const struct result run = sh("nanolap record -- %s", command);
    cr_assert_eq(run.status, 125);
    cr_assert_str_eq(run.out, sh_ok("%s", command));
    assert_contains(run.err, "MemoryDenyWriteExecute");
    assert_contains(run.err, "-DNANOLAP_NO_PATCH");
    build_program("host_steps", "-DNANOLAP_NO_PATCH");
    host_record_whole(command);
    host_record_whole(STEPS);
}

Test(hosts_confined, a_setuid_program_is_refused_with_the_reason)
{
    build_program("host_steps", "");
    need_ability("chown 1 host_steps && chmod u+s host_steps");
    const struct result run = sh("nanolap record -- ./host_steps work=1");
    cr_assert_eq(run.status, 125);
    assert_contains(run.err, "is setuid");
}

Test(hosts_confined, a_process_that_cannot_join_runs_on_and_is_named)
{
    need_plain_build();
    build_program("host_steps", "");
    struct result run =
        sh("nanolap record --buffer 2G -- sh -c 'ulimit -v 1500000; ./host_steps work=1'");
    cr_assert_eq(run.status, 125);
    assert_contains(run.out, "digest");
    assert_contains(run.err, "host_steps could not map the rings");
    assert_contains(run.err, "--buffer");
    need_ability("unshare -rpf --mount-proc true");
    run = sh("nanolap record -- unshare -rpf --mount-proc ./host_steps work=1 close exec work=1");
    cr_assert_eq(run.status, 0);
    assert_contains(run.err, "warning: host_steps could not map the rings");
}

Test(hosts_confined, a_host_that_must_stay_single_threaded_can)
{
    build_program("host_steps", "");
    need_ability("./host_steps unshare_user");
    const char *command = "./host_steps work=900 fork unshare_user work=900";
    cr_assert_eq(host_record_under("env NANOLAP_LISTEN=0", "", command).lost, 0);
}

Test(hosts_confined, a_private_tmp_and_a_full_dev_shm_do_not_matter)
{
    build_program("host_steps", "");
    write_file("private", "mount -t tmpfs -o ro none /dev/shm && mount -t tmpfs none /var/tmp &&"
                          "exec \"$@\"");
    need_ability("unshare -rm sh private true");
    cr_assert_eq(host_record_under("unshare -rm sh private", "", STEPS).lost, 0);
    host_record_whole("unshare -rmni sh private " STEPS);
}

Test(hosts_confined, processes_in_a_pid_namespace_have_the_pids_that_the_recorder_sees)
{
    build_program("host_steps", "");
    need_ability("unshare -rpf --mount-proc true");
    host_record_whole("sh -c 'for i in 1 2; do unshare -rpf --mount-proc ./host_steps work=100 "
                      "fork work=100 sleep=500 work=9000 & done; wait'");
    cr_assert_eq(host_count_processes(), 4);
    cr_assert_eq(host_record_under("unshare -rpf", "", STEPS).lost, 0);
}

Test(hosts_confined, a_live_process_in_a_pid_namespace_is_named_by_its_outer_pid)
{
    build_program("host_steps", "");
    need_ability("unshare -rpf --mount-proc true");
    const char *listed =
        sh_ok("unshare -rpf --mount-proc --kill-child nanolap run -- ./host_steps pause & "
              "trap \"kill -9 $!\" EXIT; until [ -e paused ]; do sleep 0.01; done; "
              "nanolap probes -p $(cat /proc/$!/task/$!/children)");
    assert_contains(listed, "done");
}

Test(hosts_confined, our_thread_keeps_off_the_core_that_the_host_is_pinned_to)
{
    build_program("host_steps", "");
    need_ability("taskset -c 0 true && taskset -c 1 true");
    const struct recorded recorded =
        host_record_whole("taskset -c 1 ./host_steps work=1 fork count_core_sharers");
    cr_assert_eq(host_told(recorded.run, "sharers"), 0);
}

Test(hosts_confined, nothing_interrupts_the_hosts_cores_in_steady_state)
{
    need_plain_build();
    build_program("host_steps", "");
    need_ability("./host_steps forbid_interrupts");
    host_record("--buffer 256K", "./host_steps work=1 sleep=200 forbid_interrupts work=100000 "
                                 "sleep=150 work=100000");
}

Test(hosts_confined, the_hosts_own_file_size_limit_does_not_matter)
{
    build_program("host_steps", "");
    host_record_whole("./host_steps file_limit=1000 exec work=50000");
}

static void check_write_failure(const char *setting, const char *options, const char *cause)
{
    const char *steps = "./host_steps work=100 sleep=200 work=1000000 await_release work=10";
    const struct result run = sh("%s nanolap record %s -- %s", setting, options, steps);
    cr_assert_eq(run.status, 125, "%s", run.err);
    cr_assert_str_eq(run.out, sh_ok("%s", steps));
    assert_contains(run.err, cause);
}

Test(hosts_confined, when_the_trace_cannot_grow_the_host_runs_on_and_the_start_is_kept)
{
    build_program("host_steps", "");
    check_write_failure("", "-o /dev/full", "cannot write /dev/full: No space left on device");
    check_write_failure("ulimit -f 64;", "", "File too large");
    cr_assert_geq(number_at(sh_json("nanolap report --json nanolap.lap"), "transactions"), 100);
}

Test(hosts_confined, a_static_program_works_with_the_archive_and_is_told_to_use_it)
{
    need_plain_build();
    build_program("host_steps", "-static");
    const struct result run = sh("nanolap record -- " STEPS);
    cr_assert_eq(run.status, 125);
    assert_contains(run.err, "libnanolap.a -lm");
    assert_contains(sh("nanolap record -- env " STEPS).err, "libnanolap.a");
    const char *ways[] = {"-static " ARCHIVE, "-static-pie " ARCHIVE,
                          "-static -DNANOLAP_NO_PATCH " ARCHIVE};
    for (size_t i = 0; i < sizeof(ways) / sizeof(*ways); i++) {
        build_program("host_steps", ways[i]);
        host_record_whole(STEPS);
    }
}

Test(hosts_confined, of_several_copies_of_the_runtime_one_does_the_work)
{
    need_plain_build();
    build_program("host_plugin", "-shared -fPIC " ARCHIVE);
    const char *ways[] = {"", ARCHIVE};
    for (size_t i = 0; i < sizeof(ways) / sizeof(*ways); i++) {
        build_program("host_steps", ways[i]);
        const char *command = "./host_steps work=9 plugin=3 count_threads fork plugin=1 work=9";
        cr_assert_eq(host_told(host_record_whole(command).run, "threads"),
                     host_told(sh("%s", command), "threads") + 1);
    }
}

static void check_sanitized(const char *flags)
{
    build_program("host_steps", flags);
    need_ability("./host_steps work=1");
    const struct recorded recorded = host_record_whole(
        "./host_steps work=100 sleep=50 close work=1 fork work=9000 exec work=100");
    cr_assert_null(strstr(recorded.run.err, "Sanitizer"), "%s", recorded.run.err);
}

Test(hosts_confined, a_host_built_with_asan_works)
{
    check_sanitized("-O1 -fsanitize=address,undefined");
}

Test(hosts_confined, a_host_built_with_tsan_works)
{
    need_plain_build();
    check_sanitized("-O1 -fsanitize=thread");
}
