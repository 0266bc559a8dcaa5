/* The thread that holds a session's files. It and the collector, which it starts, have a descriptor
 * table of their own: the host cannot close what is in it, nor they what is the host's, and no
 * child inherits it. So whatever touches a descriptor is handed to this thread as a job. */
#pragma once

#include <stdint.h>

#include "base/error.h"

typedef int (*keeper_job)(void *context, struct error *error);

struct keeper_duties {
    int64_t (*tend)(void); /* between jobs; returns the time until it is next due, in ns */
    void (*exit)(void);    /* once, when the host exits */
};

int keeper_start(const struct keeper_duties *duties, int cpu, struct error *error);
/* Any thread. Waits for the job, and returns its result; or -ESRCH if there is no keeper. */
int keeper_run(keeper_job job, void *context, struct error *error);
/* The same for a last job, which may be NULL; the thread then ends. */
int keeper_stop(keeper_job job, void *context, struct error *error);

/* Has duties.exit() run, and waits a while for that. It takes no lock, since a signal handler may
 * have called exit() from anywhere. */
void keeper_exit(void);
/* In the child of a fork. */
void keeper_forget(void);
