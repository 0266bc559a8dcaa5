/* A summary that a second thread fills, against one that is filled a timeline at a time. */
#include <errno.h>

#include "base/relay.h"
#include "tests/support/random.h"
#include "tests/support/script.h"
#include "tests/support/shell.h"
#include "timeline/feed.h"
#include "timeline/summary_codec.h"

struct workload {
    unsigned routes;
    bool counters;
    struct query_options options;
};

static void point_add(struct script *script, const struct workload *workload, uint64_t *random,
                      int thread, const char *what)
{
    static int64_t ticks, cycles, instructions;
    ticks += 1 + (int64_t)random_below(random, 3000);
    cycles += (int64_t)random_below(random, 500);
    instructions += (int64_t)random_below(random, 900);
    if (!workload->counters)
        script_add(script, "%d %ld %s", thread, ticks, what);
    else if (random_below(random, 50))
        script_add(script, "%d %ld %s | %ld %ld 0", thread, ticks, what, cycles, instructions);
    else
        script_add(script, "%d %ld %s | %ld - 0", thread, ticks, what, cycles);
}

/* Several batches' worth, with one transaction that is larger than a batch. */
static void trace_make(const struct workload *workload, uint64_t random)
{
    static const char *const steps[] = {"probe a", "probe b", "probe c", "probe d"};
    struct script *script = script_open("t.lap");
    if (workload->counters)
        script_add(script, "counter cycles; counter instructions; counter page-faults");
    for (int i = 0; i < 16000; i++) {
        const int last_thread = 1 + (random_below(&random, 4) == 0);
        point_add(script, workload, &random, 1, "begin in");
        for (uint64_t route = random_below(&random, workload->routes); route; route /= 4)
            point_add(script, workload, &random, 1, steps[route % 4]);
        for (int k = 0; i == 15000 && !workload->counters && k < 35000; k++)
            point_add(script, workload, &random, 1, steps[0]);
        if (last_thread == 2) {
            point_add(script, workload, &random, 1, "suspend queued 7");
            point_add(script, workload, &random, 2, "resume dequeued 7");
        }
        point_add(script, workload, &random, last_thread, "end out");
    }
    script_close(script);
}

static struct summary_bytes summarise(const struct workload *workload, bool fed)
{
    struct summary summary = {0};
    struct query query = {workload->options, fed ? NULL : summary_add, .context = &summary};
    struct error error;
    for (int trace = 0; trace < 2; trace++)
        cr_assert_eq(fed ? feed_read(&query, &summary, "t.lap", &error)
                         : query_read(&query, "t.lap", &error),
                     0, "%s", error.text);
    cr_assert_eq(summary_finish(&summary), 0);
    cr_assert(query.selected > 20000 && summary.total.ns.count == query.selected);
    struct summary_bytes bytes = {0};
    const struct summary_tables tables = {&query.names, &query.categories,
                                          query.catalogs.items[0]->metrics};
    cr_assert_eq(summary_encode(&summary, tables, NULL, &bytes), 0);
    summary_free(&summary);
    query_free(&query);
    return bytes;
}

Test(feed, a_second_thread_changes_no_bit_of_a_summary)
{
    static const struct workload workloads[] = {
        {20, false},
        {2000, false, {.by = "has(queued)", .metrics = {{"twice=2*ns"}, 1}}},
        {20, true, {.where = "ipc > 1 || has(b)", .os = true}},
    };
    if (!relay_has_core())
        cr_skip_test("there is only one core");
    for (size_t i = 0; i < COUNT_OF(workloads); i++) {
        trace_make(&workloads[i], i);
        const struct summary_bytes fed = summarise(&workloads[i], true);
        const struct summary_bytes added = summarise(&workloads[i], false);
        cr_assert(fed.bytes.count == added.bytes.count &&
                      memcmp(fed.bytes.items, added.bytes.items, fed.bytes.count) == 0,
                  "workload %zu", i);
        free(fed.bytes.items);
        free(added.bytes.items);
    }
}

struct jobs {
    int slots[RELAY_SLOTS];
    int done;
};

static int job_run(void *context, size_t slot)
{
    struct jobs *jobs = context;
    return jobs->slots[slot] != jobs->done++ ? -EINVAL : jobs->done == 500 ? -ENOSPC : 0;
}

Test(feed, a_relay_runs_jobs_in_order_and_none_after_a_failure)
{
    struct jobs jobs = {0};
    struct relay relay = {job_run, &jobs};
    int passed = 0;
    do
        jobs.slots[relay.slot] = passed++;
    while (relay_pass(&relay) == 0);
    cr_assert_eq(relay_wait(&relay), -ENOSPC);
    cr_assert(jobs.done == 500 && passed < 500 + RELAY_SLOTS);
}
