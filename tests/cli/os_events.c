#include <sched.h>

#include "tests/support/deltas.h"
#include "tests/support/shell.h"

enum { PAGES = 10 };

static void prepare(void)
{
    need_perf_events();
    if (sh("[ $(cat /proc/sys/kernel/perf_event_paranoid) -le 2 ]").status)
        cr_skip_test("perf_event_paranoid denies ordinary users everything");
    build_program("os_events", "");
}

/* A loaded machine may overflow a ring, which makes segments unknown but never wrong. */
static size_t count_exact_faults(const char *path)
{
    size_t exact = 0;
    EACH_SEGMENT (segment, path, "touched") {
        const int64_t faults = segment->columns[OS_FAULTS];
        cr_assert(faults == COUNTER_NONE || (faults >= PAGES && faults < 2 * PAGES), "%ld", faults);
        exact += faults == PAGES;
    }
    return exact;
}

Test(os_events, ordinary_users_see_faults_and_sleeps_from_the_first_transaction)
{
    prepare();
    sh_ok("%s ./nanolap record -- ./os_events work 20 2", as_ordinary_user());
    cr_assert_geq(count_exact_faults("nanolap.lap"), 54);
    const struct deltas *sleeps = deltas_read("nanolap.lap", "slept");
    cr_assert_str_eq(sleeps->os_events, "on");
    cr_assert_eq(sleeps->segments.count, 60);
    size_t blocked = 0;
    ARRAY_EACH (segment, sleeps->segments) {
        const double ns = (double)segment->columns[OS_BLOCKED_TICKS] * sleeps->ns_per_tick;
        cr_assert(ns >= 0 && ns <= segment->ns);
        blocked += ns > 0 && segment->columns[OS_SWITCHES] > 0;
    }
    cr_assert_geq(blocked, 50);
}

Test(os_events, a_child_that_execs_is_watched)
{
    prepare();
    sh_ok("nanolap record -- sh -c './os_events work 5; ./os_events work 5; :'");
    cr_assert_geq(count_exact_faults("nanolap.lap"), 8);
}

Test(os_events, a_thousand_threads_need_no_descriptors)
{
    prepare();
    sh_ok("ulimit -n 32; %s ./nanolap record -- ./os_events work 2 1000", as_ordinary_user());
    cr_assert_geq(count_exact_faults("nanolap.lap"), 1);
}

Test(os_events, each_move_to_another_cpu_is_a_migration)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof(allowed), &allowed) != 0 || CPU_COUNT(&allowed) < 2)
        cr_skip_test("there is only one CPU");
    prepare();
    sh_ok("nanolap record -- ./os_events move 10");
    const struct deltas *moves = deltas_read("nanolap.lap", "moved");
    cr_assert_eq(moves->segments.count, 10);
    ARRAY_EACH (segment, moves->segments) {
        cr_assert_eq(segment->columns[OS_MIGRATIONS], 1);
        cr_assert_gt(segment->columns[OS_SWITCHES], 0);
    }
}

Test(os_events, waiting_for_the_cpu_is_preemption)
{
    prepare();
    sh_ok("nanolap record -- ./os_events compete 30");
    const int64_t *columns = deltas_read("nanolap.lap", "competed")->segments.items->columns;
    cr_assert_gt(columns[OS_PREEMPTED_TICKS], 0);
    cr_assert_eq(columns[OS_BLOCKED_TICKS], 0);
}

Test(os_events, lost_records_make_a_segment_unknown)
{
    prepare();
    sh_ok("nanolap record -- ./os_events storm 10");
    cr_assert_eq(deltas_read("nanolap.lap", "stormed")->segments.items->columns[OS_FAULTS],
                 COUNTER_NONE);
    cr_assert_geq(count_exact_faults("nanolap.lap"), 18);
}

Test(os_events, a_live_process_is_watched)
{
    prepare();
    const char *user = as_ordinary_user();
    sh_ok("%s ./nanolap run -- ./os_events work 100000 1 & trap \"kill $!\" EXIT; "
          "for try in {1..100}; do %s ./nanolap record -d 400ms -p $! && break; sleep 0.05; done",
          user, user);
    cr_assert_geq(count_exact_faults("nanolap.lap"), 2);
}

Test(os_events, they_can_be_turned_off)
{
    build_program("os_events", "");
    sh_ok("nanolap record --no-os-events -- ./os_events work 3");
    cr_assert_eq(count_exact_faults("nanolap.lap"), 0);
    cr_assert_str_eq(deltas_read("nanolap.lap", "slept")->os_events, "they were turned off");
}
