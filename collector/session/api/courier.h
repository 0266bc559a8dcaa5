/* The one thread of a session that shares the host's descriptors, and so may run the host's code:
 * the callback, and exit() once the host has no thread left to call it. */
#pragma once

#include "base/error.h"
#include "nanolap_session.h"

int courier_start(const struct nanolap_options *options, int cpu, struct error *error);
/* Takes the trace's next bytes. It waits while the callback is far behind. */
void courier_put(const uint8_t *bytes, size_t size);
/* Returns when all that was put has been through the callback. */
int courier_flush(struct error *error);
/* The same, after the last bytes, and ends the thread. */
int courier_stop(struct error *error);
/* Fills in the counts of transactions. */
void courier_count(struct nanolap_statistics *statistics);

bool courier_is_caller(void);
/* Around any wait for the collector, which must not meanwhile wait for the callback. They do
 * nothing on other threads. */
void courier_step_out(void);
void courier_step_in(void);

/* Has the thread call exit(0). */
void courier_end_host(void);
/* The callback is called no more, and never waited for. It takes no lock. */
void courier_mute(void);
/* In the child of a fork. */
void courier_forget(void);
