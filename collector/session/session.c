/* The collector thread. It looks at the announcements each millisecond, but makes a pass only when
 * enough is waiting, since longer blocks pack better. */
#include "session/session.h"

#include <linux/futex.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "runtime/pool_list.h"
#include "runtime/unchecked.h"
#include "session/collector.h"
#include "session/counters.h"
#include "session/facts.h"
#include "session/shared_pool.h"

enum {
    POLL_NS = 1000000,
    PASS_NS = 100000000,
    PASS_WORDS = 4 * LARGE_CHUNK_WORDS,
    HOT_WORD_NS = 2000,
};

struct session {
    struct pool_source source;
    int64_t pass_ns;
    int (*snapshot)(void *context);
    void *snapshot_context;
    uint32_t snapshots_done;
    pthread_t thread;
    /* The kernel clears the pool's `collector` through this if the thread dies. */
    struct robust_list_head robust_head;
    struct robust_list robust_entry;

    pthread_mutex_t lock; /* for what follows */
    pthread_cond_t asked, answered;
    uint64_t flushes_asked, flushes_done;
    bool has_started, is_stopping, has_finished, is_joined;
    struct session_totals totals;

    struct collector collector;
};

static void claim_pool(struct session *session)
{
    _Atomic uint32_t *word = &session->collector.pool.header->collector;
    session->robust_entry.next = &session->robust_head.list;
    session->robust_head =
        (struct robust_list_head){{&session->robust_entry},
                                  (long)((uintptr_t)word - (uintptr_t)&session->robust_entry),
                                  NULL};
    syscall(SYS_set_robust_list, &session->robust_head, sizeof(session->robust_head));
    *word = (uint32_t)gettid();
}

/* Passes come quickly at first, so that a recording shows its first events at once. */
static bool pass_is_due(const struct session *session)
{
    const struct collector *collector = &session->collector;
    const int64_t age_ns = collector->now_ns - collector->timebase.origin.raw_ns;
    const size_t buffer_words =
        (size_t)cell_count(&collector->pool, CELL_LARGE) * LARGE_CHUNK_WORDS;
    /* No more is announced once the pool is used up, however much there is to do. */
    const bool is_pressed =
        collector->watermark < collector->now_ticks ||
        (collector->waiting_words && !pool_free_count(&collector->pool, CELL_LARGE));
    return collector->waiting_words >= MIN(PASS_WORDS, buffer_words / 8) ||
           clock_ns(CLOCK_MONOTONIC_RAW) - collector->now_ns >=
               MIN(age_ns / 2, is_pressed ? POLL_NS : session->pass_ns);
}

/* Called and left with the lock held. */
static void wait_for_work(struct session *session)
{
    while (!session->is_stopping && session->flushes_asked == session->flushes_done) {
        pthread_mutex_unlock(&session->lock);
        roster_admit(&session->collector);
        os_watch_collect(&session->collector);
        pthread_mutex_lock(&session->lock);
        if (pass_is_due(session))
            return;
        const struct timespec until = timespec_of(clock_ns(CLOCK_MONOTONIC) + POLL_NS);
        pthread_cond_clockwait(&session->asked, &session->lock, CLOCK_MONOTONIC, &until);
    }
}

static void make_pass(struct session *session, bool must_flush, bool is_last, int64_t *flushed_ns)
{
    struct collector *collector = &session->collector;
    const uint32_t snapshots_asked = collector->pool.header->snapshots_asked;
    const bool is_snapshot = session->snapshot && snapshots_asked != session->snapshots_done;
    collector->has_news |= is_snapshot;
    collector_pass(collector, is_last);
    if (is_last)
        collector_write(collector, &(struct record){RECORD_STOP, .ticks = collector->now_ticks});
    else
        journal_commit(collector);
    const int64_t age_ns = *flushed_ns - collector->timebase.origin.raw_ns;
    if (must_flush || is_last || is_snapshot ||
        collector->now_ns - *flushed_ns >= MIN(age_ns / 2, session->pass_ns)) {
        trace_flush(&collector->writer);
        *flushed_ns = collector->now_ns;
    }
    if (is_snapshot && !collector->writer.status)
        collector->writer.status = session->snapshot(session->snapshot_context);
    if (is_snapshot && !collector->writer.status)
        collector->pool.header->snapshots_done = session->snapshots_done = snapshots_asked;
    collector->totals.bytes = collector->writer.bytes;
    collector->totals.status = collector->writer.status;
}

static void *collect(void *context)
{
    THREAD_UNCHECKED;
    struct session *session = context;
    struct collector *collector = &session->collector;
    prctl(PR_SET_NAME, "nanolap-collect");
    claim_pool(session);
    pthread_mutex_lock(&session->lock);
    session->has_started = true;
    pthread_cond_broadcast(&session->answered);
    pthread_mutex_unlock(&session->lock);

    struct pmu_group group = {0};
    const int64_t counter_cost_ps = counters_measure(&collector->pool.settings, &group);
    struct record clock = timebase_calibrate(&collector->timebase, &collector->pool.settings);
    clock.clock.counter_cost_ps = counter_cost_ps;
    collector_write(collector, &clock);
    int64_t flushed_ns = 0;
    pthread_mutex_lock(&session->lock);
    while (!session->has_finished) {
        wait_for_work(session);
        const uint64_t asked = session->flushes_asked;
        const bool must_flush = asked != session->flushes_done, is_last = session->is_stopping;
        pthread_mutex_unlock(&session->lock);
        make_pass(session, must_flush, is_last, &flushed_ns);
        pthread_mutex_lock(&session->lock);
        session->totals = collector->totals;
        session->flushes_done = asked;
        session->has_finished = is_last || collector->totals.status;
        pthread_cond_broadcast(&session->answered);
    }
    journal_close(collector);
    collector->pool.header->collector = 0;
    pthread_mutex_unlock(&session->lock);
    pmu_group_close(&group);
    return NULL;
}

