/* What all commands that read transactions share. */
#pragma once

#include "cli/command.h"
#include "timeline/query.h"
#include "timeline/summary.h"

/* --where, --by, --route, --fold, --begin, --end, --join-processes, --metric */
extern const struct option_spec query_option_specs[];

struct query_options input_options(const struct arguments *arguments);

/* Reads each trace into the query. Warns of damage unless `quiet` (a second pass), and shows
 * progress on a terminal. Prints any error. Returns an exit status. */
int input_read(struct query *query, char *const *paths, size_t count, bool quiet);
/* The same, and each timeline is also added to the summary, unless that is NULL. */
int input_read_into(struct query *query, struct summary *summary, char *const *paths, size_t count,
                    bool quiet);
/* The same with only each route's total time, which is quicker. The query must have no handler. */
int input_read_totals(struct query *query, struct summary *summary, char *const *paths,
                      size_t count);
/* The same into a summary, for which baselines serve as well as traces. `recordings` gets the name
 * of each of the query's catalogs, for free(). */
int input_summarise(struct query *query, struct summary *summary, char *const *paths,
                    char *const *names, size_t count, char ***recordings);
/* Says what a trace that was read lacks: through damage, or as a flight recording. */
void input_warn(const struct catalog *catalog, const char *name);
/* For a command that prints as it reads, where the bar would mix with its output. */
void input_hide_progress(void);

/* Traces that can be read more than once, since pipes have been copied to temporary files. */
struct held_inputs {
    struct input_file *files;
    char **paths;
    size_t count;
};

/* Prints any error. Returns an exit status. Release them even on failure. */
int input_hold(struct held_inputs *held, char *const *names, size_t count);
void input_release(struct held_inputs *held);
