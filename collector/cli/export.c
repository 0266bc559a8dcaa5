#include <errno.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/must.h"
#include "base/outfile.h"
#include "cli/input.h"
#include "formats/cost.h"
#include "formats/database.h"
#include "formats/escape.h"
#include "formats/perfetto.h"
#include "formats/profile_input.h"
#include "formats/profile_output.h"

#define FORMAT_NAMES "callgrind, perfetto, folded, csv, sqlite or cubex"

enum { MARGIN_NS_MIN = 10000 };

static const struct option_spec export_options[] = {
    {"format", 'f', "F", FORMAT_NAMES},
    {"output", 'o', "FILE", "where to write; - is standard output (the default)"},
    {"metric", 0, "NAME", "the metric of folded stacks and of --cutoff (time)"},
    {"cutoff", 0, "PERCENT", "fold call paths below this share into their parents"},
    {"table", 0, "T", "csv: segments (the default for a trace), transactions or tree"},
    {"around", 0, "ID", "perfetto: only the time around this transaction"},
    {"margin", 0, "DURATION", "how far around (its own length, and at least 10us)"},
    {0},
};

struct job {
    const struct arguments *arguments;
    const struct format *format;
    struct input_file *inputs;
    bool one_trace;
    struct outfile file;
    struct error error;
    struct query query;
    enum row_kind rows;
    bool titled;
    int64_t around, margin_ns;
    union {
        struct stream stream;
        struct database database;
        struct perfetto perfetto;
    };
};

struct format {
    const char *name;
    int (*run)(struct job *job);
    int (*write_tree)(struct profile *profile, uint32_t metric, FILE *file, struct error *error);
    bool binary;
};

/* The first option given that chooses or reshapes transactions, or NULL. */
static const char *query_option(const struct job *job)
{
    for (const struct option_spec *spec = query_option_specs; spec->name; spec++)
        if (option_given(job->arguments, spec->name))
            return spec->name;
    return NULL;
}

static int read_transactions(struct job *job, query_handler handler)
{
    if (!job->one_trace)
        return error_set(&job->error, EINVAL, "transactions are exported from exactly one trace");
    job->query.handler = handler;
    job->query.context = job;
    const int status = query_read(&job->query, job->inputs->path, &job->error);
    struct error damage;
    if (status < 0)
        input_file_reword(job->inputs, &job->error);
    else if (!status && catalog_damage(job->query.catalogs.items[0], &damage))
        cli_say("warning: %s %s", job->inputs->name, damage.text);
    return MIN(status, 0);
}

/* Returns the chosen metric. */
static int load_tree(struct job *job, struct profile *profile)
{
    double percent = 0;
    int status = option_real(job->arguments, "cutoff", 0, 100, &percent, &job->error);
    if (!status)
        status = profile_load_files(profile, job->inputs, job->arguments->operand_count,
                                    &(struct trace_profile_options){0}, &job->error);
    if (status < 0)
        return status;
    const char *name = option_text(job->arguments, "metric", NULL);
    const int32_t metric = name ? profile_find_metric(profile, name) : profile_main_metric(profile);
    if (metric < 0)
        return error_set(&job->error, ENOENT, "there is no metric '%s'; 'nanolap tree' shows them",
                         name ?: METRIC_NS);
    if (percent > 0)
        profile_note(profile, "%zu call paths are folded into their parents",
                     cost_cut_off(profile, metric, profile_total(profile, metric) * percent / 100));
    return metric;
}

static void release_tree(struct profile *profile)
{
    ARRAY_EACH (note, profile->notes) {
        char *safe = escape_text(*note, strlen(*note), &line_escapes);
        cli_say("note: %s", safe);
        free(safe);
    }
    profile_free(profile);
}

static int export_tree(struct job *job)
{
    if (query_option(job))
        return error_set(&job->error, EINVAL,
                         "--%s applies to transactions, and this export is of the call tree",
                         query_option(job));
    struct profile profile = {0};
    int status = load_tree(job, &profile);
    if (status >= 0 && !profile.nodes.count)
        status = error_set(&job->error, ENODATA,
                           "%s has no regions, so no call tree. Add NANOLAP_SCOPE, or export its "
                           "transactions as perfetto, csv or sqlite.",
                           job->inputs->name);
    if (status >= 0)
        status = job->format->write_tree(&profile, status, job->file.stream, &job->error);
    release_tree(&profile);
    return status;
}

