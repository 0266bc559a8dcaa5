/* Did it get worse? Compares two sets of runs. docs/compare.md gives the method. */
#pragma once

#include "base/error.h"
#include "base/names.h"
#include "base/units.h"
#include "formats/input_file.h"
#include "timeline/query.h"
#include "timeline/series.h"

enum {
    COMPARE_RUNS_MIN = 3,      /* a side, to know the noise */
    COMPARE_SAMPLES_MIN = 100, /* transactions in a run */
};
#define COMPARE_THRESHOLD 0.05

enum compare_side { SIDE_BASE, SIDE_NEW, SIDE_COUNT };

enum compare_statistic { COMPARE_P50, COMPARE_P99, COMPARE_P999, COMPARE_MEAN, COMPARE_STATISTICS };
extern const char *const compare_statistic_names[COMPARE_STATISTICS];

enum change_verdict {
    CHANGE_NOT_JUDGED, /* shown only: a small segment, too few runs or samples, a counter */
    CHANGE_SAME,
    CHANGE_BETTER,
    CHANGE_WORSE,
    CHANGE_VERDICT_COUNT
};
extern const char *const change_verdict_names[CHANGE_VERDICT_COUNT];

/* One figure on both sides. Changes are fractions: 0.1 is 10% more. NaN: not known. */
struct change {
    double values[SIDE_COUNT]; /* of a typical run: the median */
    double change;
    double low, high;  /* the interval that run-to-run noise leaves for the change */
    double detectable; /* the smallest change that would have been judged worse */
    enum change_verdict verdict;
    bool adjusted; /* the change and its interval are against the route's other segments */
};

/* A counter's mean for one transaction, or a metric's overall value. */
struct compare_column {
    const char *name;
    bool is_metric;
    struct change change;
};

/* A total or a segment. */
struct compare_row {
    const char *from, *to; /* NULL for a total */
    bool estimated;        /* on one side, it was added up from stored parts */
    struct change ns[COMPARE_STATISTICS];
    ARRAY(struct compare_column) columns;
    struct row_runs *runs;
};

/* A route on both sides, once the points that only one side has are hidden. */
struct compare_route {
    const char *category;
    ARRAY(const char *) probes; /* empty for (other) */
    uint64_t counts[SIDE_COUNT];
    struct compare_row total;
    ARRAY(struct compare_row) segments;
};

/* A route, as it was recorded, that one side never took. */
struct lone_route {
    const char *category;
    ARRAY(const char *) probes;
    uint64_t count;
};

struct compare_totals {
    size_t runs;
    uint64_t transactions, finished; /* after and before any filter */
    uint64_t incomplete, events, lost_events;
    struct distribution pooled_ns; /* the totals of all its runs */
    /* What only this side has: on the base side it vanished, on the new side it appeared. */
    ARRAY(const char *) lone_probes;
    ARRAY(struct lone_route) lone_routes; /* most taken first */
};

enum compare_verdict { COMPARE_PASSED, COMPARE_FAILED, COMPARE_INCONCLUSIVE, COMPARE_VERDICTS };

struct comparison {
    enum compare_verdict verdict;
    char *headline; /* the verdict in a sentence or two */
    struct compare_totals sides[SIDE_COUNT];
    struct compare_row total;             /* of all routes */
    ARRAY(struct compare_route *) routes; /* most taken first */
    size_t tests;                         /* the number of comparisons allowed for */
    /* Sentences. They hold the user's names, unescaped. */
    ARRAY(char *) failures; /* each regression or broken rule, worst first */
    ARRAY(char *) doubts;   /* why it is inconclusive */
    ARRAY(char *) warnings; /* how the two sides' set-ups differ */
    struct names strings;   /* owns the names above */
    /* For reading a side again: the base side's files and then the new side's, and the options
     * in force, which a baseline may have added to. */
    struct input_file *files;
    size_t file_counts[SIDE_COUNT];
    struct query_options options;
};

struct compare_request {
    char *const *paths[SIDE_COUNT]; /* traces, a run each, or baselines */
    size_t path_counts[SIDE_COUNT];
    struct query_options options;
    const char *const *rules; /* "p999 > +10%": if any, they replace the statistical test */
    size_t rule_count;
};

/* Call comparison_free() whether or not it fails. */
int compare_runs(const struct compare_request *request, struct comparison *comparison,
                 struct error *error);
void comparison_free(struct comparison *comparison);

/* True if one route holds every transaction, so that its total is the total. */
bool comparison_is_one_route(const struct comparison *comparison);
/* True if the verdict on its p50 or p99 is `least`, or one after that. */
bool row_moved(const struct compare_row *row, enum change_verdict least);
bool route_got_worse(const struct compare_route *route);
/* "+12.5%" for 0.125, and "14x" for 13. "-" for NaN. */
struct label change_text(double change);
