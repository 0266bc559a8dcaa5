/* What a probe's slow path may use, since it must leave every register as it found it. Files that
 * run there are listed in SLOW_PATH_SOURCES, and call the C library only through entry_call(). */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#include "runtime/macros.h"

#pragma GCC visibility push(hidden)

/* Where stubs go. It saves the general registers and calls ring_reserve(). */
void entry_slow(void);
/* Calls `function` with the vector registers saved, which takes a few KiB of stack. The function
 * must be safe in a signal handler, and must leave errno alone. */
long entry_call(long a, long b, long c, long d, void (*function)(void));
/* Whether the CPU has XSAVE, or SVE. Set before any probe is on. */
extern bool entry_has_wide_state;
/* The vDSO's clock_gettime(), which needs no entry_call() on x86-64; else NULL. */
extern int (*_Atomic entry_clock)(clockid_t clock, struct timespec *now);
long entry_kernel(long a, long b, long c, long number);

#pragma GCC visibility pop

#define ENTRY_CALL(function, argument) \
    entry_call((long)(argument), 0, 0, 0, (void (*)(void))(function))

/* Returns the result or -errno. */
ALWAYS_INLINE long entry_syscall(long number, long a, long b, long c)
{
#ifdef __x86_64__
    return entry_kernel(a, b, c, number);
#else /* The kernel discards SVE state. */
    return entry_call(a, b, c, number, (void (*)(void))entry_kernel);
#endif
}

/* These two are atomic against the thread's own signal handlers, and need be no more. */
ALWAYS_INLINE uint64_t local_fetch_add(uint64_t *word, uint64_t step)
{
#ifdef __x86_64__
    __asm__ volatile("xadd %0, %1" : "+r"(step), "+m"(*word) : : "cc", "memory");
    return step;
#else
    return __atomic_fetch_add(word, step, __ATOMIC_ACQ_REL);
#endif
}

ALWAYS_INLINE bool local_replace(uint64_t *word, uint64_t expected, uint64_t value)
{
#ifdef __x86_64__
    bool replaced;
    __asm__ volatile("cmpxchg %3, %1"
                     : "=@ccz"(replaced), "+m"(*word), "+a"(expected)
                     : "r"(value)
                     : "memory");
    return replaced;
#else
    return __atomic_compare_exchange_n(word, &expected, value, false, __ATOMIC_ACQ_REL,
                                       __ATOMIC_RELAXED);
#endif
}
