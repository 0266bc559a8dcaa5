/* A program that records itself, and asserts on its own transactions. */
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>

#include "check.h"

static _Atomic int64_t seen;

static void check_order(const struct nanolap_timeline *timeline, void *context)
{
    const struct nanolap_point *points = timeline->points;
    CHECK(context == &seen && timeline->point_count == 3 && timeline->pid == (uint32_t)getpid());
    CHECK(!strcmp(points[0].name, "received") && !strcmp(points[2].name, "sent"));
    CHECK(points[0].data_count == 0 && points[1].data_count == 1 && points[1].data[0] == seen);
    CHECK(points[0].at_ns == 0 && points[1].at_ns <= points[2].at_ns);
    CHECK(points[2].at_ns == timeline->total_ns && timeline->start_ns > 0);
    CHECK(timeline->id == (uint64_t)++seen && points[0].tid == (uint32_t)getpid());
}

static void in_order(void)
{
    CHECK(START(.path = "t.lap", .callback = check_order, .context = &seen) == 0);
    CHECK(nanolap_prepare_thread() == 0);
    for (int64_t done = 0; done < 1000; done += 100) {
        transact(done, 100);
        CHECK(nanolap_flush() == 0 && seen == done + 100);
    }
    transact(1000, 100000);
    NANOLAP_BEGIN(heartbeat);
    NANOLAP_CANCEL(ignored);
    NANOLAP_BEGIN(unfinished);
    CHECK(statistics().is_recording && nanolap_stop() == 0 && seen == 101000);
    const struct nanolap_statistics last = statistics();
    CHECK(last.events == 303003 && !last.lost_events && last.threads == 1 && !last.is_recording);
    CHECK(last.transactions == 101000 && last.cancelled == 1 && last.incomplete == 1);
}

static void *resume(void *unused)
{
    NANOLAP_RESUME(dequeued, 7);
    {
        NANOLAP_SCOPE(send);
        NANOLAP_TAG(command, "exactly 16 bytes and more", 25);
    }
    NANOLAP_END(replied);
    return unused;
}

static void check_handoff(const struct nanolap_timeline *timeline, void *unused)
{
    (void)unused;
    const struct nanolap_point *points = timeline->points;
    CHECK(timeline->point_count == 8 && points[1].data[0] == -1 && points[1].data[1] == INT64_MAX);
    CHECK(points[3].follows_handoff && !points[2].follows_handoff && !points[2].data_count);
    CHECK(points[3].tid != points[2].tid && points[3].at_ns - points[2].at_ns > 1.9e6);
    CHECK(!strcmp(points[4].name, "send.begin") && !strcmp(points[5].tag, "exactly 16 bytes"));
    int64_t delta;
    double value;
    CHECK(!*timeline->counter_names &&
          nanolap_counter(timeline, "cycles", 0, 1, &delta) == -ENOENT);
    CHECK(nanolap_metric(timeline, "ipc", 0, 7, &value) == -ENOENT);
    CHECK(nanolap_metric(timeline, "ipc", 0, 8, &value) == -EINVAL);
    CHECK(nanolap_os_state(timeline, 2, 3, &(struct nanolap_os_state){0}) == -ENODATA);
    seen++;
}

static void across_threads(void)
{
    CHECK(START(.callback = check_handoff, .where = "has(queued)") == 0);
    transact(0, 5);
    NANOLAP_BEGIN(accepted);
    NANOLAP_DATA2(range, -1, INT64_MAX);
    NANOLAP_SUSPEND(queued, 7);
    usleep(2000);
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, resume, NULL) == 0 && pthread_join(thread, NULL) == 0);
    CHECK(nanolap_stop() == 0 && seen == 1 && statistics().transactions == 6);
    CHECK(statistics().trace_bytes == 0 && access("nanolap.lap", F_OK) != 0);
}

static void check_sleep(const struct nanolap_timeline *timeline, void *unused)
{
    (void)unused;
    struct nanolap_os_state state;
    const int status = nanolap_os_state(timeline, 0, 1, &state);
    CHECK(status == -ENODATA || (status == 0 && state.switches > 0 && state.blocked_ns > 1e6));
    puts(status ? "unwatched" : "blocked");
}

