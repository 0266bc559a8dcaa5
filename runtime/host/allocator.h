/* Finds the counts that the host's allocator keeps for each thread: jemalloc's, or those of
 * libnanolap-alloc.so. */
#pragma once

#include <stddef.h>

#include "runtime/counter.h"

enum { ALLOCATOR_COUNTS = COUNTER_SOURCE_COUNT - COUNTER_ALLOCATED_BYTES };

/* The counts' place from the thread pointer, which is the same in every thread; 0 if there is no
 * such count. Not for signal handlers. */
ptrdiff_t allocator_find(enum counter_source source);

/* This thread's counts in libnanolap-alloc.so, from COUNTER_ALLOCATED_BYTES on. NULL if the program
 * allocates without passing through it. */
const uint64_t *nanolap_allocator_counts_(void);
