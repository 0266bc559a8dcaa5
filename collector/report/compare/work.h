/* What the files of this folder share. */
#pragma once

#include "formats/baseline.h"
#include "report/compare/compare.h"
#include "report/compare/rule.h"

/* What is kept of a row in one run. Each column follows these, and then each rule's figure. */
enum figure {
    FIGURE_COUNT = COMPARE_STATISTICS, /* of transactions; 0 if the run never took the route */
    FIGURE_P50_ERROR,                  /* of sampling within the run, as a fraction */
    FIGURE_P99_ERROR,
    FIGURE_P995,
    FIGURE_COLUMNS
};

struct row_runs {
    bool matters[COMPARE_STATISTICS]; /* it is tested */
    double figures[];                 /* work.figure_count for each run */
};

struct column {
    const char *name;
    bool is_metric;
};

struct compare_work {
    struct comparison *comparison;
    struct query query;
    struct input_file *files; /* the base side's, and then the new side's */
    size_t file_counts[SIDE_COUNT];
    struct baseline_runs runs;
    uint8_t *enabled; /* by name: a bit for each side on which the probe was on */
    ARRAY(struct column) columns;
    ARRAY(struct rule) rules;
    size_t figure_count;
    double resolution_ns; /* the coarsest; 0 if unknown */
};

static inline enum compare_side run_side(const struct compare_work *work, size_t run)
{
    return work->runs.list.items[run].file < work->files + work->file_counts[SIDE_BASE] ? SIDE_BASE
                                                                                        : SIDE_NEW;
}

static inline double *row_figures(const struct compare_work *work, const struct compare_row *row,
                                  size_t run)
{
    return row->runs->figures + run * work->figure_count;
}

/* The comparison's own copy. */
const char *work_keep(struct compare_work *work, const char *text);

/* setup.c: the sides' totals, lone probes and columns, and how their set-ups differ. */
void setup_survey(struct compare_work *work);

/* hide.c: a run's finished summary, without the inner points that the other side lacks. For a
 * stored run, `estimated` gets the address of each segment that was added up from parts. */
int hide_lone_points(struct compare_work *work, size_t run, const struct summary *recorded,
                     struct summary *shown, struct map *estimated, struct error *error);
bool route_has_lone_points(const struct compare_work *work, const struct route *route);

/* rows.c: matches the routes, and fills in each row's figures. */
int rows_gather(struct compare_work *work, struct error *error);
void route_free(struct compare_route *route);
void row_free(struct compare_row *row);

/* judge.c: fills in each change, and lists the regressions unless there are rules. */
void rows_judge(struct compare_work *work);
/* sample.c: the figure in a typical run of each side, and the change between them. */
struct change row_change(const struct compare_work *work, const struct compare_row *row,
                         size_t figure);
/* compare.c: "a -> b on route ...", "the total", for free(). `route` is NULL for all routes. */
char *row_name(const struct comparison *comparison, const struct compare_route *route,
               const struct compare_row *row);

/* apply.c: lists the broken rules. */
int rules_apply(struct compare_work *work, struct error *error);
