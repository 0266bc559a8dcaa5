/* For programs that drive recording themselves. Link with -lnanolap; the probes are in nanolap.h.
 *
 *   struct nanolap_options options = {sizeof(options)};
 *   options.path = "app.lap";
 *   if (nanolap_start(&options) < 0)
 *       fprintf(stderr, "%s\n", nanolap_error());
 *   ...
 *   nanolap_stop();
 *
 * Calls return 0 or -errno, and leave errno alone. Any thread may make them, the callback too
 * unless it says otherwise. None is for signal handlers, and none is a cancellation point. */
#ifndef NANOLAP_SESSION_H
#define NANOLAP_SESSION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Why this thread's last failed call failed, or "". It lasts until the thread's next failure. */
const char *nanolap_error(void);

/* ---- Probes ---- */

/* Lets `nanolap record -p PID` and the other -p commands reach this process and its forks. It
 * starts a thread, which sleeps until one does. Calling it again does nothing. */
int nanolap_listen(void);

/* `patterns` has commas between them; each is a glob on a probe's name, or FILE:LINE. They also
 * apply to libraries loaded later. A change made in a recording is undone when that ends. May
 * block. -ENOENT, with nothing changed, if a pattern matches no probe; -EPERM if the process may
 * not change its code. */
int nanolap_enable(const char *patterns);
int nanolap_disable(const char *patterns);

/* Takes this thread's first ring now, so that its first probe is as fast as the rest. Never blocks.
 * It does nothing while there is no recording. -ENOBUFS if the rings are full. */
int nanolap_prepare_thread(void);

/* ---- Timelines ---- */

struct nanolap_point {
    const char *name; /* "decoded", or for a region "decode.begin" */
    double at_ns;     /* since the first point */
    int64_t data[2];
    uint32_t tid;
    uint8_t data_count;
    bool follows_handoff; /* the time since the point before was spent waiting to be resumed */
    char tag[17];         /* "" if it has none */
};

/* A finished transaction. It, and all that it points to, lasts for the callback. */
struct nanolap_timeline {
    uint64_t id; /* as `nanolap txns` gives it */
    uint32_t pid;
    double start_ns; /* since the recording began */
    double total_ns;
    const struct nanolap_point *points;
    size_t point_count;               /* at least 2 */
    const char *const *counter_names; /* these two lists end with NULL */
    const char *const *metric_names;
};

/* What the kernel did to a thread. */
struct nanolap_os_state {
    double preempted_ns, blocked_ns;
    int64_t switches, migrations, faults;
};

/* These are for the callback only, and never block. They describe the stretch from point `from` to
 * point `to`, without its hand-offs. -EINVAL unless from < to < point_count; -ENOENT for a name
 * that is not in the timeline's list; -ENODATA if it was not measured there. */
int nanolap_counter(const struct nanolap_timeline *timeline, const char *name, size_t from,
                    size_t to, int64_t *delta);
int nanolap_metric(const struct nanolap_timeline *timeline, const char *name, size_t from,
                   size_t to, double *value);
int nanolap_os_state(const struct nanolap_timeline *timeline, size_t from, size_t to,
                     struct nanolap_os_state *state);

/* Called for one timeline at a time, on a thread of the collector's that takes no signals. It must
 * return, not throw. While it lags, events wait in the rings, and are lost once those are full. */
typedef void (*nanolap_callback)(const struct nanolap_timeline *timeline, void *context);

/* ---- Recording ---- */

/* Zero or NULL gives each default. New fields go last. */
struct nanolap_options {
    size_t size;        /* sizeof(struct nanolap_options) */
    const char *path;   /* of the trace. Default: "nanolap.lap", or none if there is a callback */
    const char *probes; /* patterns to turn on, or "" for no more than are on. Default: all */
    nanolap_callback callback;
    void *context;        /* for the callback */
    const char *where;    /* an expression: the callback gets only the timelines that match */
    int64_t buffer_bytes; /* memory for the rings. Default: 64 MiB */
    int64_t delay_ns;     /* the longest that an event waits in its ring. Default: 100 ms */
    int cpu;              /* pins the collector. Default: off the caller's and isolated cores */
    bool is_pinned;       /* needed only to pin it to CPU 0 */
    bool fence;           /* serialise each clock read: exact order, at about twice the cost */
    bool no_os_events;    /* leave out the threads' switches and page faults */
    const char *counters; /* to read at each probe, as "cycles,topdown"; see `nanolap events` */

    /* Either of `keep` and `max_bytes` makes the trace a flight recording: totals of everything,
     * but timelines and events only around what matches, and of those only the newest that fit. */
    const char *keep;  /* an expression, as "total > 1ms". Default: all */
    int64_t window_ns; /* kept before and after a match; negative for none. Default: 1 ms */
    int64_t max_bytes; /* of disk. Default: no bound */
};

/* Starts the collector and turns the probes on. `options` may be NULL, and is not needed after. May
 * block. A failure changes nothing, an earlier file at `path` included. -EBUSY if the process is
 * being recorded already: by itself, by its parent or by the nanolap command. */
int nanolap_start(const struct nanolap_options *options);

/* Returns once all that was fired before is in the file and has been through the callback; from the
 * callback, once it is in the file. -ESRCH if this process has started no session; or the error
 * that ended the recording early. */
int nanolap_flush(void);

/* Has the flight recorder keep the last second, and returns once that is in its file. It may be the
 * parent's, or that of `nanolap record --keep`. -ESRCH if the process is not being recorded;
 * -ENOTSUP if not by a flight recorder; -ETIMEDOUT after 5 s. */
int nanolap_snapshot(void);

/* Puts the probes back as they were, delivers the last timelines and ends the trace. May block.
 * Fails as nanolap_flush() does, and with -EDEADLK from the callback. Without it, exit() ends the
 * trace, but calls the callback no more. */
int nanolap_stop(void);

struct nanolap_statistics {
    size_t size; /* the caller sets it to sizeof(struct nanolap_statistics) */
    int64_t events, lost_events;
    int64_t trace_bytes;
    int64_t transactions, cancelled, abandoned, incomplete; /* -1 without a callback */
    int64_t threads, processes;                             /* that have taken part */
    bool is_recording;
    bool is_recoverable; /* after a crash, `nanolap recover` could complete the trace */
};

/* Of this session, up to a flush or `delay_ns` ago, or else of the last. May block. -ESRCH if there
 * has been none. */
int nanolap_statistics(struct nanolap_statistics *statistics);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
