/* A session, and what feeds it: a command that we start, or a live process. */
#pragma once

#include <signal.h>

#include "cli/launch.h"
#include "cli/patterns.h"
#include "cli/remote.h"
#include "metrics/plan.h"
#include "session/session.h"

extern const struct option_spec recording_options[]; /* what to record, and how */

struct recording {
    struct session_options options; /* the caller sets the output, and may change the rest */
    struct session *session;        /* once started */
    int64_t duration_ns;            /* or 0 */
    struct patterns patterns;
    struct counter_plan plan;
    ARRAY(uint64_t) choices;
    struct names saved_names; /* those that --probes turns on */
    ARRAY(struct session_fact) facts;
    struct names strings;
    sigset_t signals, signals_before;
    int64_t started_ns;

    struct remote remote;
    bool is_attached;

    char *const *argv; /* NULL for a live process */
    struct launch launch;
    pid_t child;       /* 0 once it has been waited for */
    int child_status;  /* as a shell gives it */
    int absentees;     /* a descriptor, or -1 */
    int64_t lively_ns; /* when the command, or a process with probes, was last seen */
    uint32_t processes_seen;
    bool was_interrupted, has_said_waiting, ignores_children;
};

/* Reads the options, and finds the command or connects to the process. Whatever the result, call
 * recording_free(). From here on, the signals that end a recording are taken by recording_wait().
 */
int recording_prepare(struct recording *recording, const struct arguments *arguments,
                      struct error *error);
/* Starts a session, and the command or the attachment. It may be called again after a stop. */
int recording_start(struct recording *recording, struct error *error);
/* Waits for up to `ns`. False once the recording should be stopped. */
bool recording_wait(struct recording *recording, int64_t ns);
/* Ends the trace, and leaves the session for its totals. The command may still be running. */
int recording_stop(struct recording *recording);
/* Waits for the command, if there is one. Returns its status, or 0. */
int recording_reap(struct recording *recording);
/* After a stop. Fails, and says why, if no probe was on, or a pattern matched none. */
int recording_review(struct recording *recording, struct error *error);
void recording_free(struct recording *recording);

/* recording_options.c. The last two may be called before a start. */
int recording_read_options(struct recording *recording, const struct arguments *arguments,
                           struct error *error);
void recording_add_fact(struct recording *recording, const char *key, const char *value);
/* Makes the selection an exact set, with this probe on or off as it says. */
void recording_choose(struct recording *recording, const struct probe *probe);

/* recording_counters.c */
int recording_read_counters(struct recording *recording, const struct arguments *arguments,
                            struct error *error);
/* Stores each --metric in the trace, for every command that reads it. */
int recording_read_metrics(struct recording *recording, const struct arguments *arguments,
                           struct error *error);
int recording_preload_counters(const struct recording *recording, struct error *error);

/* same_level.c. Chooses the regions that --same-level and --plan ask for, if they are given. */
int recording_read_level(struct recording *recording, const struct arguments *arguments,
                         struct error *error);
