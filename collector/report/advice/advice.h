/* What `nanolap advise` has worked out. Text, JSON and HTML only print it. */
#pragma once

#include "base/error.h"
#include "formats/json.h"
#include "profile/profile.h"

struct formulas;

/* One line of the cost breakdown, the same for every hotspot. */
struct cost {
    const char *name; /* "overall", "data", "data.l2" */
    char *missing;    /* the counters that it lacks, for `record -c`; NULL if none */
    bool rated;       /* it is cycles per instruction, and not a user's other figure */
};

enum { TOPDOWN_PARTS = 4, REMEDIES_MAX = 4 };

/* A region's own work, without the regions inside it; or a segment of transactions. */
struct hotspot {
    char *name;
    bool segment;
    double share; /* of all regions' time, or of all segments': from 0 to 1 */
    double ns, calls;
    double *costs;                 /* by advice.costs; NaN is not available */
    double topdown[TOPDOWN_PARTS]; /* percentages, by topdown_part_names; likewise */
};

struct cause {
    const char *key;   /* "page_fault" */
    const char *basis; /* "topdown", "lcpi", "os", "allocation" or "hand-off" */
    const char *title;
    const char *remedies[REMEDIES_MAX]; /* NULL after the last */
};

struct finding {
    const struct hotspot *hotspot;
    const struct cause *cause;
    double share;       /* an estimate of the part of all the time that it explains */
    char evidence[200]; /* a sentence */
};

struct advice {
    ARRAY(struct cost) costs;
    ARRAY(struct hotspot) hotspots; /* regions and then segments, each by falling share */
    ARRAY(struct finding) findings; /* by falling share */
    ARRAY(char *) notes;            /* what is missing or doubtful, and what to do about it */
    size_t hidden;                  /* hotspots left out by the options */
    struct formulas *own_formulas;
};

/* All zeros is: the built-in formulas, and every hotspot. */
struct advice_options {
    struct formulas *formulas;
    double min_share;
    size_t top; /* of regions, and of segments */
};

/* Either profile may be NULL. Load `regions` with the options `os` and `estimate`; `segments` is
 * from profile/segments.h. The advice outlives both. Free it even on failure. */
int advice_build(struct advice *advice, const struct profile *regions,
                 const struct profile *segments, const struct advice_options *options,
                 struct error *error);
void advice_free(struct advice *advice);

json_t *advice_json(const struct advice *advice);
void advice_print_text(const struct advice *advice, bool all);
