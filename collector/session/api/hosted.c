#include "session/api/hosted.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "session/api/call.h"
#include "session/api/courier.h"
#include "session/api/sink.h"
#include "session/counters.h"
#include "session/leftovers.h"

enum { WARM_NS = 1000000, TEND_NS = 250000000, OWN_THREADS = 3 };

static struct hosted {
    const struct runtime *runtime;
    struct session *session;
    const struct pool *attached; /* the runtime's view, while it has pages to map */
    uint32_t warm_step;
    bool has_swept;
    struct sink sink;
} hosted;

static void release(void)
{
    if (hosted.session)
        session_free(hosted.session);
    sink_free(&hosted.sink);
    hosted = (struct hosted){0};
}

static int describe(int status, struct error *error)
{
    if (status == 0)
        return 0;
    return error_set(error, -status, "cannot write %s: %s",
                     hosted.sink.path ? hosted.sink.path : "the trace", strerror(-status));
}

int hosted_flush(void *unused, struct error *error)
{
    (void)unused;
    return hosted.session ? describe(session_flush(hosted.session), error) : -ESRCH;
}

static int busy(struct error *error)
{
    return error_set(error, EBUSY,
                     "the process is being recorded already, by the nanolap command or by the "
                     "process that it was forked from");
}

int hosted_check_idle(const struct runtime *runtime, struct error *error)
{
    return runtime->recording() ? busy(error) : 0;
}

static int attach(const struct counter_plan *counters, struct error *error)
{
    const struct pool *pool = session_pool(hosted.session);
    madvise(pool->header, pool->bytes, MADV_DONTFORK); /* a child needs only the runtime's view */
    int status = hosted.runtime->attach(session_source(hosted.session));
    if (status == -EBUSY)
        return busy(error);
    if (status < 0)
        call_patch_failed(status, error);
    else
        status = counters_check(counters, pool, error);
    if (status == 0)
        status = sink_publish(&hosted.sink, error);
    if (status < 0)
        hosted.runtime->detach();
    hosted.attached = hosted.runtime->recording();
    return status;
}

int hosted_start(void *context, struct error *error)
{
    struct hosted_plan *plan = context;
    hosted.runtime = plan->runtime;
    struct sink *sink = &hosted.sink;
    int status = sink_open(sink, plan->path, plan->flight, error);
    plan->options.output = sink_write;
    plan->options.snapshot = sink->is_flight ? sink_snapshot : NULL;
    plan->options.context = plan->options.snapshot_context = sink;
    plan->options.recoverable_path = sink->file.part && !sink->is_flight ? sink->path : NULL;
    if (status == 0)
        status = session_start(&plan->options, &hosted.session, error);
    /* An earlier file makes way only for one that can be read. */
    if (status == 0)
        status = hosted_flush(NULL, error);
    if (status == 0)
        status = attach(plan->options.counters, error);
    if (status < 0)
        release();
    return status;
}

int hosted_count(void *context, struct error *error)
{
    (void)error;
    if (!hosted.session)
        return -ESRCH;
    const struct session_totals totals = session_totals(hosted.session);
    const bool is_recording = pool_is_collected(session_pool(hosted.session));
    *(struct nanolap_statistics *)context = (struct nanolap_statistics){
        .events = (int64_t)totals.events,
        .lost_events = (int64_t)totals.lost_events,
        .trace_bytes = sink_bytes(&hosted.sink, totals.bytes),
        .threads = totals.threads,
        .processes = totals.processes,
        .is_recoverable = is_recording && session_pool(hosted.session)->is_lasting,
        .is_recording = is_recording};
    return 0;
}

static int finish(void)
{
    const int status = session_stop(hosted.session);
    return status < 0 ? status : sink_finish(&hosted.sink);
}

int hosted_stop(void *statistics, struct error *error)
{
    /* Once the collector has failed, the runtime may have gone on to another recording. */
    if (pool_is_collected(session_pool(hosted.session)))
        hosted.runtime->detach();
    else
        hosted.runtime->recording();
    const int status = describe(finish(), error);
    hosted_count(statistics, error);
    release();
    return status;
}

/* The main thread has left by pthread_exit(), and all that remain with it are ours. */
static bool host_is_gone(void)
{
    char text[1024];
    system_read(text, sizeof(text), "/proc/self/stat");
    const char *field = strrchr(text, ')');
    if (!field || strncmp(field, ") Z", 3) != 0)
        return false;
    enum { NAME_FIELD = 2, THREADS_FIELD = 20 };
    for (int at = NAME_FIELD; field && at < THREADS_FIELD; at++)
        field = strchr(field + 1, ' ');
    const int ours = OWN_THREADS - !pool_is_collected(session_pool(hosted.session));
    return field && strtol(field, NULL, 10) <= 1 + ours;
}

static int64_t tend(void)
{
    if (!hosted.session)
        return TEND_NS;
    if (!hosted.has_swept && session_pool(hosted.session)->is_lasting)
        leftovers_sweep();
    hosted.has_swept = true;
    if (session_totals(hosted.session).status < 0)
        hosted.runtime->recording(); /* which turns the probes off */
    else if (hosted.attached && pool_warm(hosted.attached, hosted.warm_step++))
        return WARM_NS;
    hosted.attached = NULL;
    if (host_is_gone())
        courier_end_host();
    return TEND_NS;
}

/* The probes stay on, since the exiting thread may hold the lock that turns them off. */
static void end_trace(void)
{
    if (hosted.session)
        finish();
}

const struct keeper_duties hosted_duties = {tend, end_trace};

void hosted_forget(void)
{
    hosted = (struct hosted){0};
}
