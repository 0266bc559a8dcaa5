/* The clocks that probes read. */
#pragma once

#include <stdint.h>
#include <time.h>

enum clock_source {
    CLOCK_SOURCE_CPU,    /* the TSC, or AArch64's virtual counter */
    CLOCK_SOURCE_KERNEL, /* CLOCK_MONOTONIC_RAW, where the CPU's cannot be trusted */
};

/* After all earlier instructions, and before all later ones. */
static inline int64_t clock_cpu_fenced(void)
{
#ifdef __x86_64__
    uint32_t low, high;
    __asm__ volatile("lfence; rdtsc; lfence" : "=a"(low), "=d"(high) : : "memory");
    return (int64_t)((uint64_t)high << 32 | low);
#else
    int64_t ticks;
    __asm__ volatile("dsb ishld; isb; mrs %0, cntvct_el0; isb" : "=r"(ticks) : : "memory");
    return ticks;
#endif
}

static inline int64_t clock_cpu(void)
{
#ifdef __x86_64__
    return (int64_t)__builtin_ia32_rdtsc();
#else
    int64_t ticks;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
#endif
}

static inline int64_t timespec_ns(struct timespec time)
{
    return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

static inline struct timespec timespec_of(int64_t ns)
{
    return (struct timespec){ns / 1000000000, ns % 1000000000};
}

static inline int64_t clock_ns(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return timespec_ns(now);
}

static inline int64_t clock_read(enum clock_source source)
{
    return source == CLOCK_SOURCE_CPU ? clock_cpu_fenced() : clock_ns(CLOCK_MONOTONIC_RAW);
}

/* The time in a record's first word, taken as the one nearest to `now_ticks`. */
static inline int64_t clock_widen(uint64_t word, int64_t now_ticks)
{
    return now_ticks + ((int64_t)(word - ((uint64_t)now_ticks << 16)) >> 16);
}
