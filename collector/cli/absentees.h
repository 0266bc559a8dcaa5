/* Hears from processes that have probes but cannot join the recording, so that none goes unsaid. */
#pragma once

#include "base/error.h"

/* `pool_name` is the value of POOL_VARIABLE. Returns a descriptor, or -1. */
int absentees_listen(const char *pool_name);
/* Fails, and says who and why, if there have been any. */
int absentees_review(int fd, struct error *error);
