/* What `nanolap advise` has worked out. Text, JSON and HTML only print it. */
#pragma once

#include "base/error.h"
#include "formats/json.h"
#include "profile/profile.h"

struct formulas;

/* One line of the cost breakdown, the same for every hotspot. */
struct cost {
    char *name;   /* "overall", "data", "data.l2" */
    char *record; /* if an input is missing, the list for `record -c` that has them all; or NULL */
    bool rated;   /* it is cycles per instruction, and not some other figure of the user's */
    bool part;    /* of the nearest line above that is not */
};

enum { TOPDOWN_PARTS_MAX = 16, REMEDIES_MAX = 4 };
enum { HOTSPOTS_JUDGED_MAX = 1000 }; /* of regions, and of segments */

/* A region's own work, without the regions inside it; or a segment of transactions. */
struct hotspot {
    char *name;
    bool segment;
    double share; /* of all regions' time, or of all segments': from 0 to 1 */
    double ns, calls;
    double *costs;                     /* by advice.costs; NaN is not available */
    double topdown[TOPDOWN_PARTS_MAX]; /* percentages, by topdown_parts; likewise */
};

struct cause {
    const char *key;   /* "page_fault" */
    const char *basis; /* "topdown", "lcpi", "os", "allocation", "hand-off" or "time" */
    const char *title;
    const char *remedies[REMEDIES_MAX]; /* NULL after the last */
};

struct finding {
    uint32_t hotspot; /* its place in advice.hotspots */
    const struct cause *cause;
    double share;       /* an estimate of the part of all the time that it explains */
    char evidence[200]; /* a sentence */
};

struct advice {
    ARRAY(struct cost) costs;
    ARRAY(struct hotspot) hotspots; /* regions and then segments, each by falling share */
    ARRAY(struct finding) findings; /* by falling share; those with no cause found come last */
    ARRAY(char *) notes;            /* what is missing or doubtful, and what to do about it */
    size_t hidden;                  /* hotspots left out by the options */
};

/* All zeros is: the built-in formulas, and every hotspot. */
struct advice_options {
    const struct formulas *formulas;
    double min_share;
    size_t top; /* of regions, and of segments */
};

/* Either profile may be NULL. Load `regions` with the options `os` and `estimate`; `segments` is
 * from profile/segments.h. The advice outlives both. Free it even on failure. */
int advice_build(struct advice *advice, const struct profile *regions,
                 const struct profile *segments, const struct advice_options *options,
                 struct error *error);
void advice_free(struct advice *advice);

/* "good", "okay", "fair", "poor" or "bad", in steps of half a cycle. NULL for NaN. */
const char *lcpi_rating(double lcpi);

json_t *advice_json(const struct advice *advice);
void advice_print_text(const struct advice *advice, bool all);
