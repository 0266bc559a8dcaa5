/* The exports that hold transactions: csv, sqlite and perfetto. */
#include <errno.h>

#include "base/units.h"
#include "cli/export.h"
#include "cli/input.h"
#include "formats/csv_write.h"

#define TRANSACTION_OPTIONS " where by route begin end join-processes metric "

enum { MARGIN_NS_MIN = 10000 };

/* Returns 1 if the handler stopped it. */
static int read_trace(struct job *job, const struct input_file *input)
{
    const int status = query_read(&job->query, input->path, &job->error);
    if (status < 0)
        input_file_reword(input, &job->error);
    if (!status && !job->has_warned)
        input_warn(job->query.catalogs.items[job->query.catalogs.count - 1], input->name);
    return status;
}

static int check_query(struct job *job)
{
    const int status = query_check(&job->query, &job->error);
    const struct tally *tally = &job->query.tally;
    if (!status && tally_incomplete(tally))
        cli_say("note: incomplete transactions are left out: %s. 'nanolap report' says why.",
                units_count(tally_incomplete(tally)).text);
    if (!status && tally->transactions && !job->query.selected)
        cli_say("note: none of the %s transactions is chosen",
                units_count(tally->transactions).text);
    return status;
}

/* Gives the timelines of every input that is a trace to the query's handler. */
static int read_rows(struct job *job, void (*after)(struct database *, const char *name))
{
    job->query.options.os = true;
    int status = 0;
    for (size_t i = 0; !status && i < job->input_count; i++) {
        if (job->inputs[i].format != INPUT_TRACE)
            continue;
        status = read_trace(job, &job->inputs[i]);
        if (!status && after)
            after(&job->database, job->inputs[i].name);
    }
    return status ? MIN(status, 0) : check_query(job);
}

static int find_columns(struct job *job)
{
    job->rows.query = &job->query;
    int status = 0;
    for (size_t i = 0; !status && i < job->input_count; i++) {
        if (job->inputs[i].format == INPUT_TRACE)
            status = rows_add_columns(&job->rows, job->inputs[i].path, &job->error);
        if (status < 0)
            input_file_reword(&job->inputs[i], &job->error);
    }
    return status;
}

static int need_traces(struct job *job)
{
    for (size_t i = 0; i < job->input_count; i++)
        if (job->inputs[i].format != INPUT_TRACE)
            return error_set(&job->error, EINVAL,
                             "%s holds a call tree, and only a trace has transactions",
                             job->inputs[i].name);
    return 0;
}

static void need_titles(struct job *job)
{
    if (!job->titled)
        csv_titles(&job->stream, &job->rows, job->row_kind);
    job->titled = true;
}

static int csv_timeline(void *context, const struct timeline *timeline, uint32_t category)
{
    struct job *job = context;
    need_titles(job);
    return rows_of_timeline(&job->rows, job->row_kind, timeline, category, &job->stream);
}

int export_csv(struct job *job)
{
    const bool of_tree =
        job->trace_count < job->input_count || option_given(job->arguments, "cutoff");
    const char *table = option_text(job->arguments, "table", of_tree ? "tree" : "segments");
    if (strcasecmp(table, "tree") == 0)
        return export_tree(job);
    job->row_kind = strcasecmp(table, "segments") == 0 ? ROW_SEGMENT : ROW_TRANSACTION;
    if (job->row_kind == ROW_TRANSACTION && strcasecmp(table, "transactions") != 0)
        return error_set(&job->error, EINVAL, "--table takes segments, transactions or tree");
    stream_open(&job->stream, job->output);
    job->rows.handler = csv_row;
    job->rows.prepare = csv_prepare;
    job->query.handler = csv_timeline;
    job->query.context = job;
    const int status = job_check_options(job, TRANSACTION_OPTIONS "fold table ", table)
                           ?: need_traces(job) ?: find_columns(job) ?: read_rows(job, NULL);
    if (status < 0)
        return status;
    if (!job->titled && !job_stray_option(job, "") && query_has_regions(&job->query))
        return export_tree(job);
    need_titles(job);
    stream_flush(&job->stream);
    return 0;
}

int export_sqlite(struct job *job)
{
    if (!job->file.part)
        return error_set(&job->error, EINVAL, "a database needs a regular file: give -o FILE");
    struct profile profile = {0};
    int status = job->trace_count
                     ? job_check_options(job, TRANSACTION_OPTIONS "fold cutoff ", "traces")
                     : job_check_options(job, " cutoff ", "a call tree");
    status = status ?: find_columns(job) ?: job_load_tree(job, &profile, NULL);
    if (status >= 0) {
        job->has_warned = true;
        database_open(&job->database, job->file.part, &job->rows, &job->error);
        database_add_profile(&job->database, &profile);
        job->query.handler = database_add_timeline;
        job->query.context = &job->database;
        status = job->database.status ?: read_rows(job, database_add_trace);
        status = database_close(&job->database) ?: status;
    }
    job_release_tree(&profile);
    return status;
}

static int find_window(void *context, const struct timeline *timeline, uint32_t category)
{
    (void)category;
    struct job *job = context;
    if (timeline->id != (uint64_t)job->around)
        return 0;
    const double ns = (double)job->margin_ns ?: MAX(timeline_total_ns(timeline), MARGIN_NS_MIN);
    const int64_t margin = (int64_t)MIN(ns / timeline->catalog->ns_per_tick, 0x1p61);
    job->window = (struct tick_range){timeline->points[0].ticks - margin,
                                      timeline->points[timeline->count - 1].ticks + margin};
    return 1;
}

static int choose_window(struct job *job)
{
    job->window = (struct tick_range){INT64_MIN, INT64_MAX};
    int status = option_integer(job->arguments, "around", 1, INT64_MAX, &job->around, &job->error)
                     ?: option_duration(job->arguments, "margin", &job->margin_ns, &job->error);
    if (!status && !job->around && job->margin_ns)
        return error_set(&job->error, EINVAL, "--margin goes with --around ID");
    if (status < 0 || !job->around)
        return status;
    const struct query_options options = job->query.options;
    job->query = (struct query){
        {.begin = options.begin, .end = options.end, .join_processes = options.join_processes},
        find_window,
        .context = job};
    status = read_trace(job, job->inputs);
    if (!status)
        status = error_set(&job->error, ENOENT,
                           "there is no transaction %lld; 'nanolap txns' lists their ids",
                           (long long)job->around);
    query_free(&job->query);
    job->query = (struct query){.options = options};
    return MIN(status, 0);
}

int export_perfetto(struct job *job)
{
    if (job->input_count > 1)
        return error_set(&job->error, EINVAL, "perfetto holds one trace; export each by itself");
    int status = job_check_options(job, TRANSACTION_OPTIONS "around margin ", "a timeline")
                     ?: need_traces(job) ?: choose_window(job);
    if (status < 0)
        return status;
    perfetto_open(&job->perfetto, &job->query, job->window, job->output);
    status = read_trace(job, job->inputs)
                 ?: check_query(job)
                 ?: perfetto_finish(&job->perfetto, job->inputs->path, &job->error);
    if (!status && job->perfetto.unmatched)
        cli_say("note: unmatched regions are left out: %s. 'nanolap tree' says why.",
                units_count(job->perfetto.unmatched).text);
    perfetto_free(&job->perfetto);
    return MIN(status, 0);
}
