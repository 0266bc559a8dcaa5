/* The flight recorder, on made-up traces: what it writes is compared with what it was given. */
#include "session/flight.h"

#include <sys/stat.h>

#include "tests/support/random.h"
#include "tests/support/script.h"
#include "tests/support/shell.h"
#include "timeline/query.h"

enum { STEP_NS = 1000000, PIECE_BYTES = 4096 };

/* What must not differ: reports but for their files' facts, and timelines but for their ids. */
#define PRELUDE                                                                \
    "set -e -o pipefail\n"                                                     \
    "figures() { nanolap report --json \"$@\" | jq -S 'del(.recordings)'; }\n" \
    "lines() { nanolap txns --json \"$@\" | sed 's/\"id\": *[0-9]*,//' | sort; }\n"

/* Every kind of trouble, on three threads, with a few keys that often clash. */
static void write_mess(uint64_t seed, int steps)
{
    static const char *const acts[] = {"begin received",      "begin received",  "probe checked",
                                       "tag command GET",     "end sent",        "end sent",
                                       "suspend queued",      "resume dequeued", "park parked",
                                       "fanout split",        "resume dequeued", "txn_scope batch",
                                       "txn_scope_end batch", "cancel idle",     "data2 priced -7"};
    static const char *const os[] = {"fault", "blocked", "preempted"};
    struct script *script = script_open("full.lap");
    script_add(script, "counter cycles; 1 1 os watched; 2 1 os watched");
    for (int64_t step = 1; step <= steps; step++) {
        const int thread = 1 + (int)random_below(&seed, 3), key = (int)random_below(&seed, 4);
        const long ticks = step * STEP_NS + (long)random_below(&seed, 1000);
        const char *act = acts[random_below(&seed, COUNT_OF(acts))];
        if (random_below(&seed, 9) == 0)
            script_add(script, "%d %ld os %s; %d %ld os running %d", thread, ticks - 9000,
                       os[key % 3], thread, ticks - 5000, key);
        if (random_below(&seed, 300) == 0)
            script_add(script, "%d %ld gap 3 %d", thread, ticks, key % 2);
        else if (random_below(&seed, 40) == 0)
            script_add(script, "%d %ld begin_at packet %ld | -", thread, ticks, ticks - 700);
        else
            script_add(script, "%d %ld %s %d | %ld", thread, ticks, act, key, ticks * 3);
        if (step % 50 == 0)
            script_add(script, "watermark %ld", step * STEP_NS - 3 * STEP_NS / 2);
    }
    script_close(script);
}

/* One transaction each millisecond. Number `slow` takes 500 us, and the others 1 or 2. */
static void write_steady(int count, int slow)
{
    struct script *script = script_open("full.lap");
    for (long i = 0; i < count; i++) {
        const long at = (i + 1) * STEP_NS, end = at + (i == slow ? 500000 : 1000 + i * 7 % 1000);
        script_add(script, "1 %ld begin a; 1 %ld data n %ld; 1 %ld end b", at, at + 10, i, end);
        script_add(script, "2 %ld scope other; 2 %ld scope_end other", at + 20, at + 30);
        if (i % 100 == 99)
            script_add(script, "watermark %ld", end + 1);
    }
    script_close(script);
}

static long size_of(const char *path)
{
    struct stat about;
    return stat(path, &about) == 0 ? about.st_size : 0;
}

/* From full.lap to flight.lap. `midway` is called after half of it. */
static struct flight_counts fly(struct flight_options options, void (*midway)(struct flight *))
{
    struct outfile file;
    struct error error;
    struct flight *flight;
    struct flight_counts counts;
    options.file = &file;
    cr_assert_eq(outfile_open(&file, "flight.lap", &error), 0);
    cr_assert_eq(flight_open(&options, &flight, &error), 0, "%s", error.text);
    FILE *full = fopen("full.lap", "re");
    uint8_t bytes[PIECE_BYTES];
    for (size_t size; (size = fread(bytes, 1, sizeof(bytes), full));) {
        cr_assert_eq(flight_feed(flight, bytes, size), 0);
        if (options.max_bytes)
            cr_assert_leq(size_of("flight.lap") + size_of("flight.lap.next.part"),
                          options.max_bytes);
        if (midway && ftell(full) > size_of("full.lap") / 2) {
            midway(flight);
            midway = NULL;
        }
    }
    fclose(full);
    cr_assert_eq(flight_close(flight, &counts), 0);
    flight_free(flight);
    cr_assert_eq(outfile_commit(&file, &error), 0);
    return counts;
}

