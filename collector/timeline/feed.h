/* Fills a summary on a second thread, while the first reads the trace. The results are the same as
 * summary_add()'s. A short trace, or a machine with one core, starts no thread. */
#pragma once

#include "timeline/query.h"
#include "timeline/summary.h"

/* query_read(), which also adds each timeline to the summary. The query may have a handler of its
 * own, which must leave the summary alone. An observer is not given the query's context. With no
 * handler, a flight trace gives its totals. */
int feed_read(struct query *query, struct summary *summary, const char *path, struct error *error);
