/* What the loader knows of the program and its libraries. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define ENTER_HOOK "__cyg_profile_func_enter"

struct module_place {
    const char *path; /* the loader's; "" for the program */
    uintptr_t base;
};

struct module_news {
    struct module_place place;
    bool is_instrumented;
    bool follows_unload; /* it is the first since one went, whose addresses it may have */
};

/* Any thread. From glibc 2.35 it takes no lock; before that, the loader's. */
struct module_place modules_locate(uintptr_t address);
/* Whether the module that holds the address calls the hooks. */
bool modules_is_instrumented(void *address);
/* Visits those that have come since the last call. Only from a module's initialisation, which the
 * loader runs one at a time. */
void modules_each_new(void (*visit)(struct module_news news));
