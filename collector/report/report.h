/* What `nanolap report` has worked out. Text, JSON and HTML only print it. */
#pragma once

#include "formats/json.h"
#include "timeline/query.h"
#include "timeline/summary.h"

enum { PERCENTILES_MAX = 32 };

struct percentiles {
    double percents[PERCENTILES_MAX]; /* ascending, each once */
    size_t count;
};

/* Adds those in a list such as "50,p99.99". */
int percentiles_parse(struct percentiles *percentiles, const char *list, struct error *error);

struct report_recording {
    const char *path;
    const struct catalog *catalog;
    double duration_ns;
};

/* All the probes that make points of one name. */
struct report_point {
    uint64_t hits;
    uint32_t kinds; /* a bit for each enum probe_kind; 0 if none was ever on */
};

/* One way in which transactions were left out, at one point. */
struct report_reason {
    enum outcome outcome;
    uint16_t name;
    uint64_t count;
};

/* It borrows the query's tables and the summary. */
struct report {
    const struct summary *summary;
    const struct tally *tally;
    const struct names *names, *categories;
    const struct query_options *options;
    struct percentiles percentiles; /* asked for besides the usual ones */

    ARRAY(struct report_recording) recordings;
    ARRAY(struct report_point) points;   /* by name */
    ARRAY(struct report_reason) reasons; /* by outcome, then largest first */
    ARRAY(uint32_t) category_order;      /* those with transactions, largest first */
    uint64_t events, lost_events;
    uint64_t transactions; /* in the statistics; tally->transactions is before any filter */
    /* The largest among the recordings. NaN: not measured. */
    double resolution_ns, probe_cost_ns, counter_cost_ns;
};

/* `summary` is finished, and `paths` has one for each of the query's catalogs. */
void report_init(struct report *report, const struct query *query, const struct summary *summary,
                 char *const *paths);
void report_free(struct report *report);

/* "cancelled", "abandoned" or "incomplete". */
const char *outcome_class(enum outcome outcome);
/* The part of the route's time that is spent in a segment. NaN if it takes no time. */
double route_share(const struct route *route, uint32_t segment);
/* A flag for each segment, set for the `most` that take longest. For free(). */
bool *route_largest_segments(const struct route *route, uint32_t most);
/* True if the segment runs from a hand-off to a resume. */
bool report_is_handoff(const struct report *report, const struct route *route, uint32_t segment);

/* Gives a sentence on each fault of the recordings, and whether part of one was `lost` to it.
 * True if they are whole. */
typedef void (*loss_visitor)(void *context, bool lost, const char *sentence);
bool report_losses(const struct report *report, loss_visitor visit, void *context);
/* Why there are no statistics, and what to try. */
const char *report_absence(const struct report *report);

/* The JSON document is the overview with "routes" added. */
json_t *report_overview_json(const struct report *report);
json_t *report_route_json(const struct report *report, const struct route *route);
/* A route is its head with "segments" added. */
json_t *report_route_head_json(const struct report *report, const struct route *route);
json_t *report_segment_json(const struct report *report, const struct route *route,
                            uint32_t segment);
/* Adds "total". */
void report_put_total(json_t *object, const struct report *report, const struct series *total);
void report_print_json(const struct report *report);

/* Shows this many routes and categories; with SIZE_MAX, nothing is left out anywhere. */
void report_print_text(const struct report *report, size_t top);
