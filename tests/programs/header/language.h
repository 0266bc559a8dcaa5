#pragma once

extern "C" {
#include <nanolap.h>
}

#define NEVER_INLINED __attribute__((noinline))

/* Each unit has a copy of these, of which the linker keeps one. */
NEVER_INLINED inline void shared(int unit)
{
    NANOLAP_SCOPE(shared);
    NANOLAP_DATA(shared_value, unit);
}

template <class T> struct box {
    T value;
    NEVER_INLINED explicit box(T given) : value(given)
    {
        NANOLAP_DATA2(boxed, value, sizeof(T));
    }
    virtual ~box()
    {
        NANOLAP_PROBE(unboxed);
    }
};

/* Their code is the same, but a linker that folds identical functions must keep them apart. */
NEVER_INLINED inline void twin_one()
{
    NANOLAP_PROBE(twin_one);
}

NEVER_INLINED inline void twin_two()
{
    NANOLAP_PROBE(twin_two);
}

void other_unit();
void thrower();
