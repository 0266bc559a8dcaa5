#include "cli/input.h"

#include "base/must.h"
#include "cli/progress.h"
#include "formats/input_file.h"

const struct option_spec query_option_specs[] = {
    {"where", 0, "EXPR", "only transactions for which EXPR holds: 'total > 10us'"},
    {"by", 0, "EXPR", "split into categories by the value of EXPR: 'tag(command)'"},
    {"route", 0, "A,B,...", "only these points, of each transaction that has them in order"},
    {"fold", 0, NULL, "count repeats of a stretch of points as one"},
    {"begin", 0, "POINT", "make transactions that start at this point..."},
    {"end", 0, "POINT", "...and end at this one"},
    {"join-processes", 0, NULL, "match hand-offs between the processes of a trace"},
    {"metric", 0, "NAME=FORMULA", "add a metric: 'cpi=cycles/instructions'"},
    {0},
};

struct query_options input_options(const struct arguments *arguments)
{
    struct query_options options = {
        .where = option_text(arguments, "where", NULL),
        .by = option_text(arguments, "by", NULL),
        .route = option_text(arguments, "route", NULL),
        .begin = option_text(arguments, "begin", NULL),
        .end = option_text(arguments, "end", NULL),
        .fold = option_given(arguments, "fold"),
        .join_processes = option_given(arguments, "join-processes"),
    };
    size_t cursor = 0;
    for (const char *text; (text = option_next(arguments, "metric", &cursor));
         options.metrics.count++)
        if (options.metrics.count < METRIC_DEFINITIONS_MAX)
            options.metrics.texts[options.metrics.count] = text;
    return options;
}

static bool progress_hidden;

void input_hide_progress(void)
{
    progress_hidden = true;
}

int input_read(struct query *query, char *const *paths, size_t count, bool quiet)
{
    struct error error;
    for (size_t i = 0; i < count; i++) {
        if (!progress_hidden)
            progress_start(query, paths[i]);
        const int status = query_read(query, paths[i], &error);
        progress_stop();
        if (status < 0)
            return cli_fail("%s", error.text);
        if (status > 0) /* the handler has had enough, so the trace's end was not seen */
            return EXIT_DONE;
        if (!quiet && catalog_damage(query->catalogs.items[query->catalogs.count - 1], &error))
            cli_say("warning: %s %s", paths[i], error.text);
    }
    return count && query_check(query, &error) < 0 ? cli_fail("%s", error.text) : EXIT_DONE;
}

int input_hold(struct held_inputs *held, char *const *names, size_t count)
{
    *held = (struct held_inputs){.paths = NEW_ARRAY(char *, count), .count = count};
    struct error error;
    const int status = input_files_hold(&held->files, names, count, &error);
    for (size_t i = 0; i < count; i++)
        held->paths[i] = held->files[i].path;
    return status < 0 ? cli_fail("%s", error.text) : EXIT_DONE;
}

void input_release(struct held_inputs *held)
{
    input_files_close(held->files, held->count);
    free(held->paths);
}
