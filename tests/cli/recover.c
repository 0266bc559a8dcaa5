#include <signal.h>
#include <stdio.h>

#include "session/leftovers.h"
#include "tests/programs/crash.h"
#include "tests/support/linked.h"
#include "tests/support/random.h"
#include "timeline/query.h"

struct audit {
    int64_t next[CRASH_LANES];
};

static int take(void *context, const struct timeline *timeline, uint32_t category)
{
    (void)category;
    struct audit *audit = context;
    const int64_t lane = timeline->points[1].data[0], number = timeline->points[1].data[1];
    if (timeline->count != 3 || lane < 0 || lane >= CRASH_LANES)
        cr_assert_fail("a transaction was spliced");
    if (lane && number < audit->next[lane]) /* lane 0 has many threads, which come in any order */
        cr_assert_fail("transaction %ld came twice, or late", number);
    audit->next[lane] = MAX(audit->next[lane], number + 1);
    return 0;
}

static void crash(int number, int64_t us, int64_t buffer_bytes)
{
    const struct result result = sh("./crash %d %ld %ld; exit $?", number, us, buffer_bytes);
    if (result.status == 77)
        cr_skip_test("there is no System V shared memory here");
    cr_assert_eq(result.status, 128 + number, "%s", result.err);
}

/* Each lane may have been in the middle of one more transaction. */
static void assert_all_is_there(const char *path)
{
    struct crash_lane lanes[CRASH_LANES];
    FILE *file = fopen("fired", "r");
    cr_assert(file && fread(lanes, sizeof(lanes), 1, file) == 1 && fclose(file) == 0);
    struct audit audit = {0};
    struct query query = {.handler = take, .context = &audit};
    struct error error;
    cr_assert_eq(query_read(&query, path, &error), 0, "%s", error.text);
    const struct catalog *catalog = query.catalogs.items[0];
    cr_assert_not(catalog_damage(catalog, &error), "%s", error.text);
    int64_t done = 0, numbered = 0;
    for (size_t i = 0; i < CRASH_LANES; i++) {
        done += lanes[i].done;
        numbered += audit.next[i];
    }
    const int64_t surplus = (int64_t)(catalog->events + catalog->lost_events) - 3 * done;
    cr_assert(surplus >= 0 && surplus <= 3 * CRASH_LANES, "%ld events too many", surplus);
    if (!catalog->lost_events)
        cr_assert(numbered >= done && query.tally.transactions == (uint64_t)numbered,
                  "%lu transactions of %ld", query.tally.transactions, numbered);
    query_free(&query);
}

Test(recover, nothing_is_missing_or_doubled_wherever_the_program_dies)
{
    build_linked("crash");
    const char *rounds = getenv("NANOLAP_CRASHES");
    uint64_t seed = 4;
    for (long left = rounds ? strtol(rounds, NULL, 10) : 12; left; left--) {
        const int64_t us = (int64_t)random_below(&seed, 30000);
        crash(left % 4 ? SIGKILL : SIGSEGV, us, POOL_BUFFER_MIN << left % 3 * 3);
        sh_ok("nanolap recover t.lap");
        assert_all_is_there("t.lap");
    }
}

Test(recover, a_report_points_to_it_and_a_renamed_trace_is_found)
{
    build_linked("crash");
    crash(SIGKILL, 20000, 0);
    assert_contains(sh("nanolap report t.lap").err, "'nanolap recover'");
    assert_contains(sh_ok("nanolap recover"), sh_ok("printf %%s \"$(pwd -P)/t.lap (process\""));
    sh_ok("mv t.lap crashed.lap && cp fired kept && mv start.lap early.lap");
    crash(SIGKILL, 20000, 0); /* whose start frees what the first no longer needs */
    sh_ok("nanolap recover t.lap && mv kept fired");
    cr_assert_eq(sh("nanolap recover early.lap").status, 2);
    const struct result limited = sh("trap '' XFSZ; ulimit -f 1; nanolap recover crashed.lap");
    assert_contains(limited.err, "kept for another try");
    sh_ok("cp crashed.lap copy.lap");
    cr_assert_geq(number_at(sh_json("nanolap recover --json crashed.lap"), "0.events"), 0);
    assert_all_is_there("crashed.lap");
    assert_contains(sh("nanolap recover crashed.lap").err, "nothing to recover");
    assert_contains(sh("nanolap recover copy.lap").err, "its rings are gone");
    sh_ok("! nanolap recover | grep -F \"$(pwd -P)\"");
}

Test(recover, a_live_trace_is_left_alone_and_a_good_end_leaves_nothing)
{
    build_linked("session");
    sh_ok("./session unrecoverable_while_alive");
    assert_whole_trace("t.lap", 10);
    json_t *report = sh_json("nanolap report --json t.lap");
    const char *rings = json_string_value(json_at(report, "recordings.0.info.rings"));
    cr_assert(rings);
    sh_ok("! awk '{ print $2 }' /proc/sysvipc/shm | grep -x %s", rings);
    assert_contains(sh("echo text > text; nanolap recover text").err, "not a nanolap trace");
}

/* In an IPC namespace, since a sweep would take the other tests' rings. */
Test(recover, rings_that_nobody_recovers_do_not_pile_up)
{
    if (sh("unshare -ri true").status)
        cr_skip_test("namespaces are not allowed here");
    build_linked("crash");
    json_t *figures =
        sh_json("unshare -ri bash -c 'for i in {1..%d}; do ./crash 9 0 0; done; "
                "echo [$(nanolap recover | wc -l), $(awk \"{ n += \\$15 } END { print n }\" "
                "/proc/sysvipc/shm), $(nanolap recover --discard >/dev/null; "
                "nanolap recover | wc -l)]'",
                LEFTOVERS_KEPT + 4);
    cr_assert_eq(number_at(figures, "0"), LEFTOVERS_KEPT + 1);
    cr_assert_lt(number_at(figures, "1"), 2 * POOL_BUFFER_USUAL);
    cr_assert_eq(number_at(figures, "2"), 0);
}
