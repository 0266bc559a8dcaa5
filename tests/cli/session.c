/* nanolap_session.h. Most of the assertions are in the programs. */
#include "tests/support/host.h"
#include "tests/support/linked.h"

static const char *run(const char *program, const char *name)
{
    build_linked(program);
    return sh_ok("./%s %s", program, name);
}

Test(session, a_program_asserts_on_its_own_transactions)
{
    run("session", "in_order");
    assert_whole_trace("t.lap", 101000);
    sh_ok(
        "./session across_threads && ./session toggling && ./session pinned && ./session counting");
    const char *state = sh_ok("./session sleeping");
    json_t *report = sh_json("nanolap report --json t.lap");
    const bool is_watched =
        !strcmp(json_string_value(json_at(report, "recordings.0.info.os_events")), "on");
    cr_assert_str_eq(state, is_watched ? "blocked\n" : "unwatched\n");
    sh_ok("./session by_default");
    assert_whole_trace("nanolap.lap", 10);
}

Test(session, a_flight_recorder_keeps_matches_and_snapshots)
{
    run("session", "flying");
    sh_ok("nanolap record -o command.lap --keep 'total > 100s' -- ./session snapshot_by_command");
    assert_whole_trace("t.lap", 10000);
    assert_whole_trace("bounded.lap", 300000);
    cr_assert_lt(number_at(sh_json("echo [$(nanolap txns --json t.lap | wc -l)]"), "0"), 10);
    cr_assert_str_eq(sh_ok("for t in snapshot command; do nanolap txns --json $t.lap | wc -l; done;"
                           "ls | grep -c part; true"),
                     "100\n100\n0\n");
}

Test(session, a_failed_start_changes_nothing)
{
    write_file("t.lap", "earlier");
    run("session", "refusing");
    cr_assert_str_eq(sh_ok("cat t.lap*"), "earlier");
}

Test(session, the_command_and_the_library_take_turns)
{
    run("session", "listening");
    sh_ok("nanolap record -o t.lap -- ./session recorded && ! ls mine.lap*");
    assert_whole_trace("t.lap", 10);
}

Test(session, calls_from_the_callback_and_from_many_threads_do_not_deadlock)
{
    run("session_guest", "reentering");
    sh_ok("./session_guest racing && nanolap txns t.lap >/dev/null");
}

Test(session, exit_ends_the_trace)
{
    run("session_guest", "exiting");
    assert_whole_trace("t.lap", 1000000);
    sh_ok("rm t.lap && ./session_guest exiting_in_callback");
    assert_whole_trace("t.lap", 10);
    cr_assert_str_eq(sh_ok("rm t.lap && ./session_guest leaving_main"), "flushed");
    assert_whole_trace("t.lap", 10);
}

/* A sanitizer's own allocator deadlocks after exit() in a handler, or a fork among threads. */
Test(session, children_reach_the_parents_collector_and_a_handler_may_exit)
{
    need_plain_build();
    run("session_guest", "forking");
    assert_whole_trace("t.lap", 300);
    sh_ok("! ls child.lap* && ./session_guest outliving");
    assert_whole_trace("t.lap", 10);
    sh_ok("rm t.lap && ./session_guest interrupted");
    assert_whole_trace("t.lap", 10);
}

Test(session, the_hosts_descriptors_and_limits_are_respected)
{
    run("session_guest", "reusing_descriptors");
    assert_whole_trace("t.lap", 100000);
    sh_ok("./session_guest sandboxed");
    assert_whole_trace("t.lap", 10);
    sh_ok("./session_guest filling_the_disk");
    cr_assert_gt(number_at(sh_json("nanolap report --json t.lap"), "transactions"), 0);
}

Test(session, starting_and_stopping_leaks_nothing)
{
    need_plain_build();
    build_linked("session_guest");
    sh_ok("GLIBC_TUNABLES=glibc.malloc.arena_max=1:glibc.malloc.tcache_count=0 "
          "./session_guest cycling");
}

Test(session, the_library_links_statically_and_loads_late)
{
    need_plain_build();
    build_program("session", "-static -Wl,--fatal-warnings \"$NANOLAP_BUILD/libnanolap.a\" -lm");
    sh_ok("./session in_order");
    assert_whole_trace("t.lap", 101000);
    build_program("session_dlopen", "-std=c++11 -Wall -Wextra -Werror");
    sh_ok("./session_dlopen \"$NANOLAP_BUILD/libnanolap.so\"");
    assert_whole_trace("t.lap", 10);
    sh_ok("cc -std=c11 -pedantic -Wall -Wextra -Werror -fsyntax-only -x c "
          "\"$NANOLAP_SOURCE/probes/nanolap_session.h\"");
}

Test(session, the_library_shows_only_its_own_names_and_needs_only_libc)
{
    need_plain_build();
    const char *names = sh_ok("cd \"$NANOLAP_BUILD\"; { nm -D --defined-only libnanolap.so; "
                              "nm -g --defined-only libnanolap.a; } | awk 'NF == 3 && $2 != \"A\" "
                              "&& $3 !~ /^nanolap_/'");
    cr_assert_str_eq(names, "");
    cr_assert_str_eq(sh_ok("readelf -d \"$NANOLAP_BUILD/libnanolap.so\" | "
                           "awk '/NEEDED/ && !/libc\\.so|libm\\.so|ld-linux/'"),
                     "");
}

Test(session, a_host_built_with_tsan_is_told_of_no_race)
{
    need_plain_build();
    build_program("session_files", "-g -fsanitize=thread -pthread -L $NANOLAP_BUILD "
                                   "-Wl,-rpath,$NANOLAP_BUILD,--no-as-needed -lnanolap");
    need_ability("./session_files only_start");
    sh_ok("./session_files");
    assert_whole_trace("nanolap.lap", 200);
}
