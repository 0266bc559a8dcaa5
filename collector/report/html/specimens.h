/* Picks the transactions that the page can open, in one pass and in bounded memory: the slowest,
 * and some from the middle of the commonest and of the slowest routes. */
#pragma once

#include "report/txns/picks.h"

enum {
    SPECIMENS_SLOWEST = 20,
    SPECIMEN_ROUTES_MAX = 6,
    SPECIMEN_STRETCHES = 2, /* parts of the recording, each of which gives a route's typical one */
};

struct typical_route {
    const struct route *route;
    double median_ns;
    double distances_ns[SPECIMEN_STRETCHES];
    struct pick nearest[SPECIMEN_STRETCHES]; /* without a timeline if none came */
};

struct specimens {
    struct summary *summary;
    /* Many more than are listed, so that the examples that `why` names are usually among them. */
    struct picks slow;
    struct typical_route typical[SPECIMEN_ROUTES_MAX];
    size_t typical_count;
    uint64_t left_in_stretch;
    uint32_t stretch;
};

/* `summary` is finished, and is of the same transactions as will be added. After the last,
 * call picks_finish() on `slow`. */
void specimens_start(struct specimens *specimens, struct summary *summary);
void specimens_add(struct specimens *specimens, const struct timeline *timeline, uint32_t category);
void specimens_free(struct specimens *specimens);
