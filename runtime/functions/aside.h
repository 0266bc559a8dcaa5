/* Runs our own work from anywhere in the host: in a signal handler, inside its allocator, or on a
 * small stack. The work runs one thread at a time, on a stack of its own, with signals and
 * cancellation held off. It must not call malloc(), or wait for a thread that might. */
#pragma once

#include <stdbool.h>

/* Once, before all else. False when memory is short. */
bool aside_open(void);
/* Does nothing if it is called from the work, as when that uses the host's own memcpy(). */
void aside_run(void (*work)(void *context), void *context);
