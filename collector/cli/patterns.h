/* Patterns of probes, as the user gave them. */
#pragma once

#include "formats/probe_list.h"
#include "session/patterns.h"

/* -ENOENT, with near names, if one of them matches none of the probes. */
int patterns_check(const struct patterns *patterns, const struct probe_list *list,
                   struct error *error);
/* For a running process. It only warns if that has instrumented functions, since more may come. */
int patterns_check_live(const struct patterns *patterns, const struct probe_list *list,
                        struct error *error);
/* The same as patterns_check(), for the exact names of a baseline, which may be many. */
int patterns_check_names(const struct names *saved, const struct probe_list *list,
                         struct error *error);
