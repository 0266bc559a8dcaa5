/* Patterns of probes, as the user gave them. */
#pragma once

#include "formats/probe_list.h"

/* All zeros is an empty list; free(text.items) releases it. */
struct patterns {
    ARRAY(char) text; /* each ends with a NUL */
};

/* Commas part several patterns, since no name has one. */
void patterns_add(struct patterns *patterns, const char *given);
/* -ENOENT, with near names, if one of them matches none of the probes. */
int patterns_check(const struct patterns *patterns, const struct probe_list *list,
                   struct error *error);
