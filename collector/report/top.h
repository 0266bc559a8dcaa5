/* One refresh of `nanolap top`: the last interval beside all since the start. */
#pragma once

#include "report/report.h"

struct top_counts {
    double ns;
    uint64_t events, lost_events, cancelled, abandoned, incomplete;
};

/* Of a live query, so far. */
struct top_counts top_counts_of(const struct query *query);

struct top {
    const struct report *report;   /* since the start */
    const struct summary *recent;  /* finished */
    struct top_counts before, now; /* at the ends of the interval */
    const char *warning;           /* or NULL */
    size_t routes;                 /* the most to show */
    bool is_final;
};

/* The first TOP_HEAD_LINES are the counts and the titles. No line is wider than `columns`. */
enum { TOP_HEAD_LINES = 6 };
void top_print_text(const struct top *top, int columns, FILE *out);
/* A report's document, with "interval" and "final" added. */
json_t *top_json(const struct top *top);

/* The route's like in the last interval, or NULL. */
const struct route *top_recent_route(const struct top *top, const struct route *route);
