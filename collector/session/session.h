/* One recording: a pool for hosts to write to, and the collector thread that drains it into a
 * trace. The command and the library use the same one. */
#pragma once

#include "base/error.h"
#include "runtime/pool.h"
#include "runtime/system.h"
#include "trace/writer.h"

enum clock_choice { CLOCK_CHOICE_AUTO, CLOCK_CHOICE_CPU, CLOCK_CHOICE_KERNEL };

/* Whose switches and page faults are recorded. */
enum os_scope {
    OS_SCOPE_THREADS,  /* each thread, from soon after its first probe */
    OS_SCOPE_CHILDREN, /* all that the caller's thread goes on to exec, from the start */
    OS_SCOPE_NONE,
};

struct session_fact {
    const char *key, *value; /* for an INFO record */
};

/* Nothing that it points to is needed after session_start(), but for the output's context. */
struct session_options {
    trace_output output; /* called on the collector thread */
    void *context;
    /* If set, called on that thread too, after a flush, when a host asks for a snapshot. */
    int (*snapshot)(void *context);
    void *snapshot_context;
    int64_t buffer_bytes; /* 0 for POOL_BUFFER_USUAL */
    int64_t pass_ns;      /* the longest that an event waits in its ring; 0 for 100 ms */
    int cpu;              /* for the collector thread, or CPU_ANY */
    enum clock_choice clock;
    bool fence;
    /* If the output is this file, and takes every byte at once, it can be completed after a crash.
     */
    const char *recoverable_path;
    enum os_scope os_scope;
    const struct counter_plan *counters; /* from counters_plan(), or NULL */

    enum selection selection;
    const char *patterns; /* each ends with a NUL */
    size_t pattern_bytes;
    const uint64_t *choices; /* runtime/choice.h */
    size_t choice_count;

    const struct session_fact *facts;
    size_t fact_count;
};

struct session_totals {
    uint64_t events, lost_events, bytes;
    uint64_t ringless_events, undefined_events; /* the lost that no full ring is to blame for */
    uint32_t probes, enabled_probes;            /* that hosts have had, and have had on */
    uint32_t threads, processes, live_processes;
    int status; /* the first failure, which ended the recording early */
};

struct session;

int session_start(const struct session_options *options, struct session **session,
                  struct error *error);
/* The descriptor is the session's, and is closed on exec. */
struct pool_source session_source(const struct session *session);
const struct pool *session_pool(const struct session *session);

/* Any thread, but for the collector's own. Returns when all that was fired before is output. */
int session_flush(struct session *session);
/* Any thread. As of the last pass. */
struct session_totals session_totals(struct session *session);
/* Drains what is left and ends the trace. Hosts that were not detached notice by themselves. It may
 * be called again. */
int session_stop(struct session *session);
void session_free(struct session *session);

/* Describes the result of system_start_thread(), if it is a failure, and returns it. */
int session_thread_failed(int status, int cpu, struct error *error);
