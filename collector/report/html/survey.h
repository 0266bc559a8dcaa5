/* What the page needs besides the statistics, gathered by reading the traces again. */
#pragma once

#include "profile/segments.h"
#include "report/html/heatmap.h"
#include "report/html/specimens.h"
#include "report/report.h"
#include "report/why/why.h"

struct survey {
    struct query query;
    struct why why;
    struct heatmap heatmap;
    struct specimens specimens;
    struct profile regions; /* has no nodes if none ran */
    /* For advice, from a sample of the first trace: all would take as long again as a report. */
    struct segments sums;
    struct profile segments;
    uint64_t sampled;
    uint32_t sample_odds; /* of UINT32_MAX */
    struct names thread_names;
    struct map threads; /* a recording and a tid -> 1 + a number in thread_names */
};

/* `first` read `paths` into `summary`. Call survey_free() whether or not it fails. */
int survey_run(struct survey *survey, const struct query *first, struct summary *summary,
               char *const *paths, struct error *error);
void survey_free(struct survey *survey);

/* NULL if the recording does not name that thread. */
const char *survey_thread_name(const struct survey *survey, const struct catalog *catalog,
                               uint32_t tid);
