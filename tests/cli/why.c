#include <inttypes.h>
#include <math.h>

#include "runtime/macros.h"
#include "tests/support/random.h"
#include "tests/support/script.h"
#include "tests/support/shell.h"

enum { COUNT = 2000, STAGE_NS = 1000, PACE_NS = 1000000 };

/* What befalls one transaction, which runs a -> b -> c -> d. */
struct fate {
    int stage;
    int64_t extra_ns;
    const char *off_cpu; /* "blocked" or "preempted", for all of the extra time */
    int faults, thread, value;
    const char *tag;
    int64_t counts[5];  /* added in `stage` */
    int64_t running_ns; /* more, on the CPU */
};

struct plan {
    struct fate (*fate)(int index, uint64_t *random);
    const char *head; /* script lines */
    int64_t usual_counts[5];
    bool unwatched;
    uint64_t seed;
};

static void write_point(struct script *script, const struct fate *fate, int point, int64_t at,
                        const int64_t *counts)
{
    char text[64];
    const char *const fixed[] = {"begin a", NULL, NULL, "end d"};
    if (point == 1)
        sprintf(text, "data b %d", fate->value);
    else
        sprintf(text, "tag c %s", fate->tag ?: "get");
    script_add(script,
               "%d %" PRId64 " %s | %" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 " %" PRId64,
               fate->thread + 1, at, fixed[point] ?: text, counts[0], counts[1], counts[2],
               counts[3], counts[4]);
}

static void write_trace(struct plan plan)
{
    struct script *script = script_open("t.lap");
    script_add(script, "%s", plan.head ?: "");
    for (int thread = 1; thread <= 4 && !plan.unwatched; thread++)
        script_add(script, "%d 0 os watched", thread);
    int64_t counts[5] = {0}, at = 0;
    for (int i = 0; i < COUNT; i++) {
        const struct fate fate = plan.fate(i, &plan.seed);
        at = MAX(at + 1, (int64_t)(i + 1) * PACE_NS);
        write_point(script, &fate, 0, at, counts);
        for (int stage = 0; stage < 3; stage++) {
            const bool here = stage == fate.stage;
            for (int k = 0; here && k < fate.faults; k++)
                script_add(script, "%d %" PRId64 " os fault", fate.thread + 1, at + 1);
            if (here && fate.off_cpu)
                script_add(script, "%d %" PRId64 " os %s; %d %" PRId64 " os running",
                           fate.thread + 1, at + 5, fate.off_cpu, fate.thread + 1,
                           at + 5 + fate.extra_ns);
            at += STAGE_NS + (int64_t)random_below(&plan.seed, 40) +
                  (here ? fate.extra_ns + fate.running_ns : 0);
            for (size_t c = 0; c < COUNT_OF(counts); c++)
                counts[c] += plan.usual_counts[c] + (here ? fate.counts[c] : 0);
            write_point(script, &fate, stage + 1, at, counts);
        }
    }
    script_close(script);
}

static const char *text_at(json_t *root, const char *path)
{
    return json_string_value(json_at(root, path)) ?: "(none)";
}

static json_t *explain(struct plan plan)
{
    write_trace(plan);
    return json_at(sh_json("nanolap why t.lap --json"), "routes.0");
}

static void assert_first(json_t *route, const char *from, const char *cause)
{
    cr_assert_str_eq(text_at(route, "segments.0.from"), from);
    cr_assert_str_eq(text_at(route, "segments.0.cause"), cause);
}

static struct fate chosen;

static struct fate now_and_then(int index, uint64_t *random)
{
    (void)index;
    return random_below(random, 40) ? (struct fate){0} : chosen;
}

