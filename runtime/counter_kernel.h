/* The counts that the kernel keeps for every thread. Reading them needs no descriptor and no
 * permission, and they are true for ordinary users, to whom perf shows no switches. */
#pragma once

#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>

#include "runtime/clock.h"
#include "runtime/counter.h"
#include "runtime/macros.h"

/* Makes a system call, and returns 0 if it succeeds. */
typedef long (*kernel_call)(long number, long a, long b, long c);

ALWAYS_INLINE int64_t usage_count(const struct rusage *usage, enum counter_source source)
{
    return source == COUNTER_SWITCHES       ? usage->ru_nvcsw + usage->ru_nivcsw
           : source == COUNTER_MINOR_FAULTS ? usage->ru_minflt
           : source == COUNTER_MAJOR_FAULTS ? usage->ru_majflt
                                            : usage->ru_minflt + usage->ru_majflt;
}

ALWAYS_INLINE void counter_read_kernel(const struct counter_setup *setup, kernel_call call,
                                       int64_t *readings)
{
    if (setup->clock_mask) {
        struct timespec time;
        const bool failed = call(SYS_clock_gettime, CLOCK_THREAD_CPUTIME_ID, (long)&time, 0);
        EACH_COLUMN (column, setup->clock_mask)
            readings[column] = failed ? COUNTER_NONE : timespec_ns(time);
    }
    if (setup->usage_mask) {
        struct rusage usage;
        const bool failed = call(SYS_getrusage, RUSAGE_THREAD, (long)&usage, 0);
        EACH_COLUMN (column, setup->usage_mask)
            readings[column] = failed ? COUNTER_NONE : usage_count(&usage, setup->sources[column]);
    }
}