static void need_titles(struct job *job)
{
    if (job->titled)
        return;
    job->titled = true;
    struct names titles = {0};
    rows_titles(&titles, job->rows, job->query.catalogs.items[0]);
    for (uint32_t i = 0; i < titles.texts.count; i++) {
        stream_csv_cell(&job->stream, names_text(&titles, i), strlen(names_text(&titles, i)));
        stream_char(&job->stream, i + 1 < titles.texts.count ? ',' : '\n');
    }
    names_free(&titles);
}

static int csv_timeline(void *context, const struct timeline *timeline, uint32_t category)
{
    struct job *job = context;
    need_titles(job);
    return rows_of_timeline(job->rows, timeline, names_text(&job->query.categories, category),
                            csv_row, &job->stream);
}

static int export_csv(struct job *job)
{
    const char *table = option_text(job->arguments, "table", job->one_trace ? "segments" : "tree");
    if (strcasecmp(table, "tree") == 0)
        return export_tree(job);
    job->rows = strcasecmp(table, "segments") == 0 ? ROW_SEGMENT : ROW_TRANSACTION;
    if (job->rows == ROW_TRANSACTION && strcasecmp(table, "transactions") != 0)
        return error_set(&job->error, EINVAL, "--table takes segments, transactions or tree");
    stream_open(&job->stream, job->file.stream);
    job->query.options.os = true;
    const int status = read_transactions(job, csv_timeline);
    if (status < 0)
        return status;
    if (!job->titled && !query_option(job) && !option_given(job->arguments, "table"))
        return export_tree(job);
    need_titles(job);
    stream_flush(&job->stream);
    return 0;
}

static int sqlite_timeline(void *context, const struct timeline *timeline, uint32_t category)
{
    struct job *job = context;
    return database_add_timeline(&job->database, timeline,
                                 names_text(&job->query.categories, category));
}

static int export_sqlite(struct job *job)
{
    if (!job->file.part)
        return error_set(&job->error, EINVAL, "a database needs a regular file: give -o FILE");
    struct profile profile = {0};
    int status = load_tree(job, &profile);
    if (status >= 0) {
        database_open(&job->database, job->file.part, &job->error);
        database_add_profile(&job->database, &profile);
        job->query.options.os = true;
        status = job->database.status;
        if (!status && (job->one_trace || query_option(job)))
            status = read_transactions(job, sqlite_timeline);
        if (!status && job->one_trace)
            database_add_trace(&job->database, &job->query);
        status = database_close(&job->database) ?: status;
    }
    release_tree(&profile);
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
    job->perfetto.from_ticks = timeline->points[0].ticks - margin;
    job->perfetto.to_ticks = timeline->points[timeline->count - 1].ticks + margin;
    return 1;
}

static int choose_window(struct job *job)
{
    int status = option_integer(job->arguments, "around", 1, INT64_MAX, &job->around, &job->error)
                     ?: option_duration(job->arguments, "margin", &job->margin_ns, &job->error);
    if (status < 0 || !job->around)
        return status;
    struct query_options *options = &job->query.options;
    *options = (struct query_options){
        .begin = options->begin, .end = options->end, .join_processes = options->join_processes};
    status = read_transactions(job, find_window);
    if (!status && job->perfetto.to_ticks == INT64_MAX)
        status = error_set(&job->error, ENOENT,
                           "there is no transaction %lld; 'nanolap txns' lists their ids",
                           (long long)job->around);
    query_free(&job->query);
    job->query = (struct query){.options = input_options(job->arguments)};
    return status;
}

static int perfetto_timeline(void *context, const struct timeline *timeline, uint32_t category)
{
    struct job *job = context;
    return perfetto_add_timeline(&job->perfetto, timeline,
                                 names_text(&job->query.categories, category));
}

static int perfetto_record(void *context, const struct record *record)
{
    struct job *job = context;
    return perfetto_add_record(&job->perfetto, job->query.catalogs.items[0], record);
}

