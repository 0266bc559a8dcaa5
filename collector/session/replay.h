/* The last pass of a collector that died, made from its journal. */
#pragma once

#include "session/journal.h"

/* NULL if the pool has none. */
const struct checkpoint *replay_checkpoint(const struct pool *pool);
/* Outputs the rest of the trace, which follows its first checkpoint->bytes. `added` gets the events
 * and losses in that. It may be done again. */
int replay_run(const struct pool *pool, trace_output output, void *context,
               struct session_totals *added);
