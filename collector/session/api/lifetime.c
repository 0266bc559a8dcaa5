/* Starting and stopping, and what exit() and fork() do to a session. It has three threads, all
 * placed alike: the keeper, the collector and the courier. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "session/api/call.h"
#include "session/api/courier.h"
#include "session/api/settings.h"

enum phase { PHASE_IDLE, PHASE_CHANGING, PHASE_RUNNING };

static _Atomic enum phase phase;

static pthread_mutex_t last_lock = PTHREAD_MUTEX_INITIALIZER;
static struct nanolap_statistics last; /* of the session that ended last; its size is 0 if none */

static bool claim(enum phase from)
{
    return atomic_compare_exchange_strong(&phase, &from, PHASE_CHANGING);
}

/* The session stays the parent's, though the child's probes write to it. */
static void forked(void)
{
    keeper_forget();
    courier_forget();
    hosted_forget();
    last_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    last.size = 0;
    phase = PHASE_IDLE;
}

/* Early in exit(), since what the callback uses is about to be destroyed. */
static void watch_host(void)
{
    pthread_atfork(NULL, NULL, forked);
    (void)atexit(courier_mute);
}

/* Late in exit(), so that the probes of other destructors are stored. */
__attribute__((destructor(101))) static void exiting(void)
{
    keeper_exit();
}

static int no_session(struct error *error)
{
    return error_set(error, ESRCH, "this process has no session; nanolap_start() starts one");
}

static int start(struct settings *settings, struct error *error)
{
    int status = hosted_check_idle(settings->plan.runtime, error);
    if (status < 0 || (status = courier_start(&settings->given, settings->cpu, error)) < 0)
        return status;
    status = keeper_start(&hosted_duties, settings->cpu, error);
    if (status == 0 && (status = keeper_run(hosted_start, &settings->plan, error)) < 0)
        keeper_stop(NULL, NULL, NULL);
    if (status < 0)
        courier_stop(NULL);
    return status;
}

int nanolap_start(const struct nanolap_options *options)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct call call;
    call_begin(&call);
    pthread_once(&once, watch_host);
    if (!claim(PHASE_IDLE))
        return call_end(&call, error_set(&call.error, EBUSY, "a session is running already"));
    struct settings settings;
    int status = settings_read(&settings, options, &call.error);
    if (status == 0)
        status = start(&settings, &call.error);
    settings_free(&settings);
    phase = status == 0 ? PHASE_RUNNING : PHASE_IDLE;
    return call_end(&call, status);
}

static int stop_and_count(void *unused, struct error *error)
{
    (void)unused;
    struct nanolap_statistics counted;
    const int status = hosted_stop(&counted, error);
    pthread_mutex_lock(&last_lock);
    last = counted;
    last.size = sizeof(last);
    pthread_mutex_unlock(&last_lock);
    return status;
}

int nanolap_stop(void)
{
    struct call call;
    call_begin(&call);
    if (courier_is_caller())
        return call_end(&call, error_set(&call.error, EDEADLK,
                                         "the callback cannot stop the session that it runs in"));
    if (!claim(PHASE_RUNNING))
        return call_end(&call, no_session(&call.error));
    const int status = keeper_stop(stop_and_count, NULL, &call.error);
    const int delivery = courier_stop(status < 0 ? NULL : &call.error);
    phase = PHASE_IDLE;
    return call_end(&call, status < 0 ? status : delivery);
}

static int ask(keeper_job job, void *context, struct error *error)
{
    courier_step_out();
    const int status = keeper_run(job, context, error);
    courier_step_in();
    return status == -ESRCH ? no_session(error) : status;
}

int nanolap_flush(void)
{
    struct call call;
    call_begin(&call);
    const int status = ask(hosted_flush, NULL, &call.error);
    return call_end(&call, status < 0 ? status : courier_flush(&call.error));
}

/* A collector that is our own is hurried; another's sees the ticket at its next pass. */
static int take_snapshot(const struct pool *pool, struct error *error)
{
    enum { LOOK_US = 200, LOOKS = 25000 };
    if (!pool || !pool->header->takes_snapshots)
        return error_set(error, pool ? ENOTSUP : ESRCH,
                         "the process is not under a flight recorder, which options.keep starts");
    const uint32_t ticket = ++pool->header->snapshots_asked;
    const int status = keeper_run(hosted_flush, NULL, error);
    if (status < 0 && status != -ESRCH)
        return status;
    for (int look = 0; look < LOOKS; look++, usleep(LOOK_US)) {
        const bool is_done = (int32_t)(pool->header->snapshots_done - ticket) >= 0;
        if (is_done || !pool_is_collected(pool))
            return is_done ? 0 : error_set(error, ESRCH, "the recording ended first");
    }
    return error_set(error, ETIMEDOUT, "the recorder did not answer. Is it stopped?");
}

int nanolap_snapshot(void)
{
    struct call call;
    call_begin(&call);
    const struct runtime *runtime;
    int status = call_runtime(&runtime, &call.error);
    courier_step_out();
    if (status == 0)
        status = take_snapshot(runtime->recording(), &call.error);
    courier_step_in();
    return call_end(&call, status);
}

int nanolap_statistics(struct nanolap_statistics *statistics)
{
    struct call call;
    call_begin(&call);
    if (!statistics || statistics->size < sizeof(statistics->size))
        return call_end(&call, error_set(&call.error, EINVAL, "statistics.size is not set"));
    struct nanolap_statistics counted;
    if (ask(hosted_count, &counted, &call.error) < 0) {
        pthread_mutex_lock(&last_lock);
        counted = last;
        pthread_mutex_unlock(&last_lock);
        if (!counted.size)
            return call_end(&call, -ESRCH);
    }
    courier_count(&counted);
    counted.size = MIN(statistics->size, sizeof(counted));
    memcpy(statistics, &counted, counted.size);
    return call_end(&call, 0);
}
