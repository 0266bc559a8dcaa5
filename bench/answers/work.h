/* Work by count and not by the clock, so that the machine's noise shows in it. */
#pragma once

#include <stdint.h>

static __attribute__((noinline, unused)) void work(unsigned steps)
{
    static __thread volatile uint32_t table[1 << 10];
    uint64_t state = steps;
    for (unsigned i = 0; i < steps; i++) {
        state = state * 6364136223846793005U + 1;
        table[state >> 54] += i;
    }
}