static int export_perfetto(struct job *job)
{
    perfetto_open(&job->perfetto, job->file.stream);
    int status = choose_window(job);
    job->query.observer = perfetto_record;
    if (!status)
        status = read_transactions(job, perfetto_timeline);
    /* Reshaped segments would cross the regions' slices. */
    if (!status && !job->query.options.route && !job->query.options.fold)
        status = perfetto_add_regions(&job->perfetto, job->inputs->path, &job->error);
    perfetto_close(&job->perfetto, status == 0);
    return status;
}

static const struct format formats[] = {
    {"callgrind", export_tree, callgrind_write, false},
    {"folded", export_tree, folded_write, false},
    {"cubex", export_tree, cubex_write, true},
    {"csv", export_csv, csv_tree_write, false},
    {"sqlite", export_sqlite, NULL, true},
    {"perfetto", export_perfetto, NULL, false},
};

static const char *unfinished_path;

static void remove_unfinished(int number)
{
    unlink(unfinished_path);
    signal(number, SIG_DFL);
    raise(number);
}

static int export_to(struct job *job, const char *path)
{
    struct stat output, input;
    for (size_t i = 0; i < job->arguments->operand_count && stat(path, &output) == 0; i++)
        if (stat(job->inputs[i].path, &input) == 0 && input.st_dev == output.st_dev &&
            input.st_ino == output.st_ino)
            return error_set(&job->error, EINVAL, "%s is an input; write to another file", path);
    if (job->format->binary && strcmp(path, "-") == 0 && isatty(STDOUT_FILENO))
        return error_set(&job->error, EINVAL, "%s is not text: give -o FILE", job->format->name);
    int status = outfile_open(&job->file, path, &job->error);
    if (status < 0)
        return status;
    unfinished_path = job->file.part ?: "";
    signal(SIGXFSZ, SIG_IGN);
    const sighandler_t on_interrupt = signal(SIGINT, remove_unfinished),
                       on_terminate = signal(SIGTERM, remove_unfinished);
    status = job->format->run(job);
    signal(SIGINT, on_interrupt);
    signal(SIGTERM, on_terminate);
    if (status >= 0)
        return outfile_commit(&job->file, &job->error);
    outfile_discard(&job->file);
    return status;
}

static int export_run(const struct arguments *arguments)
{
    struct job job = {.arguments = arguments, .query.options = input_options(arguments)};
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (strcasecmp(formats[i].name, option_text(arguments, "format", "")) == 0)
            job.format = &formats[i];
    if (!job.format)
        return cli_fail("--format takes " FORMAT_NAMES);
    if (!arguments->operand_count)
        return cli_fail("name an input, as in 'nanolap export --format csv nanolap.lap'");
    if (option_given(arguments, "around") && job.format->run != export_perfetto)
        return cli_fail("--around is for --format perfetto");
    const size_t count = arguments->operand_count;
    int status = input_files_open(&job.inputs, arguments->operands, count, &job.error);
    job.one_trace = count == 1 && job.inputs->format == INPUT_TRACE;
    if (!status)
        status = export_to(&job, option_text(arguments, "output", "-"));
    query_free(&job.query);
    input_files_close(job.inputs, count);
    return status < 0 ? cli_fail("%s", job.error.text) : EXIT_DONE;
}

COMMAND(export) = {
    .name = "export",
    .rank = 100,
    .summary = "write a trace or a call tree for another tool",
    .usage = "--format F [OPTION]... INPUT... -o FILE",
    .about = "callgrind, folded and cubex hold the call tree of any input that 'tree' reads.\n"
             "perfetto holds a trace's timeline. csv and sqlite hold transactions, segments and\n"
             "the tree. The file appears whole or not at all.",
    .example = "nanolap export --format callgrind nanolap.lap --cutoff 0.5 -o callgrind.out\n"
               "nanolap export --format perfetto nanolap.lap --around 4711 -o slow.json\n"
               "nanolap export --format sqlite nanolap.lap --where 'total > 10us' -o slow.db",
    .options = {export_options, query_option_specs},
    .run = export_run,
};
