/* Hosts that fork, exec, load plugins, and end badly; and a recorder that does. */
#include <signal.h>
#include <stdio.h>

#include "tests/support/host.h"

static void build_steps(void)
{
    build_program("host_steps", "");
}

TestSuite(hosts_processes, .init = build_steps);

static void build_plugin(void)
{
    build_program("host_plugin", "-shared -fPIC");
}

Test(hosts_processes, every_kind_of_fork_is_in_the_trace_once)
{
    const char *commands[] = {"./host_steps work=500 fork work=500 fork work=500",
                              "./host_steps work=500 _Fork work=500 _Fork work=500",
                              "./host_steps work=500 clone work=500 clone work=500",
                              "./host_steps _Fork fork work=5000"};
    for (size_t i = 0; i < sizeof(commands) / sizeof(*commands); i++) {
        host_record_whole(commands[i]);
        cr_assert_eq(host_count_processes(), 4, "%s", commands[i]);
    }
}

Test(hosts_processes, a_vfork_child_does_not_harm_its_parents_ring)
{
    host_record_whole("./host_steps work=10 vfork sleep=20 work=5000");
    const struct recorded early = host_record("", "./host_steps vfork sleep=20 work=5000");
    cr_assert_leq(early.lost, 3);
    cr_assert(!early.lost || strstr(early.run.err, "in a vfork child"), "%s", early.run.err);
    cr_assert_leq(host_record("", "./host_steps fork vfork sleep=50 work=5000").lost, 6);
}

Test(hosts_processes, a_child_does_not_hang_on_its_own_allocators_lock)
{
    need_plain_build();
    build_program("host_allocator", "");
    host_record_whole("./host_allocator");
}

Test(hosts_processes, a_child_inherits_no_open_transaction)
{
    json_t *report = host_record("", "./host_steps begin fork end").report;
    cr_assert_eq(number_at(report, "transactions"), 1);
    cr_assert_eq(number_at(report, "incomplete"), 1);
}

/* The pool has chunks for 35 processes at a time. */
#define MANY_CHILDREN "children=15 sleep=300 children=15 sleep=300 children=15"

Test(hosts_processes, what_ended_processes_held_is_used_again)
{
    cr_assert_eq(host_record("--buffer 256K", "./host_steps " MANY_CHILDREN).lost, 0);
    cr_assert_eq(host_count_processes(), 45);
}

Test(hosts_processes, what_ended_processes_held_is_used_again_with_no_proc)
{
    need_plain_build();
    need_ability("./host_steps chroot");
    cr_assert_eq(host_record("--buffer 256K", "./host_steps chroot " MANY_CHILDREN).lost, 0);
}

Test(hosts_processes, execs_and_daemons_are_followed)
{
    host_record_whole("./host_steps work=100 exec work=200 fork exec work=300 exit=7");
    cr_assert_eq(host_count_processes(), 2);
    host_record_whole("./host_steps work=100 daemon sleep=50 daemon work=200");
    cr_assert_eq(host_count_processes(), 2);
}

Test(hosts_processes, a_background_job_with_no_probes_is_left_with_a_word)
{
    const struct result run =
        sh("nanolap record -- sh -c 'sleep 60 & echo $! >job; ./host_steps work=1';"
           "stat -L -c %%b /proc/$(cat job)/fd/100; kill $(cat job)");
    cr_assert_eq(run.status, 0);
    assert_contains(run.err, "is not followed");
    assert_contains(run.out, "\n0\n"); /* it keeps the pool's descriptor, but none of its memory */
}

Test(hosts_processes, wrapper_scripts_are_followed)
{
    write_file("wrapper",
               "#!/bin/sh\nexec 3>/dev/null 9<&0\n./host_steps work=1 | cat\n"
               "(sleep 0.1; ./host_steps work=2) &\nexec env nice ./host_steps \"$@\"\n");
    sh_ok("chmod +x wrapper");
    cr_assert_eq(host_record_whole("./wrapper work=3 exit=5").run.status, 5);
    cr_assert_eq(host_count_processes(), 3);
}

Test(hosts_processes, closing_every_descriptor_loses_nothing_and_writes_nothing)
{
    host_record_whole("./host_steps work=100 close work=9000 fork work=100 close exec work=100");
    cr_assert_str_eq(sh_ok("wc -c < reused"), "0\n");
}

