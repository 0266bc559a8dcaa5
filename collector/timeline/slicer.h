/* The part of a query that filters, sorts into categories and reshapes. */
#pragma once

#include "timeline/query.h"

/* Sets query->slicer, unless the options ask for nothing of it. */
int slicer_open(struct query *query, struct error *error);
/* A timeline_handler whose context is the query. */
int slicer_take(void *query, const struct timeline *timeline);
void slicer_free(struct slicer *slicer);