static void sleeping(void)
{
    CHECK(START(.path = "t.lap", .callback = check_sleep) == 0);
    CHECK(nanolap_prepare_thread() == 0 && nanolap_flush() == 0 && nanolap_flush() == 0);
    NANOLAP_BEGIN(dozed);
    usleep(20000);
    NANOLAP_END(woke);
    CHECK(nanolap_stop() == 0);
}

static void note_length(const struct nanolap_timeline *timeline, void *unused)
{
    (void)unused;
    seen = (int64_t)timeline->point_count;
}

static int64_t length_now(void)
{
    seen = 0;
    transact(0, 1);
    CHECK(nanolap_flush() == 0);
    return seen;
}

static void toggling(void)
{
    CHECK(START(.callback = note_length, .probes = "received, s?nt") == 0 && length_now() == 2);
    CHECK(nanolap_enable("decoded,decodde") == -ENOENT && length_now() == 2);
    CHECK(strstr(nanolap_error(), "Did you mean 'decoded'") && nanolap_enable(NULL) == -ENOENT);
    CHECK(nanolap_enable("dec*") == 0 && length_now() == 3);
    CHECK(nanolap_disable("*") == 0 && length_now() == 0 && nanolap_stop() == 0);
    CHECK(START(.callback = note_length, .probes = "") == 0 && length_now() == 0);
    CHECK(nanolap_stop() == 0 && nanolap_enable("check.h:*") == 0);
    CHECK(START(.callback = note_length, .probes = "") == 0 && length_now() == 3);
}

static void check_cpu(const struct nanolap_timeline *timeline, void *cpu)
{
    (void)timeline;
    cpu_set_t allowed;
    CHECK(sched_getaffinity(0, sizeof(allowed), &allowed) == 0 && CPU_COUNT(&allowed) == 1);
    CHECK(sched_getcpu() == *(int *)cpu);
    seen++;
}

static void pinned(void)
{
    int cpu = sched_getcpu();
    CHECK(START(.callback = check_cpu, .context = &cpu, .cpu = cpu, .is_pinned = true) == 0);
    transact(0, 1);
    CHECK(nanolap_flush() == 0 && seen == 1);
    char command[200];
    snprintf(command, sizeof(command),
             "cat $(grep -l 'Name:.nanolap-collect' /proc/%d/task/*/status) | "
             "grep -q 'Cpus_allowed_list:.%d$'",
             getpid(), cpu);
    CHECK(system(command) == 0);
}

static void refusing(void)
{
    errno = EDOM;
    CHECK(!*nanolap_error() && nanolap_stop() == -ESRCH && nanolap_flush() == -ESRCH);
    CHECK(nanolap_statistics(&(struct nanolap_statistics){.size = 16}) == -ESRCH);
    CHECK(START(.path = "t.lap", .cpu = 1000) == -EINVAL && strstr(nanolap_error(), "CPU 1000"));
    CHECK(START(.path = "t.lap", .buffer_bytes = 1) == -EINVAL);
    CHECK(START(.path = "t.lap", .probes = "nothing") == -ENOENT);
    CHECK(START(.path = "t.lap", .callback = note_length, .where = "total >") == -EINVAL);
    CHECK(START(.path = "t.lap", .keep = "has(snet)") == -ENOENT &&
          strstr(nanolap_error(), "sent"));
    CHECK(START(.path = "t.lap", .max_bytes = 1) == -EINVAL && nanolap_snapshot() == -ESRCH);
    CHECK(START(.path = "t.lap", .counters = "cyclse") < 0 && strstr(nanolap_error(), "cycles"));
    CHECK(START(.path = "t.lap", .counters = "allocations") == -ENOTSUP);
    CHECK(START(.path = "no/t.lap") == -ENOENT && strstr(nanolap_error(), "no/t.lap"));
    CHECK(START(.path = "/dev/full") == -ENOSPC && START(.path = "-") == -EINVAL);
    CHECK(errno == EDOM);
    struct {
        struct nanolap_options known;
        int64_t later;
    } newer = {{.size = sizeof(newer), .callback = note_length}, 1};
    CHECK(nanolap_start(&newer.known) == -E2BIG);
    newer.later = 0;
    CHECK(nanolap_start(&newer.known) == 0 && START(.path = "t.lap") == -EBUSY);
    CHECK(nanolap_stop() == 0);
    CHECK(nanolap_stop() == -ESRCH);
}

static void by_default(void)
{
    CHECK(nanolap_start(NULL) == 0 && chdir("/") == 0);
    transact(0, 10);
    CHECK(nanolap_stop() == 0 && statistics().transactions == -1);
}

