/* What the runtime and the collector both need of the system. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

/* Reads a small file such as one of /proc, without its last newline. False, and "", if it fails. */
__attribute__((format(printf, 3, 4))) bool system_read(char *text, size_t size, const char *format,
                                                       ...);

enum { CPU_ANY = -1, CPU_SAME = -2 /* wherever its creator may run */ };

/* Starts a thread that takes no signal and has no real-time priority. With CPU_ANY it keeps off
 * isolated cores, and off the core to which its creator is pinned. */
int system_start_thread(pthread_t *thread, int cpu, void *(*run)(void *), void *argument);
/* The same in two steps. A forked child that starts its parent's thread again with the same
 * attributes does not call the host's allocator, which may still be locked. */
void system_prepare_thread(pthread_attr_t *attributes);
int system_start_prepared(pthread_t *thread, pthread_attr_t *attributes, int cpu,
                          void *(*run)(void *), void *argument);
/* Gives the calling thread, and those that it starts, an empty descriptor table of their own. */
int system_own_descriptors(void);
