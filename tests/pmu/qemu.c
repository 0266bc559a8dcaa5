/* `record` on a real kernel's PMU driver, as an ordinary user. */
#include "tests/support/deltas.h"
#include "tests/support/shell.h"

#define PARANOID "set /proc/sys/kernel/perf_event_paranoid 2\n"
#define USER_ACCESS "set /proc/sys/kernel/perf_user_access 1\n"

enum { EXTRA_INSTRUCTIONS = 2 * (3000 - 1000), LAST_OF_V1 = 7 /* the column that does not fit */ };

static const char *boot(const char *cpu, const char *script)
{
    write_file("script", script);
    const char *console = sh_ok("\"$NANOLAP_SOURCE\"/tests/pmu/boot %s", cpu);
    assert_contains(console, "\ndone\n");
    return console;
}

/* The probes' own instructions cancel out, unless the group changed between the two loops, or a
 * probe took a new chunk or was interrupted in a reading. */
static void assert_exact(const char *path, size_t column, size_t pairs)
{
    const struct deltas *loops = deltas_read(path, "looped");
    cr_assert_eq(loops->segments.count, 2 * pairs);
    size_t inexact = 0;
    for (const struct segment_deltas *pair = loops->segments.items; pairs--; pair += 2) {
        cr_assert(pair[0].columns[column] >= 2000 && pair[1].columns[column] >= 6000);
        if ((pair[0].columns[LAST_OF_V1] == COUNTER_NONE) ==
            (pair[1].columns[LAST_OF_V1] == COUNTER_NONE))
            inexact += pair[1].columns[column] - pair[0].columns[column] != EXTRA_INSTRUCTIONS;
    }
    cr_log_info("%s: %zu of %zu pairs are inexact; the first loop took %ld", path, inexact,
                loops->segments.count / 2, loops->segments.items->columns[column]);
    cr_assert_leq(inexact, 4);
}

Test(qemu, a_loops_instructions_are_exact_and_each_obstacle_is_named)
{
    const char *console =
        boot("neoverse-n1",
             "set /proc/sys/kernel/perf_event_paranoid 3\n"
             "/nanolap record -c cycles -- /loops 1 0 0\n"
             "/nanolap record -o denied.lap -c cs -- /loops 1 0 1000\n" PARANOID
             "/nanolap record -c cycles -- /loops 1 0 0\n" USER_ACCESS
             "/nanolap record -c branch-misses -- /loops 1 0 0\n"
             "/nanolap record -c r1,r2,r3,r4,r5,r6,r7 -- /loops 1 0 0\n"
             "/nanolap record -o exact.lap -c instructions,cycles -- /loops 2 100 1000\n");
    assert_contains(console, "cannot count cycles: kernel.perf_event_paranoid is 3");
    assert_contains(console, "kernel.perf_user_access=1");
    assert_contains(console, "cannot count branch-misses: this CPU does not offer it");
    assert_contains(console, "do not fit at once");
    assert_contains(console, "\n4 events are mapped");
    assert_contains(deltas_read("denied.lap", "looped")->os_events, "perf_event_paranoid is 3");
    assert_exact("exact.lap", 0, 2 * 102);
    assert_exact("exact.lap", 1, 2 * 102);
    cr_assert_gt(number_at(sh_json("nanolap report --json exact.lap"), "counter_cost_ns"), 0);
}

/* With the id of a Neoverse V1, whose topdown needs all the counters. */
Test(qemu, groups_take_turns_and_named_counters_stay_exact)
{
    const char *console =
        boot("neoverse-n1,midr=0x411fd401", PARANOID USER_ACCESS
             "/nanolap record -o turns.lap -c instructions,topdown -- /loops 100 0 1000\n");
    assert_contains(console, "2 groups of counters take turns");
    assert_exact("turns.lap", 0, 2 * 100);
    size_t with_last = 0;
    const struct deltas *loops = deltas_read("turns.lap", "looped");
    ARRAY_EACH (segment, loops->segments) {
        const bool has_last = segment->columns[LAST_OF_V1] != COUNTER_NONE;
        cr_assert_neq(has_last, segment->columns[LAST_OF_V1 - 1] != COUNTER_NONE);
        with_last += has_last;
    }
    cr_assert(with_last > loops->segments.count / 4 && with_last < loops->segments.count * 3 / 4);
}