static void recorded(void)
{
    CHECK(START(.path = "mine.lap") == -EBUSY && strstr(nanolap_error(), "nanolap command"));
    transact(0, 10);
    CHECK(nanolap_disable("*") == 0);
    transact(0, 10);
}

static void listening(void)
{
    CHECK(nanolap_listen() == 0);
    CHECK(nanolap_listen() == 0 && system("nanolap enable -p $PPID received,sent") == 0);
    CHECK(START(.callback = note_length, .probes = "") == 0 && length_now() == 2);
    CHECK(system("nanolap record -p $PPID -d 10ms") != 0 && length_now() == 2);
}

static void unrecoverable_while_alive(void)
{
    CHECK(START(.path = "t.lap") == 0);
    transact(0, 10);
    CHECK(system("nanolap recover t.lap 2>&1 | grep -q 'still being recorded'") == 0);
}

static void check_faults(const struct nanolap_timeline *timeline, void *unused)
{
    (void)unused;
    int64_t faults;
    CHECK(!strcmp(timeline->counter_names[0], "page-faults") && !timeline->counter_names[1]);
    CHECK(nanolap_counter(timeline, "page-faults", 0, 1, &faults) == 0 && faults >= 20);
    CHECK(nanolap_counter(timeline, "page-faults", 1, 2, &faults) == 0 && faults < 5);
    seen++;
}

static void counting(void)
{
    const size_t page = (size_t)getpagesize();
    char *fresh = mmap(NULL, 20 * page, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    CHECK(START(.callback = check_faults, .counters = "page-faults") == 0);
    NANOLAP_BEGIN(untouched);
    memset(fresh, 1, 20 * page);
    NANOLAP_PROBE(touched);
    NANOLAP_END(left);
    CHECK(nanolap_stop() == 0 && seen == 1);
}

static void print_metrics(const struct nanolap_timeline *timeline, void *unused)
{
    (void)unused;
    for (const char *const *name = timeline->metric_names; *name; name++) {
        double value;
        const int status = nanolap_metric(timeline, *name, 0, timeline->point_count - 1, &value);
        CHECK(status == 0 || status == -ENODATA);
        if (status == 0)
            printf("%s %.4f\n", *name, value);
    }
}

/* Under fake_pmu.c. */
__attribute__((weak)) void fake_pmu_work(long units);

static void measuring(void)
{
    CHECK(START(.path = "t.lap", .callback = print_metrics, .counters = "cycles,instructions") ==
          0);
    NANOLAP_BEGIN(idle);
    fake_pmu_work(1000);
    NANOLAP_END(worked);
    CHECK(nanolap_stop() == 0);
}

static void take_snapshot(const struct nanolap_timeline *timeline, void *unused)
{
    (void)timeline, (void)unused;
    seen += nanolap_snapshot() == 0;
}

static void flying(void)
{
    CHECK(START(.path = "t.lap", .keep = "data(decoded) == 7", .window_ns = -1) == 0);
    transact(0, 10000);
    CHECK(!statistics().is_recoverable && nanolap_stop() == 0);
    CHECK(START(.path = "snapshot.lap", .keep = "total > 100s", .callback = take_snapshot,
                .where = "data(decoded) == 99") == 0);
    transact(0, 100);
    CHECK(nanolap_flush() == 0 && seen == 1 && nanolap_stop() == 0);
    CHECK(START(.path = "bounded.lap", .max_bytes = 256 << 10) == 0 && chdir("/") == 0);
    for (int i = 0; i < 30; i++) {
        transact(0, 10000);
        CHECK(nanolap_flush() == 0 && statistics().trace_bytes <= 256 << 10);
    }
}

static void snapshot_by_command(void)
{
    transact(0, 100);
    CHECK(nanolap_snapshot() == 0);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {CASE(in_order),
                                             CASE(across_threads),
                                             CASE(sleeping),
                                             CASE(toggling),
                                             CASE(pinned),
                                             CASE(refusing),
                                             CASE(by_default),
                                             CASE(recorded),
                                             CASE(listening),
                                             CASE(counting),
                                             CASE(measuring),
                                             CASE(flying),
                                             CASE(snapshot_by_command),
                                             CASE(unrecoverable_while_alive),
                                             {0}};
    return run_case(cases, argv[argc - 1]);
}
