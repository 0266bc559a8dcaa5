#pragma once

#include "session/api/call.h"
#include "session/patterns.h"

/* Adds the caller's patterns to an empty list. Fails if one matches no probe that is loaded. */
int probes_choose(const struct runtime *runtime, const char *given, struct patterns *patterns,
                  struct error *error);
