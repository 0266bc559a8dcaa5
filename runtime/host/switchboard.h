/* Which probes are on, and which recording they write to. Any thread; none of it is for signal
 * handlers. Calls return -EPERM if code may not be changed. */
#pragma once

#include "runtime/pool.h"

/* Once, before all else. */
int switchboard_open(void);
/* Takes in the modules that have been loaded. */
void switchboard_refresh(void);

/* Starts writing to a pool, and turns on what it selects. -EBUSY if another is being collected. */
int switchboard_attach(struct pool_source source);
/* Stops writing, and puts the probes back as they were before. */
int switchboard_detach(void);
/* Detaches if the collector has gone. Returns the pool, or NULL if there is none. */
const struct pool *switchboard_review(void);

/* Each of the patterns ends with a NUL. Returns how many probes they match. */
int switchboard_toggle(const char *patterns, size_t bytes, bool enable);

/* Adds a probe that has no site. Returns a word that lasts for ever, and that holds its token for
 * nanolap_fire_() while it is on, else 0. Given the C locale and blocked signals, it alone is safe
 * in a handler or inside malloc(). NULL, with one event counted as lost, if memory is short or the
 * lock is not to be had. */
const _Atomic uint64_t *switchboard_define(const struct probe *probe);

/* For pthread_atfork(). */
void switchboard_lock(void);
void switchboard_unlock(void);
void switchboard_forked(void);
