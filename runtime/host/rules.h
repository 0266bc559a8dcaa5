/* The toggles that have been asked for, kept for modules that are loaded later. Those made during a
 * recording end with it. All of this is under the runtime's lock. */
#pragma once

#include "runtime/pool.h"

/* Each of the patterns ends with a NUL. */
int rules_add(const char *patterns, size_t bytes, bool enable, bool in_recording);
/* What one group of rules makes of a probe that starts as `wanted`. */
bool rules_decide(const struct probe *probe, bool wanted, bool in_recording);
void rules_end_recording(void);

/* The same for what a recording selects. */
bool rules_select(const struct pool *pool, const struct probe *probe, bool wanted);