Test(hosts_processes, a_wrapper_that_clears_the_environment_is_named_as_a_cause)
{
    const struct result run = sh("nanolap record -- env -i ./host_steps work=1");
    cr_assert_eq(run.status, 125);
    assert_contains(run.out, "digest");
    assert_contains(run.err, "./host_steps has probes");
    assert_contains(run.err, "LD_PRELOAD and NANOLAP_POOL");
}

Test(hosts_processes, a_process_with_no_probes_gets_no_thread)
{
    build_program("host_bare", "");
    const struct recorded recorded =
        host_record_whole("sh -c './host_bare; ./host_steps work=1 count_threads'");
    cr_assert_eq(host_told(recorded.run, "threads"),
                 host_told(sh("./host_steps count_threads"), "threads") + 1);
}

Test(hosts_processes, the_process_ends_when_main_has_called_pthread_exit)
{
    host_record_whole("./host_steps work=10 pthread_exit work=10");
    host_record_whole("./host_steps fork pthread_exit work=10");
    host_record_whole("./host_steps work=1 _Fork work=10 pthread_exit");
    build_program("host_bare", "");
    build_plugin();
    host_record_whole("./host_bare late");
}

Test(hosts_processes, plugins_come_and_go_with_their_names_and_use_up_no_ids)
{
    build_plugin();
    json_t *report = host_record_whole("./host_steps plugin=200 work=1 fork plugin=1").report;
    cr_assert_eq(number_at(report, "hits.plugin_unloading"), 202);
    cr_assert_str_eq(sh_ok("nanolap probes --json nanolap.lap | grep -o "
                           "'\"plugin_[a-z]*\\(ed\\|ing\\)\"' | sort | xargs"),
                     "plugin_called plugin_loaded plugin_unloading\n");
    report = sh_json("nanolap record -e '*_called' -- ./host_steps work=5 plugin=3 >/dev/null &&"
                     "nanolap report --json nanolap.lap");
    cr_assert_eq(number_at(report, "events"), 6);
}

Test(hosts_processes, a_crash_loses_nothing)
{
    need_plain_build();
    cr_assert_eq(host_record_whole("./host_steps work=7000 raise=11").run.status, 128 + SIGSEGV);
    cr_assert_eq(host_record_whole("./host_steps work=1 raise=9").run.status, 128 + SIGKILL);
}

Test(hosts_processes, ctrl_c_leaves_a_complete_trace)
{
    need_program("script");
    const struct result run =
        sh("(until [ -e paused ]; do sleep 0.01; done; printf '\\3') | timeout 60 "
           "script -qec 'exec env --default-signal nanolap record -- ./host_steps work=900 pause' "
           "/dev/null");
    cr_assert_eq(run.status, 128 + SIGINT, "%d: %s", run.status, run.out);
    json_t *report = sh_json("nanolap report --json nanolap.lap");
    cr_assert_eq(number_at(report, "transactions"), 900);
    cr_assert(json_is_false(json_at(report, "recordings.0.cut_short")));
}

Test(hosts_processes, a_signal_for_the_recorder_is_passed_on)
{
    const struct result run = sh("nanolap record -- ./host_steps work=900 pause & "
                                 "until [ -e paused ]; do sleep 0.01; done; kill $!; wait $!");
    cr_assert_eq(run.status, 128 + SIGTERM);
    assert_contains(run.err, "recorded 2,700 events");
}

Test(hosts_processes, the_host_runs_on_when_the_recorder_is_killed)
{
    const char *steps =
        "work=900 sleep=300 signal_recorder=9 work=90000 await_release work=9 fork work=9";
    const struct result run = sh("nanolap record --buffer 256K -- ./host_steps %s | sort", steps);
    cr_assert_eq(run.status, 128 + SIGKILL);
    cr_assert_str_eq(run.out, sh_ok("./host_steps %s | sort", steps));
    assert_contains(sh_ok("nanolap report --json nanolap.lap"), "\"cut_short\": true");
}

Test(hosts_processes, the_host_runs_on_when_the_duration_is_over)
{
    const struct result run =
        sh("nanolap record -d 50ms -- ./host_steps work=9 await_release work=9 exec work=9 exit=4");
    cr_assert_eq(run.status, 4);
    cr_assert_eq(host_told(run, "fired"), 81);
}
