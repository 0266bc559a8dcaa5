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

/* A probe that has no site, and that is being hit. */
struct definition {
    struct probe probe;
    bool may_retry;
    /* The result. It lasts for ever, and holds a token for nanolap_fire_() while on, else 0. */
    const _Atomic uint64_t *token;
};

/* Never waits. Given the C locale and blocked signals, it alone is safe in a handler or inside
 * malloc(). -EAGAIN asks for a retry; after any other failure, the hit has been counted as lost. */
int switchboard_define(struct definition *definition);

/* For pthread_atfork(). */
void switchboard_before_fork(void);
void switchboard_after_fork(void);
void switchboard_forked(void);
