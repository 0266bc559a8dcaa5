#include "cli/input.h"

#include <stdio.h>

#include "base/must.h"
#include "cli/progress.h"
#include "formats/baseline.h"
#include "timeline/feed.h"
#include "timeline/kept.h"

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

/* All of them must hold. */
static const char *filters_joined(const struct arguments *arguments)
{
    static char joined[EXPR_BYTES_MAX + 2]; /* so that too much is still too much when cut */
    size_t cursor = 0, used = 0, count = 0;
    for (const char *filter;
         used < sizeof(joined) && (filter = option_next(arguments, "where", &cursor));)
        used += (size_t)snprintf(joined + used, sizeof(joined) - used, "%s(%s)",
                                 count++ ? " && " : "", filter);
    return count > 1 ? joined : option_text(arguments, "where", NULL);
}

static const char *last_given(const struct arguments *arguments, const char *name)
{
    size_t cursor = 0;
    option_next(arguments, name, &cursor);
    if (option_next(arguments, name, &cursor))
        cli_say("warning: --%s is given more than once, and only the last counts", name);
    return option_text(arguments, name, NULL);
}

struct query_options input_options(const struct arguments *arguments)
{
    struct query_options options = {
        .where = filters_joined(arguments),
        .by = last_given(arguments, "by"),
        .route = last_given(arguments, "route"),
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

void input_warn(const struct catalog *catalog, const char *name)
{
    struct error message;
    if (catalog_damage(catalog, &message))
        cli_say("warning: %s %s", name, message.text);
    if (catalog_kept(catalog, &message))
        cli_say("note: %s %s", name, message.text);
}

/* Into the summary, if there is one. */
static int trace_read(struct query *query, struct summary *summary, const char *path, bool quiet)
{
    struct error error;
    if (!progress_hidden)
        progress_start(query, path);
    int status =
        summary ? feed_read(query, summary, path, &error) : query_read(query, path, &error);
    if (!status && query->wants_totals &&
        (status = kept_summarise(query, query->context, &error)) < 0)
        error_prefix(&error, status, "%s", path);
    progress_stop();
    if (status < 0)
        cli_say("%s", error.text);
    if (!status && !quiet)
        input_warn(query->catalogs.items[query->catalogs.count - 1], path);
    return status;
}

static int names_check(const struct query *query)
{
    struct error error;
    return query_check(query, &error) < 0 ? cli_fail("%s", error.text) : EXIT_DONE;
}

int input_read_into(struct query *query, struct summary *summary, char *const *paths, size_t count,
                    bool quiet)
{
    for (size_t i = 0; i < count; i++) {
        /* Above 0, the handler has had enough, so the trace's end was not seen. */
        const int status = trace_read(query, summary, paths[i], quiet);
        if (status)
            return status < 0 ? EXIT_ERROR : EXIT_DONE;
    }
    return count ? names_check(query) : EXIT_DONE;
}

int input_read(struct query *query, char *const *paths, size_t count, bool quiet)
{
    return input_read_into(query, NULL, paths, count, quiet);
}

int input_read_totals(struct query *query, struct summary *summary, char *const *paths,
                      size_t count)
{
    query->handler = summary_add_total;
    query->context = summary;
    query->wants_totals = true;
    return input_read(query, paths, count, false);
}

static int baseline_summarise(struct query *query, struct summary *summary, const char *path)
{
    struct baseline_runs runs = {0};
    struct error error;
    int status = baseline_read(&runs, query, path, &error);
    ARRAY_EACH (run, runs.list) {
        status = status ?: baseline_run_summarise(run, query, summary, &error);
        tally_merge(&query->tally, &run->tally);
    }
    if (status < 0)
        cli_say("%s: %s", path, error.text);
    baseline_runs_free(&runs);
    return status;
}

int input_summarise(struct query *query, struct summary *summary, char *const *paths,
                    char *const *names, size_t count, char ***recordings)
{
    ARRAY(char *) named = {0};
    int status = 0;
    for (size_t i = 0; i < count && !status; i++) {
        status = baseline_recognise(paths[i]) ? baseline_summarise(query, summary, paths[i])
                                              : trace_read(query, summary, paths[i], false);
        while (named.count < query->catalogs.count)
            MUST(ARRAY_PUSH(named, names[i]));
    }
    *recordings = named.items;
    return status ? EXIT_ERROR : names_check(query);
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
