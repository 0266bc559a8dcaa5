/* Costs as ratios to a bare clock read, in alternating slices of one run, since a virtual machine's
 * clock read drifts by more than a probe costs. This is C and C++. */
#pragma once

#include <stdio.h>
#include <stdlib.h>

#include "runtime/clock.h"

enum {
    SLICE_PAIRS = 20000,
    SLICES = 301,
    TAIL_PAIRS = 2000000,
    COLD_PAIRS = 201,
    COLD_BYTES = 4 << 20,    /* enough to empty a core's own caches */
    FROZEN_BYTES = 64 << 20, /* and the shared one, and the TLB */
};

/* Two hits of something: many times over, and once between two readings of the clock. */
struct subject {
    void (*repeat)(int64_t pairs);
    int64_t (*once)(void);
};

#define SUBJECT(name, pair)                                                         \
    __attribute__((noinline, aligned(64))) static void name##_repeat(int64_t pairs) \
    {                                                                               \
        for (int64_t i = 0; i < pairs; i++) {                                       \
            pair;                                                                   \
        }                                                                           \
    }                                                                               \
    __attribute__((noinline, aligned(64))) static int64_t name##_once(void)         \
    {                                                                               \
        const int64_t i = clock_cpu_fenced();                                       \
        {                                                                           \
            pair;                                                                   \
        }                                                                           \
        return clock_cpu_fenced() - i;                                              \
    }                                                                               \
    static const struct subject name = {name##_repeat, name##_once}

static inline void clock_alone(void)
{
    const int64_t ticks = clock_cpu();
    __asm__ volatile("" : : "r"(ticks) : "memory");
}

SUBJECT(bare, clock_alone(); clock_alone());

static inline int by_size(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static inline double quantile(double *values, size_t count, double share)
{
    qsort(values, count, sizeof(*values), by_size);
    return values[(size_t)(share * (double)(count - 1))];
}

static inline double slice_ticks(struct subject subject)
{
    const int64_t start = clock_cpu_fenced();
    subject.repeat(SLICE_PAIRS);
    return (double)(clock_cpu_fenced() - start);
}

static inline double sustained_ratio(struct subject subject, size_t slices)
{
    double ratios[SLICES];
    for (size_t i = 0; i < slices; i++)
        ratios[i] = slice_ticks(subject) / slice_ticks(bare);
    return quantile(ratios, slices, 0.5);
}

static inline double tail_ratio(struct subject subject)
{
    static double probed[TAIL_PAIRS], alone[TAIL_PAIRS];
    for (size_t i = 0; i < TAIL_PAIRS; i++)
        probed[i] = alone[i] = 1;
    for (size_t i = 0; i < TAIL_PAIRS; i++) {
        probed[i] = (double)subject.once();
        alone[i] = (double)bare.once();
    }
    return quantile(probed, TAIL_PAIRS, 0.999) / quantile(alone, TAIL_PAIRS, 0.999);
}

/* The mean of the middle half, since a clock may move in steps as long as a pair. */
static inline double cold_mean(double *ticks, size_t count)
{
    double sum = 0;
    quantile(ticks, count, 0);
    for (size_t i = count / 4; i < count - count / 4; i++)
        sum += ticks[i];
    return sum;
}

static inline double cold_ticks(struct subject subject, size_t bytes)
{
    static volatile char junk[FROZEN_BYTES];
    for (size_t at = 0; at < bytes; at += 64)
        junk[at] = (char)(junk[at] + 1);
    return (double)subject.once();
}

static inline double cold_ratio(struct subject subject, size_t pairs, size_t bytes)
{
    double probed[COLD_PAIRS], alone[COLD_PAIRS];
    for (size_t i = 0; i < pairs; i++) {
        probed[i] = cold_ticks(subject, bytes);
        alone[i] = cold_ticks(bare, bytes);
    }
    return cold_mean(probed, pairs) / cold_mean(alone, pairs);
}
