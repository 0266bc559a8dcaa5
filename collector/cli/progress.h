/* A bar on standard error, if that is a terminal, for a trace that takes a while to read. */
#pragma once

#include "timeline/query.h"

/* Follows the query, through its observer, while it reads `path`. */
void progress_start(struct query *query, const char *path);
/* Erases the bar, if there is one. */
void progress_stop(void);
