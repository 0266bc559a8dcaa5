/* Keeps a few timelines out of a stream of them: the slowest, or those with given ids. */
#pragma once

#include "timeline/summary.h"

struct pick {
    struct timeline *timeline; /* a copy; NULL for an id that has not come */
    uint64_t id;
    uint32_t category;
    double total_ns;
};

/* Set `slowest` or add ids, and leave the rest zero. */
struct picks {
    size_t slowest;
    struct summary *summary; /* if set, of every timeline: the caller fills it */
    ARRAY(struct pick) list; /* ids in the order asked for, or slowest first */
    struct map by_id;        /* 1 + its place */
    bool has_floor;
    double floor_ns; /* that a timeline must pass to be among the slowest */
};

/* Adds those in a list such as "12,40". */
int picks_add_ids(struct picks *picks, const char *list, struct error *error);
/* A query_handler. */
int picks_offer(void *picks, const struct timeline *timeline, uint32_t category);
void picks_finish(struct picks *picks);
void picks_free(struct picks *picks);
