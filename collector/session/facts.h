/* What a trace says about where it was made. */
#pragma once

#include "session/session.h"

void facts_write(struct trace_writer *writer, const struct session_options *options,
                 enum clock_source clock);