static const char *numbers_kept(const char *path)
{
    return sh_ok("nanolap txns --json %s | jq '.points[1].data[0]' | xargs", path);
}

Test(flight, totals_are_true_and_every_timeline_is_a_real_one)
{
    for (uint64_t seed = 1; seed <= 3; seed++) {
        write_mess(seed, 6500);
        const struct flight_options options = {.keep = "total > 25ms",
                                               .window_ns = (int64_t)(seed - 1) * 5 * STEP_NS};
        const struct flight_counts counts = fly(options, NULL);
        cr_assert(counts.matches > 5 && counts.matches < counts.transactions / 5);
        sh_ok(PRELUDE "diff <(figures full.lap) <(figures flight.lap)\n"
                      "diff <(lines full.lap --where '%1$s') <(lines flight.lap --where '%1$s')\n"
                      "[ -z \"$(comm -13 <(lines full.lap) <(lines flight.lap))\" ]\n"
                      "[ $(lines flight.lap | wc -l) -lt $(lines full.lap | wc -l) ]",
              options.keep);
    }
}

Test(flight, with_no_condition_every_timeline_comes_back_with_its_os_columns)
{
    write_mess(7, 3000);
    fly((struct flight_options){0}, NULL);
    sh_ok("for f in full flight; do nanolap export --format csv $f.lap -o $f.csv || exit; done;"
          "grep -q blocked_ns full.csv && cmp full.csv flight.csv");
}

Test(flight, a_window_holds_the_neighbours_and_other_threads_events)
{
    write_steady(9000, 7000);
    fly((struct flight_options){.keep = "total > 100us", .window_ns = 2 * STEP_NS}, NULL);
    cr_assert_str_eq(numbers_kept("flight.lap"), "6998 6999 7000 7001 7002\n");
    cr_assert_eq(number_at(sh_json("nanolap tree --json flight.lap"), "nodes.0.inclusive.calls"),
                 5);
    json_t *chosen = sh_json("nanolap report --json --begin n --end b flight.lap");
    cr_assert(number_at(chosen, "transactions") == 5 && number_at(chosen, "incomplete") == 0);
}

Test(flight, a_transaction_older_than_the_history_is_kept_whole)
{
    struct script *script = script_open("full.lap");
    script_add(script, "1 5 begin a; 1 9 suspend queued 1");
    for (long second = 1; second < 30; second++)
        script_add(script, "2 %ld probe tick; watermark %ld", second * 1000000000,
                   second * 1000000000 + 1);
    script_add(script, "3 30000000000 resume dequeued 1; 3 30000000005 end b");
    script_close(script);
    fly((struct flight_options){.keep = "total > 1s"}, NULL);
    sh_ok(PRELUDE "diff <(lines full.lap) <(lines flight.lap); lines flight.lap | grep -q queued");
}

Test(flight, hand_offs_between_chosen_points_do_not_cross_from_window_to_window)
{
    script_write("full.lap", "1 100 begin a; 1 110 data n 1; 1 120 end b;"
                             "2 105 probe x; 2 110 suspend queued 7; 3 500 resume dequeued 7;"
                             "2 600 suspend queued 7; 4 910 resume dequeued 7; 4 911 probe y;"
                             "1 900 begin a; 1 910 data n 1; 1 920 end b; watermark 1000");
    fly((struct flight_options){.keep = "has(n)"}, NULL);
    json_t *chosen = sh_json("nanolap report --json --begin x --end y flight.lap");
    cr_assert_eq(number_at(chosen, "transactions"), 0);
}

static void copy_as_if_killed(struct flight *flight)
{
    (void)flight;
    sh_ok("cp flight.lap killed.lap");
}

