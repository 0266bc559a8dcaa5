/* The real rdpmc, with its trap answered by tests/programs/fake_pmu.c. */
#include <sys/stat.h>
#include <unistd.h>

#include "session/counters.h"
#include "tests/support/deltas.h"
#include "tests/support/linked.h"

#define FAKE "ASAN_OPTIONS=verify_asan_link_order=0 LD_PRELOAD=$PWD/fake_pmu "
#define RECORD FAKE "nanolap record -c cycles,instructions "

enum { WORK = 1000, CYCLES = 0, INSTRUCTIONS = 1, INSTRUCTION_WEIGHT = 2 };

static void prepare(void)
{
#ifndef __x86_64__
    cr_skip_test("rdpmc is an x86 instruction");
#endif
    if (sh("cat /sys/bus/event_source/devices/cpu*/rdpmc | grep -qv 1").status == 0)
        cr_skip_test("rdpmc is always or never allowed here");
    build_program("fake_pmu", "-shared -fPIC");
    build_program("pmu_host", "$PWD/fake_pmu");
}

static void assert_work(const char *to, int64_t units)
{
    const struct deltas *deltas = deltas_read("nanolap.lap", to);
    cr_assert(deltas->segments.count);
    ARRAY_EACH (segment, deltas->segments) {
        cr_assert_eq(segment->columns[CYCLES], units, "%s: %ld", to, segment->columns[CYCLES]);
        cr_assert_eq(segment->columns[INSTRUCTIONS],
                     units == COUNTER_NONE ? units : units * INSTRUCTION_WEIGHT);
    }
}

Test(counters_emulated, counts_are_exact_across_a_wrap_and_a_move_and_unknown_when_off)
{
    prepare();
    sh_ok(RECORD "-- ./pmu_host trials");
    assert_work("middle", WORK);
    assert_work("worked", WORK);
    assert_work("moved", WORK);
    assert_work("long_after", INT64_C(1) << 40);
    assert_work("off", COUNTER_NONE);
    assert_work("back", COUNTER_NONE);
    assert_work("was_off", COUNTER_NONE);
    json_t *report = sh_json("nanolap report --json --where 'has(worked)' nanolap.lap");
    cr_assert_eq(number_at(report, "total.metrics.ipc.overall"), INSTRUCTION_WEIGHT);
}

Test(counters_emulated, threads_and_children_count_and_leave_nothing_open)
{
    prepare();
    sh_ok(RECORD "-c page-faults -- ./pmu_host lifetimes");
    assert_work("worked", WORK);
    cr_assert_eq(deltas_read("nanolap.lap", "worked")->segments.count, 3003);
}

Test(counters_emulated, a_busy_process_survives_attachments_and_keeps_no_event)
{
    prepare();
    const char *out =
        sh_ok("nanolap run -- ./pmu_host live & trap \"kill $! 2>&-\" EXIT; "
              "for try in {1..100}; do nanolap probes -p $! >&2 && break; sleep 0.05; done; "
              "for run in {1..6}; do " RECORD "-d 60ms -p $! || exit; done; kill $!; wait $!");
    cr_assert_str_eq(out, "0 events are open\n");
    size_t exact = 0;
    EACH_SEGMENT (segment, "nanolap.lap", "worked") {
        cr_assert(segment->columns[CYCLES] <= WORK);
        exact += segment->columns[CYCLES] == WORK;
    }
    cr_assert_gt(exact, 0);
}

Test(counters_emulated, a_callback_gets_metrics)
{
    prepare();
    build_linked("session");
    assert_contains(sh_ok(FAKE "./session measuring"), "ipc 2.0000");
}

/* Topdown's second level on Skylake, whatever this CPU is. */
static struct counter_plan record_in_turns(const char *mode)
{
    struct cpu cpu;
    struct counter_plan plan;
    struct session *session;
    struct error error;
    struct stat pool;
    prepare();
    cr_assert(cpu_parse("skx", &cpu, &error) == 0 &&
              plan_make(&cpu, "cycles,instructions,topdown2", &plan, &error) == 0);
    cr_assert_gt(plan.group_count, 2);
    FILE *file = fopen("nanolap.lap", "w");
    const struct session_options options = {trace_output_stream, file, .cpu = CPU_ANY,
                                            .os_scope = OS_SCOPE_NONE, .counters = &plan};
    cr_assert(session_start(&options, &session, &error) == 0, "%s", error.text);
    cr_assert(fstat(session_source(session).fd, &pool) == 0);
    sh_ok(POOL_VARIABLE "=%d:%d:%ju nanolap run -- ./pmu_host %s", session_source(session).fd,
          getpid(), (uintmax_t)pool.st_ino, mode);
    session_free(session);
    fclose(file);
    return plan;
}

/* Checks each count, and returns which of the plan's groups the segment had. */
static uint32_t group_of(const struct counter_plan *plan, const struct segment_deltas *segment,
                         int64_t units)
{
    uint32_t members = 0, group = 0;
    for (uint32_t i = 0; i < plan->count; i++) {
        if (segment->columns[i] == COUNTER_NONE)
            continue;
        members |= 1u << i;
        cr_assert_eq(segment->columns[i], units * (1 + plan->counters[i].code.config % 256));
    }
    while (group < plan->group_count && plan->groups[group] != members)
        group++;
    cr_assert_lt(group, plan->group_count, "no group is %#x", members);
    return group;
}

Test(counters_emulated, groups_take_turns_only_between_outermost_transactions)
{
    const struct counter_plan plan = record_in_turns("turns");
    uint32_t seen = 0;
    EACH_SEGMENT (segment, "nanolap.lap", "start")
        seen |= 1u << group_of(&plan, segment, 0);
    EACH_SEGMENT (segment, "nanolap.lap", "outer.end")
        group_of(&plan, segment, 0);
    EACH_SEGMENT (segment, "nanolap.lap", "worked")
        group_of(&plan, segment, WORK);
    cr_assert_gt(__builtin_popcount(seen), 2);
}

Test(counters_emulated, a_thread_that_ends_no_transaction_takes_turns_too)
{
    const struct counter_plan plan = record_in_turns("producer");
    uint32_t seen = 0;
    EACH_SEGMENT (segment, "nanolap.lap", "queued")
        seen |= 1u << group_of(&plan, segment, WORK);
    cr_assert_gt(__builtin_popcount(seen), 2);
}
