/* Programs built with -finstrument-functions, and recording one level of regions. */
#include "tests/support/shell.h"

#define INSTRUMENT "-finstrument-functions "

/* A line of "CALLS NAME" for each function in the latest trace whose name matches, by name. */
static const char *calls(const char *pattern)
{
    json_t *regions = json_at(sh_json("nanolap regions nanolap.lap --json"), "regions"), *region;
    FILE *file = fopen("calls", "w");
    size_t i;
    json_array_foreach(regions, i, region) fprintf(file, "%.0f %s\n", number_at(region, "calls"),
                                                   json_string_value(json_at(region, "name")));
    fclose(file);
    return sh_ok("grep -E '%s' calls | LC_ALL=C sort -k2", pattern);
}

static double tree_says(const char *key)
{
    return number_at(sh_json("nanolap tree nanolap.lap --json"), key);
}

static void build_plugin(const char *name, const char *flags)
{
    sh_ok("cc -shared -fPIC " INSTRUMENT "-DPLUGIN=%s %s -o %s.so "
          "\"$NANOLAP_SOURCE/tests/programs/function_plugins.c\"",
          name, flags, name);
}

static const char every_call[] = "500 book::Order::operator*(int) const\n"
                                 "177 book::fib<int>(int)\n"
                                 "1 book::reject()\n"
                                 "1 main\n"
                                 "5 work\n";

Test(functions, each_call_is_counted_through_threads_exceptions_and_fork)
{
    build_program("functions", INSTRUMENT);
    sh_ok("nanolap record -- ./functions");
    cr_assert_str_eq(calls(""), every_call);
    cr_assert_eq(tree_says("unmatched"), 0);
    cr_assert_eq(tree_says("lost_events"), 0);
    assert_contains(sh_ok("nanolap tree nanolap.lap --children work"), "operator*");
    assert_contains(sh_ok("nanolap tree nanolap.lap --node book::reject"), "book::reject()");
}

Test(functions, a_fixed_address_and_a_wrapper_change_nothing)
{
    build_program("functions", INSTRUMENT "-fno-pie -no-pie -fno-plt");
    sh_ok("nanolap record -- sh -c 'env ./functions; :'");
    cr_assert_str_eq(calls(""), every_call);
}

Test(functions, patterns_and_levels_choose_among_them)
{
    build_program("functions", INSTRUMENT);
    sh_ok("nanolap record -e 'book::fib,w*' -e 'book::Order::operator*(int) const' -- ./functions");
    cr_assert_str_eq(calls(""),
                     "500 book::Order::operator*(int) const\n177 book::fib<int>(int)\n5 work\n");

    sh_ok("nanolap record -o plan.lap -- ./functions");
    sh_ok("nanolap record --same-level book::reject --plan plan.lap -- ./functions");
    cr_assert_str_eq(
        calls(""),
        "500 book::Order::operator*(int) const\n177 book::fib<int>(int)\n1 book::reject()\n");
}

Test(functions, a_level_needs_a_plan_that_has_the_region)
{
    write_file("plan.txt", "main;decode 5\n");
    const char *const cases[][2] = {{"--same-level decode", "go together"},
                                    {"--same-level decod --plan plan.txt", "decode"},
                                    {"--same-level decode --plan absent", "absent"},
                                    {"--same-level decode --plan plan.txt -e main", "no -e"}};
    for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
        const struct result result = sh("nanolap record %s -- touch ran", cases[i][0]);
        cr_assert_eq(result.status, 125);
        assert_contains(result.err, cases[i][1]);
    }
    sh_ok("test ! -e ran");
}

Test(functions, a_plugin_is_not_mistaken_for_the_one_that_had_its_address)
{
    build_program("function_plugins", "");
    build_plugin("one", "");
    build_plugin("two", "");
    build_plugin("bare", "-s -Wl,--version-script=<(echo '{ global: entry; local: *; };')");
    sh_ok("nanolap record -- ./function_plugins ./one.so ./two.so ./one.so ./bare.so");
    cr_assert_str_eq(calls("one|two"), "2 one\n1 two\n");
    assert_contains(calls("bare"), "1 bare.so+0x");
}

Test(functions, a_librarys_constructors_are_seen)
{
    write_file("early.c", "__attribute__((constructor(101))) static void early(void) {}\n");
    sh_ok("cc -shared -fPIC " INSTRUMENT "early.c -o early.so");
    build_program("function_plugins", "-Wl,--no-as-needed ./early.so");
    sh_ok("nanolap record -- ./function_plugins");
    cr_assert_str_eq(calls(""), "1 early\n");
}

Test(functions, hooks_of_the_programs_own_still_run)
{
    write_file("own.c", "#include <stdio.h>\n"
                        "void __cyg_profile_func_enter(void *f, void *c) { puts(\"in\"); }\n"
                        "void __cyg_profile_func_exit(void *f, void *c) { puts(\"out\"); }\n");
    sh_ok("cc -shared -fPIC own.c -o own.so");
    build_program("function_plugins", INSTRUMENT "./own.so");
    cr_assert_str_eq(sh_ok("nanolap record -- ./function_plugins"), "in\nout\n");
    cr_assert_str_eq(calls(""), "1 main\n");
}

Test(functions, a_first_run_may_be_in_a_handler_that_interrupted_malloc)
{
    build_program("function_hazards", INSTRUMENT "-Wl,-z,now");
    sh_ok("nanolap record -e '*' -- ./function_hazards signals");
    cr_assert_str_eq(calls("on_signal"), "64 on_signal\n");
    cr_assert_str_eq(sh_ok("grep -c '^1 fresh_' calls"), "64\n");
}

Test(functions, a_first_run_that_would_deadlock_is_counted_as_lost)
{
    build_program("function_hazards", INSTRUMENT);
    const char *said = sh_ok("nanolap record -- ./function_hazards forks 2>&1");
    assert_contains(said, "at a function's first call");
    cr_assert_null(strstr(said, "rings were full"));
    cr_assert_str_eq(calls("forks|fresh|heap_lock"), "1 forks\n1 heap_lock\n");
    cr_assert_geq(tree_says("lost_events"), 2);
}

Test(functions, one_that_is_left_by_longjmp_is_unmatched)
{
    build_program("function_hazards", INSTRUMENT);
    sh_ok("nanolap record -- ./function_hazards jumps");
    cr_assert_str_eq(calls("jumps|leap|fresh"), "1 fresh_000\n1 jumps\n");
    cr_assert_eq(tree_says("unmatched"), 1);
}

Test(functions, a_live_process_is_toggled_even_before_they_have_run)
{
    build_program("function_hazards", INSTRUMENT);
    sh_ok("set -e; coproc nanolap run -- ./function_hazards; pid=$COPROC_PID\n"
          "call() { printf $1 >&${COPROC[1]}; read -n 1 <&${COPROC[0]}; }\n"
          "call 0; nanolap enable -p $pid fresh_000 fresh_001; call 1\n"
          "nanolap disable -p $pid fresh_000\n"
          "nanolap record -p $pid -e fresh_002 & recorder=$!\n"
          "until nanolap probes nanolap.lap 2>&1 | grep -q fresh_001; do sleep 0.01; done\n"
          "nanolap probes -p $pid >/dev/null\n"
          "for digit in 0 1 1 2 2 2 3; do call $digit; done\n"
          "kill -INT $recorder; wait $recorder");
    cr_assert_str_eq(calls(""), "2 fresh_001\n3 fresh_002\n");
}
