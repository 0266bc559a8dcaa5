#pragma once

#include <nanolap.h>

/* It has an external definition in macros_other.c, and is inlined where the compiler likes. */
inline int doubled(int value)
{
    NANOLAP_SCOPE(doubling);
    NANOLAP_DATA(halved, value);
    return 2 * value;
}

static inline void in_each_unit(int unit)
{
    NANOLAP_DATA(unit, unit);
}

void other_unit(void);