Test(why, any_seeded_fault_comes_first_with_its_cause_and_the_shares_add_up)
{
    static const char *const causes[] = {"blocked", "preempted", "page_fault", "on_cpu"};
    for (uint64_t seed = 0; seed < 12; seed++) {
        uint64_t random = seed;
        chosen = (struct fate){.stage = (int)(seed % 3),
                               .extra_ns = 10000 + (int64_t)random_below(&random, 300000),
                               .off_cpu = seed % 4 < 2 ? causes[seed % 4] : NULL,
                               .faults = seed % 4 == 2 ? 20 : 0};
        json_t *route = explain((struct plan){now_and_then, .seed = seed});
        assert_first(route, (char[]){(char)('a' + chosen.stage), 0}, causes[seed % 4]);
        cr_assert_gt(number_at(route, "segments.0.share"), 0.99);
        cr_assert_float_eq(number_at(route, "segments.0.share") +
                               number_at(route, "segments.1.share") +
                               number_at(route, "segments.2.share"),
                           1, 1e-9);
        cr_assert_eq(json_array_size(json_at(route, "clusters")), 0, "seed %" PRIu64, seed);
    }
}

Test(why, reads_like_an_answer_and_its_example_is_a_slow_one)
{
    chosen = (struct fate){1, 80000, "blocked"};
    json_t *route = explain((struct plan){now_and_then});
    const char *out = sh_ok("nanolap why - <t.lap | tr '\\n' ' '");
    assert_contains(out,
                    "p99 is 83.0 us, 27x the median. 100% of the excess is in b -> c, where the "
                    "thread was blocked.");
    assert_contains(out, "blocked for 80.0 us (0 ns)");
    json_t *example =
        sh_json("nanolap txns t.lap --json --id %.0f", number_at(route, "segments.0.examples.0"));
    cr_assert_gt(number_at(example, "total_ns"), 80000);
}

Test(why, an_unwatched_thread_has_no_cause_and_says_so)
{
    chosen = (struct fate){2, 50000};
    json_t *route =
        explain((struct plan){now_and_then, "info os_events forbidden", .unwatched = true});
    assert_first(route, "c", "unknown");
    cr_assert(json_is_null(json_at(route, "segments.0.evidence.blocked_ns.slow")));
    assert_contains(sh_ok("nanolap why t.lap"), "were not recorded (forbidden)");
}

Test(why, one_stray_fault_does_not_explain_slow_code)
{
    chosen = (struct fate){0, 400000, .faults = 1};
    assert_first(explain((struct plan){now_and_then}), "a", "on_cpu");
}

Test(why, counters_name_allocation_and_faults)
{
    const char *head = "counter allocated-bytes; counter page-faults";
    chosen = (struct fate){1, 90000, .counts = {1 << 20, 30}};
    assert_first(explain((struct plan){now_and_then, head, {64}}), "b", "allocation");
    chosen.counts[0] = 0;
    assert_first(explain((struct plan){now_and_then, head, {64}, true}), "b", "page_fault");
    chosen = (struct fate){1, 90000, .counts = {500}};
    assert_first(explain((struct plan){now_and_then, "counter allocations", {2}}), "b",
                 "allocation");
}

Test(why, topdown_is_that_of_the_extra_cycles)
{
    struct plan plan = {now_and_then,
                        "info cpu GenuineIntel-6-55-7; counter cycles; counter UOPS_ISSUED.ANY;"
                        "counter UOPS_RETIRED.RETIRE_SLOTS; counter IDQ_UOPS_NOT_DELIVERED.CORE;"
                        "counter INT_MISC.RECOVERY_CYCLES",
                        {3000, 11000, 11000, 100, 0}};
    chosen = (struct fate){1, 2000, .counts = {6000, 1000, 1000, 100, 0}};
    assert_first(explain(plan), "b", "backend_bound");
    chosen.counts[3] = 20000;
    assert_first(explain(plan), "b", "frontend_bound");
    /* Time that the counters did not see, as in the kernel, is not theirs to explain. */
    chosen.extra_ns = 100000;
    assert_first(explain(plan), "b", "on_cpu");
}

static struct fate two_causes(int index, uint64_t *random)
{
    (void)random;
    return index % 200 == 0     ? (struct fate){0, 90000, "preempted"}
           : index % 200 == 100 ? (struct fate){2, 30000}
                                : (struct fate){0};
}

