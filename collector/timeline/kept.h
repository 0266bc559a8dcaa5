/* The part of a query that reads a flight trace, whose timelines are stored whole. */
#pragma once

#include "timeline/query.h"
#include "timeline/summary.h"

/* Takes the place of engine_take(). `handler` is what the engine would call. */
int kept_take(struct query *query, const struct record *record, timeline_handler handler);
/* Once the trace is read and the engine has finished: takes the counts of the whole run. */
int kept_finish(struct query *query, struct catalog *catalog);
/* Adds the statistics of the whole run to the summary, if the query passed over the timelines. */
int kept_summarise(struct query *query, struct summary *summary, struct error *error);
