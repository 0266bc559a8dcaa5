/* Runs jobs in the order given, on a second thread, while the caller prepares the next ones. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

enum { RELAY_SLOTS = 4 };

/* `slot` says which of the caller's RELAY_SLOTS buffers holds the job. After any value but 0, later
 * jobs are dropped. */
typedef int (*relay_job)(void *context, size_t slot);

/* Set the first two, and leave the rest zero. It must not move while it has a thread. */
struct relay {
    relay_job run;
    void *context;
    size_t slot; /* for the caller to fill */

    bool has_thread;
    pthread_t thread;
    pthread_mutex_t lock; /* over the rest */
    pthread_cond_t changed;
    size_t waiting;
    bool is_closing;
    int status;
};

/* False if this thread may run on one core only. */
bool relay_has_core(void);
/* Hands over the job in `slot`, and moves that on to a free one. The first call starts the thread;
 * where there can be none, the job is run at once. Returns the first failure known so far. */
int relay_pass(struct relay *relay);
/* Waits for all the jobs, and ends the thread. Returns the first failure. */
int relay_wait(struct relay *relay);
