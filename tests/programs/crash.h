/* What crash.c leaves in the file "fired": how far each of its lanes had come. */
#pragma once

#include <stdint.h>

enum { CRASH_LANES = 3 };

struct crash_lane {
    _Alignas(64) volatile int64_t done; /* transactions, numbered from 0, of three events each */
};
