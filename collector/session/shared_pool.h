/* Makes the memory for a pool. No disk can fill under it, and unless it is to be recoverable, it
 * has no name, so nothing is left behind. */
#pragma once

#include "session/session.h"

int shared_pool_create(struct pool *pool, struct pool_source *source,
                       const struct session_options *options, const struct pool_settings *settings,
                       struct error *error);
void shared_pool_destroy(struct pool *pool, struct pool_source source);
