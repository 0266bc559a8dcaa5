#include "cli/export.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "base/must.h"
#include "base/outfile.h"
#include "cli/input.h"
#include "formats/background.h"
#include "formats/cost.h"
#include "formats/escape.h"
#include "formats/profile_input.h"
#include "formats/profile_output.h"

#define FORMAT_NAMES "callgrind, perfetto, folded, csv, sqlite or cubex"

static const struct option_spec export_options[] = {
    {"format", 'f', "F", FORMAT_NAMES},
    {"output", 'o', "FILE", "where to write; - is standard output (the default)"},
    {"metric", 0, "NAME", "of a call tree: the metric to write first, and to cut by (time)"},
    {"cutoff", 0, "PERCENT", "fold call paths below this share into their parents"},
    {"table", 0, "T", "csv: segments (the default for a trace), transactions or tree"},
    {"around", 0, "ID", "perfetto: only the time around this transaction"},
    {"margin", 0, "DURATION", "how far around (its own length, and at least 10us)"},
    {0},
};

const char *job_stray_option(const struct job *job, const char *allowed)
{
    for (size_t i = 0; i < job->arguments->option_count; i++) {
        const char *name = job->arguments->options[i].spec->name;
        char word[32];
        snprintf(word, sizeof(word), " %s ", name);
        if (!strstr(allowed, word) && !strstr(" format output ", word))
            return name;
    }
    return NULL;
}

int job_check_options(struct job *job, const char *allowed, const char *what)
{
    const char *stray = job_stray_option(job, allowed);
    return stray ? error_set(&job->error, EINVAL, "--%s does not apply to %s as %s", stray, what,
                             job->format->name)
                 : 0;
}

int job_load_tree(struct job *job, struct profile *profile, const char *name)
{
    double percent = 0;
    int status = option_real(job->arguments, "cutoff", 0, 100, &percent, &job->error);
    if (!status)
        status = profile_load_files(profile, job->inputs, job->input_count,
                                    &(struct trace_profile_options){0}, &job->error);
    if (status < 0)
        return status;
    const int32_t metric = name ? profile_find_metric(profile, name) : profile_main_metric(profile);
    if (metric < 0)
        return error_set(&job->error, ENOENT, "there is no metric '%s'; 'nanolap tree' shows them",
                         name ?: METRIC_NS);
    if (percent > 0)
        profile_note(profile, "%zu call paths are folded into their parents",
                     cost_cut_off(profile, metric, profile_total(profile, metric) * percent / 100));
    return metric;
}

void job_release_tree(struct profile *profile)
{
    ARRAY_EACH (note, profile->notes) {
        char *safe = escape_text(*note, strlen(*note), &line_escapes);
        cli_say("note: %s", safe);
        free(safe);
    }
    profile_free(profile);
}

int export_tree(struct job *job)
{
    const struct arguments *arguments = job->arguments;
    const char *metric = option_text(arguments, "metric", NULL);
    const bool is_csv = job->format->write_tree == csv_tree_write;
    int status =
        job_check_options(job, is_csv ? " metric cutoff table " : " metric cutoff ", "a call tree");
    if (!status && metric && (is_csv || job->format->write_tree == cubex_write) &&
        !option_given(arguments, "cutoff"))
        status = error_set(&job->error, EINVAL,
                           "%s holds every metric, so --metric only chooses that of --cutoff",
                           job->format->name);
    if (status < 0)
        return status;
    struct profile profile = {0};
    status = job_load_tree(job, &profile, metric);
    if (status >= 0 && !profile.nodes.count)
        status = error_set(&job->error, ENODATA,
                           "%s has no regions, so no call tree. Add NANOLAP_SCOPE, or export its "
                           "transactions as perfetto, csv or sqlite.",
                           job->inputs->name);
    if (status >= 0)
        status = job->format->write_tree(&profile, status, job->output, &job->error);
    job_release_tree(&profile);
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

/* A signal that was ignored, as under nohup, stays so. */
static void on_stop(sighandler_t handler)
{
    static const int numbers[] = {SIGHUP, SIGINT, SIGTERM};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (signal(numbers[i], handler) == SIG_IGN)
            signal(numbers[i], SIG_IGN);
}

static int export_to(struct job *job, const char *path)
{
    for (size_t i = 0; i < job->input_count; i++)
        if (outfile_would_replace(path, job->inputs[i].path))
            return error_set(&job->error, EINVAL, "%s is an input; write to another file", path);
    if (job->format->binary && strcmp(path, "-") == 0 && isatty(STDOUT_FILENO))
        return error_set(&job->error, EINVAL, "%s is not text: give -o FILE", job->format->name);
    int status = outfile_open(&job->file, path, &job->error);
    if (status < 0)
        return status;
    unfinished_path = job->file.part ?: "";
    signal(SIGXFSZ, SIG_IGN);
    on_stop(remove_unfinished);
    job->output = background_open(job->file.stream);
    status = job->format->run(job);
    if (fclose(job->output) != 0 && status >= 0)
        status = error_set(&job->error, errno, "cannot write %s: %s", path, strerror(errno));
    on_stop(SIG_DFL);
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
    const size_t count = job.input_count = arguments->operand_count;
    int status = input_files_open(&job.inputs, arguments->operands, count, &job.error);
    for (size_t i = 0; i < count; i++)
        job.trace_count += job.inputs[i].format == INPUT_TRACE;
    if (!status)
        status = export_to(&job, option_text(arguments, "output", "-"));
    rows_free(&job.rows);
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