static int open_pool(struct session *session, const struct session_options *options,
                     struct error *error)
{
    struct collector *collector = &session->collector;
    const enum clock_source source = options->clock == CLOCK_CHOICE_AUTO  ? timebase_best_source()
                                     : options->clock == CLOCK_CHOICE_CPU ? CLOCK_SOURCE_CPU
                                                                          : CLOCK_SOURCE_KERNEL;
    timebase_start(&collector->timebase, source);
    struct pool_settings settings = {
        .clock = source,
        .fence = options->fence,
        .hot_ticks = (uint32_t)(HOT_WORD_NS * collector->timebase.ticks_per_ns)};
    counters_configure(options->counters, collector->timebase.ticks_per_ns, &settings);
    return shared_pool_create(&collector->pool, &session->source, options, &settings, error);
}

int session_thread_failed(int status, int cpu, struct error *error)
{
    if (status == -EINVAL && cpu >= 0)
        return error_set(error, EINVAL,
                         "cannot run the collector on CPU %d: there is no such "
                         "CPU, or it is not allowed",
                         cpu);
    if (status < 0)
        return error_set(error, -status, "cannot start the collector: %s", strerror(-status));
    return 0;
}

static int start_thread(struct session *session, const struct session_options *options,
                        struct error *error)
{
    struct collector *collector = &session->collector;
    collector->writer =
        (struct trace_writer){.output = options->output, .context = options->context};
    session->snapshot = options->snapshot;
    session->snapshot_context = options->snapshot_context;
    collector->pool.header->takes_snapshots = options->snapshot != NULL;
    facts_write(&collector->writer, options, collector->timebase.source);
    counters_describe(options->counters, &collector->writer);
    os_watch_open(collector, options->os_scope);
    /* A machine's first perf event takes over 10 ms to open, which is no part of the run. */
    timebase_move_origin(&collector->timebase);
    int status = collector_open(collector);
    if (collector->pool.is_lasting)
        journal_open(collector, session->source.shm_id, options->recoverable_path);
    if (status == 0)
        status = system_start_thread(&session->thread, options->cpu, collect, session);
    if (status < 0)
        return session_thread_failed(status, options->cpu, error);
    pthread_mutex_lock(&session->lock);
    while (!session->has_started)
        pthread_cond_wait(&session->answered, &session->lock);
    pthread_mutex_unlock(&session->lock);
    return 0;
}

int session_start(const struct session_options *options, struct session **started,
                  struct error *error)
{
    struct session *session = calloc(1, sizeof(*session));
    if (!session)
        return error_set(error, ENOMEM, "cannot start the collector: out of memory");
    session->pass_ns = options->pass_ns ? options->pass_ns : PASS_NS;
    pthread_mutex_init(&session->lock, NULL);
    pthread_cond_init(&session->asked, NULL);
    pthread_cond_init(&session->answered, NULL);
    int status = open_pool(session, options, error);
    if (status < 0) {
        free(session);
        return status;
    }
    status = start_thread(session, options, error);
    if (status < 0) {
        session->is_joined = true;
        session_free(session);
        return status;
    }
    *started = session;
    return 0;
}

struct pool_source session_source(const struct session *session)
{
    return session->source;
}

const struct pool *session_pool(const struct session *session)
{
    return &session->collector.pool;
}

int session_flush(struct session *session)
{
    pthread_mutex_lock(&session->lock);
    const uint64_t mine = ++session->flushes_asked;
    pthread_cond_signal(&session->asked);
    while (session->flushes_done < mine && !session->has_finished)
        pthread_cond_wait(&session->answered, &session->lock);
    const int status = session->totals.status;
    pthread_mutex_unlock(&session->lock);
    return status;
}

struct session_totals session_totals(struct session *session)
{
    pthread_mutex_lock(&session->lock);
    const struct session_totals totals = session->totals;
    pthread_mutex_unlock(&session->lock);
    return totals;
}

int session_stop(struct session *session)
{
    pthread_mutex_lock(&session->lock);
    const bool is_joined = session->is_joined;
    session->is_stopping = session->is_joined = true;
    pthread_cond_signal(&session->asked);
    pthread_mutex_unlock(&session->lock);
    if (!is_joined)
        pthread_join(session->thread, NULL);
    return session_totals(session).status;
}

void session_free(struct session *session)
{
    session_stop(session);
    collector_close(&session->collector);
    shared_pool_destroy(&session->collector.pool, session->source);
    free(session);
}