Test(flight, the_file_is_good_at_any_time)
{
    write_steady(20000, 7000);
    fly((struct flight_options){.keep = "total > 100us"}, copy_as_if_killed);
    json_t *report = sh_json("nanolap report --json killed.lap");
    cr_assert_geq(number_at(report, "transactions"), 8000);
    cr_assert_eq(number_at(report, "recordings.0.skipped_bytes"), 0);
    cr_assert_str_eq(numbers_kept("killed.lap"), "7000\n");
}

Test(flight, either_copy_of_the_totals_may_be_torn)
{
    write_steady(6000, -1);
    fly((struct flight_options){.keep = "total > 100us"}, NULL);
    for (long back = 500; back < size_of("flight.lap") - 1000; back += size_of("flight.lap") / 5)
        cr_assert_geq(number_at(sh_json("cp flight.lap torn.lap; printf XXXX | dd of=torn.lap bs=1 "
                                        "seek=%ld conv=notrunc && nanolap report --json torn.lap",
                                        size_of("flight.lap") - back),
                                "transactions"),
                      4900);
}

static void take_snapshot(struct flight *flight)
{
    cr_assert_eq(flight_snapshot(flight), 0);
    copy_as_if_killed(flight);
}

Test(flight, a_snapshot_keeps_the_last_second_at_once)
{
    write_steady(9000, -1);
    cr_assert_eq(fly((struct flight_options){.keep = "total > 1s"}, take_snapshot).snapshots, 1);
    const long kept = strtol(sh_ok("nanolap txns --json killed.lap | wc -l"), NULL, 10);
    cr_assert(kept == 1000 || kept == 1001, "%ld", kept);
}

Test(flight, a_bound_drops_the_oldest_and_never_the_totals)
{
    write_steady(60000, 5);
    const struct flight_options options = {.max_bytes = FLIGHT_BYTES_MIN};
    const struct flight_counts counts = fly(options, NULL);
    cr_assert(counts.has_dropped && !counts.is_over_budget);
    cr_assert_gt(size_of("flight.lap"), FLIGHT_BYTES_MIN / 4);
    cr_assert_eq(size_of("flight.lap.next.part"), 0);
    sh_ok(PRELUDE "diff <(figures full.lap) <(figures flight.lap)\n"
                  "nanolap txns --json flight.lap | jq '.points[1].data[0]' > kept\n"
                  "diff kept <(seq $(head -1 kept) 59999)\n"
                  "nanolap probes flight.lap | grep -q other");
}

Test(flight, totals_are_thinned_to_fit_a_small_bound)
{
    uint64_t seed = 5;
    struct script *script = script_open("full.lap");
    for (long i = 1; i <= 30000; i++) {
        const long at = i * STEP_NS, took = 100 + (long)random_below(&seed, 400000 >> i % 8);
        script_add(script, "1 %ld begin a; 1 %ld probe p%ld; 1 %ld end b", at, at + took, i % 3,
                   at + 2 * took);
        if (i % 1000 == 0)
            script_add(script, "watermark %ld", at + STEP_NS - 1);
    }
    script_close(script);
    fly((struct flight_options){.keep = "total > 799us", .max_bytes = FLIGHT_BYTES_MIN}, NULL);
    sh_ok(PRELUDE "diff <(figures full.lap) <(figures flight.lap)");
    assert_contains(sh("nanolap report --percentiles 75 flight.lap").err, "interpolated");
}

Test(flight, other_commands_use_the_totals_or_say_that_they_cannot)
{
    write_steady(3000, 2000);
    fly((struct flight_options){.keep = "total > 100us", .window_ns = 200 * STEP_NS}, NULL);
    const struct result stored =
        sh("nanolap baseline -o b.base flight.lap && nanolap report b.base");
    assert_contains(stored.out, "3,000 transactions");
    cr_assert_null(strstr(stored.out, "only what it kept"));
    sh_ok("nanolap compare -b full.lap flight.lap --fail-if 'p50 > +1%%'");
    sh_ok("nanolap report flight.lap --html page.html && grep -q 'flight recording' page.html");
    const char *const partial[] = {"report --by 'data(n) % 2'", "txns", "why --where 'total > 0'",
                                   "tree", "export --format perfetto -o out.json"};
    for (size_t i = 0; i < COUNT_OF(partial); i++)
        assert_contains(sh_ok("nanolap %s flight.lap 2>&1", partial[i]), "only what it kept");
}

