/* What the engine makes of a trace, as text to compare. */
#pragma once

#include "timeline/query.h"

/* Each timeline as "a@10 b@30", with "~" before a point that follows a hand-off and any deltas in
 * brackets, sorted and joined by " / "; then " | reason=count" for each other outcome. */
const char *outcome_of_file(const char *path, struct query_options options);
/* The same for the lines of tests/support/script.h. */
const char *outcome_of(const char *lines);
