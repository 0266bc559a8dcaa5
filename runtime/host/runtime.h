/* The way in to the runtime. A process may hold several copies of it, as when a program that was
 * linked with libnanolap.a is recorded; the first that was loaded does the work for all. */
#pragma once

#include "runtime/host/switchboard.h"

/* Copies of other releases call these too, so new ones go last. See switchboard.h and ring.h. */
struct runtime {
    uint64_t pool_magic;
    int (*open)(void); /* before any other */
    void (*module_loaded)(void);
    int (*listen)(void);
    int (*attach)(struct pool_source source);
    int (*detach)(void);
    int (*toggle)(const char *patterns, size_t bytes, bool enable);
    int (*prepare_thread)(void);
    int (*define)(struct definition *definition);
    const struct pool *(*recording)(void); /* switchboard_review(), once the command's is joined */
    /* Whether `accept` is true of any probe that is loaded. */
    bool (*find_probe)(bool (*accept)(const struct probe *probe, void *context), void *context);
    void (*start)(void);
};

/* NULL if it could not start. */
const struct runtime *runtime_get(void);

/* Called by the constructor in nanolap.h. */
void nanolap_module_loaded_(void);
/* For libraries that make probes of their own. The first starts the runtime, as a module with sites
 * does, and must have succeeded before the second, which is switchboard_define(). */
bool nanolap_start_defining_(void);
int nanolap_define_(struct definition *definition);