Test(flight, a_stored_flight_trace_still_opens)
{
    const char *path = "\"$NANOLAP_SOURCE/tests/traces/version1-flight.lap\"";
    json_t *report = sh_json("nanolap report --json %s", path);
    cr_assert(number_at(report, "transactions") == 34 && number_at(report, "incomplete") == 142);
    cr_assert_eq(number_at(report, "total.ns.p50"), 4999168);
    cr_assert_str_eq(sh_ok("nanolap txns --json %s | jq -sc '[length, (map(.total_ns) | add),"
                           "(map(.points[].counters.cycles) | add), (map(.points[].tid) | add)]'",
                           path),
                     "[29,344998840,935992452,288]\n");
}

/* Each has one transaction of its number in microseconds, and leaves another waiting. */
static void write_forks(long count)
{
    struct script *script = script_open("full.lap");
    for (long i = 1; i <= count; i++) {
        const long at = i * 10 * STEP_NS;
        script_add(script, "%ld/%ld %ld begin a; %ld/%ld %ld end b", i, i, at, i, i, at + i * 1000);
        script_add(script, "%ld/%ld %ld begin a", i, i, at + 5 * STEP_NS);
        script_add(script, "%ld/%ld %ld suspend q 1; %ld/%ld 0 exit", i, i, at + 6 * STEP_NS, i, i);
        script_record(script, &(struct record){RECORD_PROCESS_END, .process = {i}});
        script_add(script, "watermark %ld", at + 9 * STEP_NS);
    }
    script_close(script);
}

Test(flight, processes_that_have_ended_are_forgotten_but_keep_their_pids)
{
    write_forks(2000);
    fly((struct flight_options){.keep = "total == 1500us"}, NULL);
    sh_ok(PRELUDE "diff <(figures full.lap) <(figures flight.lap)");
    cr_assert_eq(number_at(sh_json("nanolap txns --json --begin a --end b flight.lap"), "pid"),
                 1500);
    const char *const paths[] = {"full.lap", "flight.lap"};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        struct query query = {0};
        struct error error;
        cr_assert_eq(query_open(&query, &error), 0);
        cr_assert_eq(trace_feed_file(&query.reader, paths[i], &error), 0);
        cr_assert_eq(query.reader.catalog->processes.count, 0);
        /* Before the query is closed, so by the processes' ends alone. */
        cr_assert_eq(query.tally.counts[OUTCOME_NEVER_RESUMED], i ? 0 : 2000);
        query_free(&query);
    }
}

Test(flight, why_quotes_the_percentiles_of_the_whole_run)
{
    write_steady(3000, 2000);
    fly((struct flight_options){.keep = "total > 100us", .window_ns = 20 * STEP_NS}, NULL);
    json_t *all = sh_json("nanolap why --json full.lap");
    json_t *kept = sh_json("nanolap why --json flight.lap");
    cr_assert_eq(number_at(kept, "routes.0.median_ns"), number_at(all, "routes.0.median_ns"));
    cr_assert_eq(number_at(kept, "routes.0.count"), 3000);
    assert_contains(sh_ok("nanolap why flight.lap | tr -s ' \\n' ' '"),
                    "only what it kept, 41 of them");
}

Test(flight, why_does_not_deny_a_tail_that_was_not_kept)
{
    write_steady(3000, 2000);
    fly((struct flight_options){.keep = "total > 1s"}, NULL);
    assert_contains(sh_ok("nanolap why --json flight.lap"), "not_kept");
    assert_contains(sh_ok("nanolap why flight.lap"), "the slowest took 500 us");
}

Test(flight, a_pass_larger_than_the_bound_leaves_its_timelines)
{
    struct script *script = script_open("full.lap");
    for (long i = 1; i <= 8000; i++)
        script_add(script, "%ld %ld begin a; %ld %ld end b", i, i * 10, i, i * 10 + 5);
    script_add(script, "watermark %d", STEP_NS);
    script_close(script);
    cr_assert(fly((struct flight_options){.max_bytes = FLIGHT_BYTES_MIN}, NULL).has_dropped);
    cr_assert_str_eq(sh_ok("nanolap txns --json flight.lap | tail -1 | jq .start_ns"), "80000\n");
}
