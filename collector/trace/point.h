/* One probe hit. */
#pragma once

#include "runtime/kind.h"

struct point {
    int64_t ticks;
    union {
        struct {
            uint16_t probe;      /* its id in this trace's catalog */
            uint16_t name;       /* the point's name, in catalog->names */
            uint32_t kind : 7;   /* enum probe_kind */
            uint32_t waited : 1; /* in a timeline: the segment before it is a hand-off */
            uint32_t tid : 24;
        };
        uint64_t identity; /* all of the above, to copy at once */
    };
    union {
        int64_t data[2];     /* values, a hand-off's key, or BEGIN_AT's time; else undefined */
        char tag[TAG_BYTES]; /* ends at the first NUL, if it has one */
    };
};
