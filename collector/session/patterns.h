/* Patterns of probes, in the form that the runtime takes. */
#pragma once

#include "base/array.h"

/* All zeros is an empty list; free(text.items) releases it. */
struct patterns {
    ARRAY(char) text; /* each ends with a NUL */
};

/* Commas part several patterns, since no name has one. False when memory is short. */
bool patterns_add(struct patterns *patterns, const char *given);
