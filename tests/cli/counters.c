/* Counters that need no PMU. */
#include "tests/support/deltas.h"
#include "tests/support/shell.h"

enum { PAGES = 7, BLOCKS = 3, BYTES = 3 * 4096, SPIN_NS = 200000, TRANSACTIONS = 2 * 10 };

/* How many of the segments that end at `to` counted from `least` to `most`. */
static size_t count_within(const char *to, size_t column, int64_t least, int64_t most)
{
    size_t count = 0;
    EACH_SEGMENT (segment, "nanolap.lap", to)
        count += segment->columns[column] >= least && segment->columns[column] <= most;
    return count;
}

Test(counters, the_kernels_counts_are_true_for_ordinary_users)
{
    build_program("counted", "");
    sh_ok("%s ./nanolap record -c page-faults,task-clock -c cs,major-faults -- ./counted 10",
          as_ordinary_user());
    cr_assert_geq(count_within("touched", 0, PAGES, PAGES), TRANSACTIONS - 4);
    cr_assert_eq(count_within("spun", 1, SPIN_NS, INT64_MAX), TRANSACTIONS);
    cr_assert_geq(count_within("slept", 2, 1, 100), TRANSACTIONS - 2);
    cr_assert_eq(count_within("touched", 3, 0, 0), TRANSACTIONS);
    json_t *report = sh_json("nanolap report --json --metric 'twice=2*cs' nanolap.lap");
    cr_assert_gt(number_at(report, "counter_cost_ns"), 0);
    cr_assert_gt(number_at(report, "total.metrics.twice.overall"), 0);
}

Test(counters, a_metric_given_to_record_is_checked_first_and_goes_with_the_trace)
{
    need_plain_build();
    build_program("counted", "");
    const struct result result = sh("nanolap record -c cs --metric 'x=faults/2' -- echo ran");
    cr_assert(result.status == 125 && !*result.out);
    assert_contains(result.err, "was not counted");
    sh_ok("nanolap record -c allocations --metric 'half=allocations/2' -- ./counted 10 && "
          "nanolap baseline -o base nanolap.lap");
    const char *path = "total.metrics.half.series.mean";
    cr_assert_eq(number_at(sh_json("nanolap report --json nanolap.lap"), path), 1.5);
    cr_assert_eq(number_at(sh_json("nanolap report --json base"), path), 1.5);
    cr_assert_eq(number_at(sh_json("nanolap report --json --metric half=9 nanolap.lap"), path), 9);
}

Test(counters, payloads_survive_beside_counters)
{
    build_program("counted", "");
    sh_ok("nanolap record --fence --clock kernel -c page-faults,task-clock -- ./counted 10");
    json_t *report =
        sh_json("nanolap report --json nanolap.lap --where "
                "'data(touched) == 7 && data(allocated) == 3 && tag(freed) == \"all\"'");
    cr_assert_eq(number_at(report, "total.ns.count"), TRANSACTIONS);
}

static void assert_bytes(int64_t most)
{
    cr_assert_eq(count_within("allocated", 0, BYTES, most), TRANSACTIONS);
    cr_assert_eq(count_within("allocated", 1, 0, 0), TRANSACTIONS);
    cr_assert_eq(count_within("freed", 1, BYTES, most), TRANSACTIONS);
    cr_assert_eq(count_within("spun", 0, 0, 0), TRANSACTIONS);
}

Test(counters, any_allocator_is_counted_through_the_preloaded_library)
{
    need_plain_build();
    build_program("counted", "");
    sh_ok("nanolap record -c allocated-bytes,freed-bytes,allocations -- sh -c './counted 10; :'");
    assert_bytes(BYTES + 256);
    cr_assert_eq(count_within("allocated", 2, BLOCKS, BLOCKS), TRANSACTIONS);
}

Test(counters, a_leak_checker_is_left_undisturbed)
{
    build_program("counted", "-fsanitize=address");
    const struct result result = sh("nanolap record -c allocations -- ./counted 1");
    cr_assert_eq(result.status, 0, "%s", result.err);
    assert_contains(result.err, "cannot count allocations");
    cr_assert_eq(count_within("allocated", 0, COUNTER_NONE, COUNTER_NONE), 2);
}

Test(counters, the_library_is_preloaded_only_for_allocations)
{
    build_program("counted", "");
    const char *command = "nanolap record -c %s -- sh -c './counted; echo $LD_PRELOAD'";
    cr_assert_null(strstr(sh_ok(command, "page-faults"), "libnanolap-alloc"));
    assert_contains(sh_ok(command, "allocations"), "libnanolap-alloc");
}

#define ATTACH                                                  \
    "nanolap run -- ./counted 100000 & trap \"kill $!\" EXIT; " \
    "for try in {1..100}; do nanolap probes -p $! && break; sleep 0.05; done &>/dev/null; "

Test(counters, jemalloc_counts_by_itself)
{
    build_program("counted", "-ljemalloc");
    sh_ok("nanolap record -c allocated-bytes,freed-bytes -- ./counted 10");
    assert_bytes(BYTES);
    sh_ok(ATTACH "nanolap record -c allocated-bytes -d 200ms -p $!");
    cr_assert_gt(count_within("allocated", 0, BYTES, BYTES), 0);
}

Test(counters, a_live_process_whose_allocator_keeps_no_count_is_refused)
{
    build_program("counted", "");
    const struct result result = sh(ATTACH "nanolap record -c freed-bytes -d 10s -p $!");
    cr_assert_eq(result.status, 2);
    assert_contains(result.err, "cannot count freed-bytes");
    assert_contains(result.err, "libnanolap-alloc.so");
    sh_ok("! ls nanolap.lap*");
}

Test(counters, what_cannot_be_counted_fails_before_the_command_starts)
{
    static const char *const cases[][2] = {{"cylces", "cycles"}, {"''", "name a counter"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct result result = sh("nanolap record -c %s -- touch ran", cases[i][0]);
        cr_assert_eq(result.status, 125);
        assert_contains(result.err, cases[i][1]);
    }
    sh_ok("[ ! -e ran ] && [ ! -e nanolap.lap ]");
}

Test(counters, a_missing_pmu_is_named_as_the_cause)
{
    if (sh("ls /sys/bus/event_source/devices | grep -E '^(cpu|arm|apple)'").status == 0)
        cr_skip_test("this machine has a PMU");
    static const char *const lists[] = {"cycles", "page-faults,ipc", "topdown2"};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        const struct result result = sh("nanolap record -c %s -- echo ran", lists[i]);
        cr_assert(result.status == 125 && !*result.out);
        assert_contains(result.err, "has no PMU");
    }
}
