#include "session/api/courier.h"

#include <errno.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "session/api/view.h"
#include "session/live.h"
#include "session/session.h"

enum { WAITING_BYTES_MAX = 1 << 20, MUTE_LOOK_NS = 20000000 };

struct parcel {
    ARRAY(uint8_t) bytes;
};

/* The thread's own, while it runs. */
static struct reading {
    nanolap_callback callback;
    void *context;
    char *where;
    struct live live;
    struct view view;
} reading;

static pthread_t thread;
static _Atomic pid_t thread_id;
static _Atomic bool is_muted;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static struct post {
    struct parcel waiting;
    bool has_callback, is_out, is_stopping, is_host_gone;
    int status;
    struct error error;
    struct tally tally; /* its totals only */
} post;
/* These never go back, so that a flush may outlast its session. */
static uint64_t bytes_put, bytes_read;

static int deliver(void *unused, const struct timeline *timeline, uint32_t category)
{
    (void)unused, (void)category;
    if (!view_show(&reading.view, timeline))
        return -ENOMEM;
    if (!is_muted)
        reading.callback(&reading.view.shown, reading.context);
    return 0;
}

/* Called with the lock held, after some reading. */
static void publish(int status)
{
    if (status < 0 && !post.status) {
        post.error = reading.live.error;
        post.status = error_prefix(&post.error, status, "the callback has stopped");
    }
    post.tally = reading.live.query.tally;
    pthread_cond_broadcast(&changed);
}

static void read_waiting(struct parcel *spare)
{
    const struct parcel parcel = post.waiting;
    const bool is_wanted = !post.status && !is_muted;
    post.waiting = *spare;
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&lock);
    const int status =
        is_wanted ? live_feed(&reading.live, parcel.bytes.items, parcel.bytes.count) : 0;
    pthread_mutex_lock(&lock);
    bytes_read += parcel.bytes.count;
    *spare = parcel;
    spare->bytes.count = 0;
    publish(status);
}

static void *carry(void *unused)
{
    prctl(PR_SET_NAME, "nanolap-deliver");
    thread_id = gettid();
    struct parcel spare = {0};
    pthread_mutex_lock(&lock);
    while (post.waiting.bytes.count || !(post.is_stopping || post.is_host_gone)) {
        if (post.waiting.bytes.count)
            read_waiting(&spare);
        else
            pthread_cond_wait(&changed, &lock);
    }
    const bool is_host_gone = post.is_host_gone;
    const bool is_wanted = post.has_callback && !post.status && !is_muted;
    pthread_mutex_unlock(&lock);
    free(spare.bytes.items);
    if (is_host_gone)
        exit(0); /* as the last of its own threads would have, but for ours */
    const int status = is_wanted ? live_close(&reading.live, NULL) : 0;
    pthread_mutex_lock(&lock);
    publish(status);
    pthread_mutex_unlock(&lock);
    thread_id = 0;
    return unused;
}

static void reading_free(void)
{
    live_free(&reading.live);
    free(reading.view.points.items);
    free(reading.where);
}

static int reading_open(const struct nanolap_options *options, struct error *error)
{
    reading = (struct reading){.callback = options->callback, .context = options->context};
    if (options->where && !(reading.where = strdup(options->where)))
        return -ENOMEM;
    reading.live.query.options.where = reading.where;
    reading.live.query.handler = deliver;
    reading.live.query.options.os = !options->no_os_events;
    return options->callback ? live_open(&reading.live, error) : 0;
}

int courier_start(const struct nanolap_options *options, int cpu, struct error *error)
{
    if (is_muted) /* the last one's thread may still be in the callback */
        return error_set(error, ECANCELED, "the process is exiting");
    pthread_mutex_lock(&lock);
    post = (struct post){.has_callback = options->callback};
    pthread_mutex_unlock(&lock);
    int status = reading_open(options, error);
    if (status == 0)
        status = session_thread_failed(system_start_thread(&thread, cpu, carry, NULL), cpu, error);
    if (status < 0)
        reading_free();
    return status;
}

static struct timespec next_look(clockid_t clock)
{
    return timespec_of(clock_ns(clock) + MUTE_LOOK_NS);
}

static void wait_unless_muted(void)
{
    const struct timespec until = next_look(CLOCK_MONOTONIC);
    pthread_cond_clockwait(&changed, &lock, CLOCK_MONOTONIC, &until);
}

/* A signal handler may have called exit() in a thread that holds it. TSan does not know
 * pthread_mutex_clocklock(). */
static bool lock_unless_muted(void)
{
    while (!is_muted) {
        const struct timespec until = next_look(CLOCK_REALTIME);
        if (pthread_mutex_timedlock(&lock, &until) == 0)
            return true;
    }
    return false;
}

void courier_put(const uint8_t *bytes, size_t size)
{
    if (!lock_unless_muted())
        return;
    __auto_type waiting = &post.waiting.bytes;
    while (waiting->count >= WAITING_BYTES_MAX && !post.is_out && !is_muted)
        wait_unless_muted();
    if (post.has_callback && !post.status && !ARRAY_RESERVE(*waiting, waiting->count + size))
        post.status = error_set(&post.error, ENOMEM, "the callback has stopped: out of memory");
    if (post.has_callback && !post.status) {
        memcpy(waiting->items + waiting->count, bytes, size);
        waiting->count += size;
        bytes_put += size;
        pthread_cond_broadcast(&changed);
    }
    pthread_mutex_unlock(&lock);
}

int courier_flush(struct error *error)
{
    pthread_mutex_lock(&lock);
    for (const uint64_t goal = bytes_put; bytes_read < goal && !is_muted && !courier_is_caller();)
        wait_unless_muted();
    const int status = post.status;
    if (status < 0 && error)
        *error = post.error;
    pthread_mutex_unlock(&lock);
    return status;
}

static void set_flag(bool *flag, bool value)
{
    pthread_mutex_lock(&lock);
    *flag = value;
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&lock);
}

int courier_stop(struct error *error)
{
    set_flag(&post.is_stopping, true);
    if (is_muted)
        return 0;
    pthread_join(thread, NULL);
    free(post.waiting.bytes.items);
    reading_free();
    return courier_flush(error);
}

void courier_count(struct nanolap_statistics *statistics)
{
    pthread_mutex_lock(&lock);
    const struct tally *tally = &post.tally;
    const bool is_known = post.has_callback;
    statistics->transactions = is_known ? (int64_t)tally->transactions : -1;
    statistics->cancelled = is_known ? (int64_t)tally->counts[OUTCOME_CANCELLED] : -1;
    statistics->abandoned = is_known ? (int64_t)tally->counts[OUTCOME_ABANDONED] : -1;
    statistics->incomplete = is_known ? (int64_t)tally_incomplete(tally) : -1;
    pthread_mutex_unlock(&lock);
}

bool courier_is_caller(void)
{
    return thread_id == gettid();
}

void courier_step_out(void)
{
    if (courier_is_caller())
        set_flag(&post.is_out, true);
}

void courier_step_in(void)
{
    if (courier_is_caller())
        set_flag(&post.is_out, false);
}

void courier_end_host(void)
{
    set_flag(&post.is_host_gone, true);
}

void courier_mute(void)
{
    is_muted = true;
}

void courier_forget(void)
{
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    changed = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    thread_id = 0;
    bytes_read = bytes_put;
}
