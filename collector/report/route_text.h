/* Routes and segments in words. */
#pragma once

#include "report/report.h"
#include "report/term.h"

/* `rank` is from 1. Unless `whole`, a very long route shows only its largest segments. */
void route_print(const struct report *report, const struct route *route, size_t rank, bool whole);
