/* Routes and segments in words. */
#pragma once

#include "report/report.h"
#include "report/term.h"

/* True if "from -> to" is short enough for a table's first column in all of a route's segments. */
bool route_pairs_fit(const struct names *names, const struct route *route);
/* "from -> to" if `pair`, and else "-> to", for use below a row with the route's first point. */
struct term_text segment_label(const char *from, const char *to, bool pair, bool handoff);

/* `rank` is from 1. Unless `whole`, a very long route shows only its largest segments. */
void route_print(const struct report *report, const struct route *route, size_t rank, bool whole);