Test(why, two_causes_share_the_excess_by_their_size)
{
    json_t *route = explain((struct plan){two_causes});
    assert_first(route, "a", "preempted");
    cr_assert_float_eq(number_at(route, "segments.0.share"), 0.75, 0.002);
    cr_assert_str_eq(text_at(route, "segments.1.cause"), "on_cpu");
    cr_assert_eq(number_at(route, "slow_count"), 20);
    cr_assert_str_eq(text_at(route, "verdict"), "far_tail");
}

static struct fate one_giant(int index, uint64_t *random)
{
    return index == 700 ? (struct fate){0, 50000000, "preempted"} : now_and_then(index, random);
}

Test(why, one_giant_is_set_aside_only_if_it_hides_a_tail)
{
    chosen = (struct fate){2, 50000};
    json_t *route = explain((struct plan){one_giant});
    assert_first(route, "c", "on_cpu");
    cr_assert_eq(number_at(route, "outliers.segment.examples.0"), 701);
    chosen = (struct fate){0};
    assert_first(explain((struct plan){one_giant}), "a", "preempted");
}

static int preemption_one_in;

static struct fate disturbed(int index, uint64_t *random)
{
    if (index % preemption_one_in == 10)
        return (struct fate){index / preemption_one_in % 3,
                             60000 + (int64_t)random_below(random, 100000), "preempted"};
    return index % 100 == 7 ? chosen : (struct fate){0};
}

Test(why, stray_preemptions_neither_hide_a_fault_nor_its_period)
{
    chosen = (struct fate){2, 50000};
    preemption_one_in = 250;
    json_t *route = explain((struct plan){disturbed});
    assert_first(route, "c", "on_cpu");
    cr_assert_gt(number_at(route, "segments.0.share"), 0.99);
    cr_assert_eq(number_at(route, "clusters.0.every"), 100);
    cr_assert_str_eq(text_at(route, "outliers.segment.cause"), "preempted");
}

Test(why, preemption_everywhere_is_not_blamed_on_a_segment)
{
    preemption_one_in = 30;
    json_t *route = explain((struct plan){disturbed});
    assert_contains(text_at(route, "headline"), "Preemption is 100% of it in all");
    cr_assert(json_is_null(json_at(route, "lesser_tail")));
}

static struct fate two_tails(int index, uint64_t *random)
{
    (void)random;
    return index % 125 == 0   ? (struct fate){0, 900000, "preempted"}
           : index % 400 == 7 ? (struct fate){2, 50000, "blocked"}
                              : (struct fate){0};
}

Test(why, a_lesser_tail_behind_preemption_is_named_too)
{
    json_t *route = explain((struct plan){two_tails});
    assert_first(route, "a", "preempted");
    cr_assert_str_eq(text_at(route, "lesser_tail.segment.cause"), "blocked");
}

static struct fate long_and_preempted(int index, uint64_t *random)
{
    (void)random;
    return index % 50 ? (struct fate){0}
                      : (struct fate){1, 600000, "preempted", .running_ns = 200000};
}

Test(why, slow_code_that_draws_preemption_is_still_slow_code)
{
    json_t *route = explain((struct plan){long_and_preempted});
    assert_first(route, "b", "on_cpu");
    cr_assert_float_eq(number_at(route, "segments.0.cause_share"), 0.25, 0.01);
    assert_contains(text_at(route, "headline"), "made worse by preemption");
}

static struct fate sized(int index, uint64_t *random)
{
    const int size = index % 7 || random_below(random, 7) ? (int)random_below(random, 100)
                                                          : 5000 + (int)random_below(random, 5000);
    return (struct fate){1, size * 10L, .value = size};
}

Test(why, names_a_value_that_is_large_in_the_slow_ones)
{
    json_t *route = explain((struct plan){sized});
    cr_assert_str_eq(text_at(route, "clusters.0.kind"), "range");
    cr_assert_geq(number_at(route, "clusters.0.value"), 5000);
    assert_contains(text_at(route, "clusters.0.text"), "data(b) >= ");
}

