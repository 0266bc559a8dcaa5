/* Changes code while other threads run it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct edit {
    uintptr_t address;
    uint64_t value;
    uint32_t bytes;
};

/* Registers for the barrier below, which is slow once the process has a second thread. */
void patch_prepare(void);
/* Sorts the edits and makes them. On return, no core still runs the old code. -EPERM if the host's
 * policy forbids it. */
int patch_apply(struct edit *edits, size_t count);
