/* Runs' statistics in a file that is small enough to commit. docs/compare.md gives the layout. */
#pragma once

#include "formats/input_file.h"
#include "timeline/query.h"
#include "timeline/summary_codec.h"

enum { BASELINE_VERSION = 1, BASELINE_BYTES_GOAL = 190000 };

/* A fact of a run whose percentiles are approximate, but for those of struct stats. */
#define BASELINE_THINNED "baseline_thinned"

/* What is kept of one recording. */
struct baseline_run {
    const struct catalog *catalog; /* one of the query's */
    struct tally tally;
    struct summary_bytes summary;
    const struct input_file *file; /* set by baseline_read_all() */
    bool is_trace;
};

struct baseline_runs {
    ARRAY(struct baseline_run) list;
};

/* True for a regular file that starts as a baseline does, of any version. */
bool baseline_recognise(const char *path);

/* Appends the file's runs, and adds their catalogs and names to the query. A query that has read
 * nothing takes on the options that the baseline was made with; it is an error if they differ.
 * Messages leave out the path. */
int baseline_read(struct baseline_runs *runs, struct query *query, const char *path,
                  struct error *error);
/* The same for the records that the file holds, once they are inflated. */
int baseline_take(struct baseline_runs *runs, struct query *query, const uint8_t *records,
                  size_t size, struct error *error);

/* Reads baselines and traces, a run each. The baselines come first, so that the traces are sliced
 * as they were. It takes over the query's handler and tally. Messages name the file. */
int baseline_read_all(struct baseline_runs *runs, struct query *query,
                      const struct input_file *files, size_t count, struct error *error);

/* Adds a run's statistics to `summary`. */
int baseline_run_summarise(const struct baseline_run *run, struct query *query,
                           struct summary *summary, struct error *error);

/* Thins the summaries as far as the goal needs, within a limit. Gives the size of the file. */
int baseline_write(const struct baseline_runs *runs, struct query *query, const char *path,
                   size_t *bytes, struct error *error);

void baseline_runs_free(struct baseline_runs *runs);
