/* What the page needs besides the statistics, gathered by reading the traces again. */
#pragma once

#include "profile/profile.h"
#include "report/html/heatmap.h"
#include "report/html/specimens.h"
#include "report/report.h"
#include "report/why/why.h"

struct survey {
    struct query query;
    struct why why;
    struct heatmap heatmap;
    struct specimens specimens;
    struct profile profile; /* has no nodes if no region ran */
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