Test(why, says_when_a_loop_ran_longer)
{
    struct script *script = script_open("t.lap");
    for (int i = 0, at = 0; i < 500; i++) {
        script_add(script, "1 %d begin a", at += 1000);
        for (int turn = 0; turn < (i % 25 ? 3 : 41); turn++)
            script_add(script, "1 %d probe item", at += 1000);
        script_add(script, "1 %d end z", at += 1000);
    }
    script_close(script);
    json_t *why = sh_json("nanolap why t.lap --json");
    assert_contains(text_at(why, "overall.headline"), "going round 40 times instead of 2");
    assert_contains(sh_ok("nanolap why t.lap"), "It is slow as a whole");
}

Test(why, an_event_loop_that_is_preempted_between_park_and_resume_was_not_queued)
{
    struct script *script = script_open("t.lap");
    script_add(script, "1 0 os watched");
    for (int i = 0, at = 1000; i < 500; i++, at += 200000) {
        const int wait = i % 25 ? 500 : 100000;
        script_add(script, "1 %d begin a; 1 %d park done 1", at, at + 1000);
        if (wait > 500)
            script_add(script, "1 %d os preempted; 1 %d os running", at + 1100, at + wait);
        script_add(script, "1 %d resume written 1; 1 %d end z", at + 1000 + wait, at + 2000 + wait);
    }
    script_close(script);
    assert_first(json_at(sh_json("nanolap why t.lap --json"), "routes.0"), "done", "preempted");
}

Test(why, says_when_there_is_nothing_to_explain)
{
    cr_assert_str_eq(text_at(explain((struct plan){now_and_then}), "verdict"), "no_tail");
    assert_contains(sh_ok("nanolap why t.lap"), "there is no tail worth explaining");
    assert_contains(sh_ok("nanolap why t.lap --where 'id < 5'"), "Too few transactions");
    assert_contains(sh_ok("nanolap why t.lap --where 'total > 1s'"), "no transactions");
    cr_assert_eq(sh("nanolap why t.lap --percent 80").status, 2);
    cr_assert_eq(sh("nanolap why missing.lap").status, 2);
}

static enum { WARM_UP, BURST, EVERY, THREAD, VALUE, TAG } pattern;

static struct fate patterned(int index, uint64_t *random)
{
    struct fate fate = {.stage = 1,
                        .thread = pattern == THREAD ? (int)random_below(random, 4) : 0,
                        .value = (int)random_below(random, 30),
                        .tag = random_below(random, 30) ? "get" : "scan"};
    const bool slow[] = {[WARM_UP] = index < 30,
                         [BURST] = index >= 1000 && index < 1030,
                         [EVERY] = index % 25 == 3 || !random_below(random, 300),
                         [THREAD] = fate.thread == 2 && !random_below(random, 10),
                         [VALUE] = fate.value == 7,
                         [TAG] = *fate.tag == 's'};
    fate.extra_ns = slow[pattern] ? 50000 + (int64_t)random_below(random, 5000) : 0;
    return fate;
}

Test(why, finds_each_kind_of_cluster_and_no_other)
{
    static const char *const expected[] = {
        "(warm-up)",    "one burst",     "every 25 transactions, about every 25.0 ms",
        "on thread 3,", "data(b) == 7,", "tag(c) == \"scan\""};
    for (pattern = WARM_UP; pattern <= TAG; pattern++) {
        json_t *route = explain((struct plan){patterned});
        assert_contains(text_at(route, "clusters.0.text"), expected[pattern]);
        cr_assert_eq(json_array_size(json_at(route, "clusters")), 1);
    }
}

Test(why, finds_a_period_in_time_among_uneven_arrivals)
{
    struct script *script = script_open("t.lap");
    uint64_t random = 1;
    for (int64_t at = 0, due = 10000000; at < 400000000;) {
        at += 10000 + (int64_t)random_below(&random, 200000);
        const int64_t ns = at >= due ? 90000 : 1000;
        due += at >= due ? 10000000 : 0;
        script_add(script, "1 %" PRId64 " begin a; 1 %" PRId64 " end b", at, at + ns);
        at += ns;
    }
    script_close(script);
    json_t *cluster = json_at(sh_json("nanolap why t.lap --json"), "routes.0.clusters.0");
    cr_assert_float_eq(number_at(cluster, "period_ns"), 1e7, 1e5);
    cr_assert(json_is_null(json_at(cluster, "every")));
}

Test(why, a_short_stall_anywhere_every_4_ms_is_likened_to_the_timer_tick)
{
    struct script *script = script_open("t.lap");
    uint64_t random = 1;
    for (int at = 0, due = 4000000; at < 200000000;) {
        at += 10000 + (int)random_below(&random, 100000);
        const int stall = at >= due ? 8000 : 0, early = (due / 4000000) % 2 * stall;
        due += stall ? 4000000 : 0;
        script_add(script, "1 %d begin a; 1 %d probe b; 1 %d end c", at, at + 1000 + early,
                   at + 2000 + stall);
    }
    script_close(script);
    assert_contains(text_at(sh_json("nanolap why t.lap --json"), "routes.0.clusters.0.text"),
                    "every 4.00 ms, like the kernel's timer tick");
}

Test(why, names_what_the_resuming_thread_did_meanwhile)
{
    struct script *script = script_open("t.lap");
    script_add(script, "2 0 os watched");
    for (int i = 0, at = 1000; i < 1000; i++, at += 200000) {
        const int wait = i % 50 == 9 ? 100000 : 500;
        script_add(script, "1 %d begin a; 1 %d suspend queued %d", at, at + 1000, i);
        if (wait > 500)
            script_add(script,
                       "2 %d scope flush; 2 %d os blocked; 2 %d os running; 2 %d scope_end flush",
                       at, at + 1000, at + 61000, at + 91000);
        script_add(script, "2 %d resume dequeued %d; 2 %d end z", at + 1000 + wait, i,
                   at + 2000 + wait);
    }
    script_close(script);
    json_t *route = json_at(sh_json("nanolap why t.lap t.lap --json"), "routes.0");
    assert_first(route, "queued", "queued");
    json_t *meanwhile = json_at(route, "segments.0.meanwhile");
    cr_assert_eq(number_at(meanwhile, "tid"), 2);
    cr_assert_str_eq(text_at(meanwhile, "activities.0.from"), "flush.begin");
    cr_assert_float_eq(number_at(meanwhile, "activities.0.share"), 0.9, 1e-9);
    cr_assert_float_eq(number_at(meanwhile, "blocked_share"), 0.6, 1e-9);
    assert_contains(text_at(route, "headline"), "queued behind flush.begin -> flush.end");
    route = json_at(sh_json("nanolap why t.lap --route a,z --json"), "routes.0");
    assert_first(route, "a", "queued");
    assert_contains(text_at(route, "headline"), "queued behind flush.begin -> flush.end");
}

Test(why, a_tail_that_is_another_route_is_explained_across_routes)
{
    struct script *script = script_open("t.lap");
    for (int i = 0, at = 0; i < 1000; i++, at += 100000) {
        script_add(script, "1 %d begin a", at);
        if (i % 50 == 0)
            script_add(script, "1 %d probe retry", at + 1000);
        script_add(script, "1 %d end z", at + (i % 50 ? 1000 : 50000));
    }
    script_close(script);
    json_t *why = sh_json("nanolap why t.lap --json");
    cr_assert_str_eq(text_at(why, "overall.segments.0.from"), "retry");
    cr_assert_str_eq(text_at(why, "routes.0.probes.1"), "retry");
    cr_assert_eq(number_at(why, "routes.0.tail_share"), 1);
    assert_contains(sh_ok("nanolap why t.lap --all --by 'has(retry)'"), "is in retry -> z");
}
