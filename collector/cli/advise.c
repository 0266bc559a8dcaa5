#include <errno.h>

#include "base/must.h"
#include "cli/input.h"
#include "cli/profiles.h"
#include "formats/profile_input.h"
#include "profile/merge.h"
#include "profile/segments.h"
#include "report/advice/advice.h"
#include "report/advice/formulas.h"

enum { HOTSPOT_ROWS = 5, MIN_PERCENT = 1 };

static const struct option_spec advise_options[] = {
    {"machine", 0, "FILE", "latencies, as 'nanolap calibrate -o FILE' saves them"},
    {"formulas", 0, "FILE", "your own formulas, a line each: NAME = FORMULA"},
    {"formula", 0, "NAME=FORMULA", "one more"},
    {"min", 0, "PERCENT", "only hotspots with this share of the time (1)"},
    {"top", 0, "N", "the N largest regions, and segments (5)"},
    {"all", 0, NULL, "every hotspot and finding"},
    {0},
};

static int options_read(const struct arguments *arguments, struct advice_options *options,
                        struct formulas *formulas, struct error *error)
{
    if (!arguments->operand_count)
        return error_set(error, EINVAL,
                         "name a trace or a profile, as in 'nanolap advise nanolap.lap'");
    *options =
        (struct advice_options){formulas, option_given(arguments, "all") ? 0 : MIN_PERCENT, 0};
    int status = option_real(arguments, "min", 0, 100, &options->min_share, error);
    options->min_share /= 100;
    status = status ? status : profiles_top(arguments, HOTSPOT_ROWS, &options->top, error);
    const char *text;
    for (size_t at = 0; !status && (text = option_next(arguments, "machine", &at));)
        status = formulas_read(formulas, text, error);
    for (size_t at = 0; !status && (text = option_next(arguments, "formulas", &at));)
        status = formulas_read(formulas, text, error);
    for (size_t at = 0; !status && (text = option_next(arguments, "formula", &at));)
        status = formulas_add(formulas, text, error);
    return status;
}

/* Whether transactions were picked or reshaped, which the call tree cannot follow. */
static bool is_sliced(const struct arguments *arguments)
{
    const struct query_options options = input_options(arguments);
    return options.where || options.by || options.route || options.begin || options.end;
}

/* `*wanted` becomes true if the segments show something that the regions do not. */
static int read_trace(const struct arguments *arguments, const struct input_file *file,
                      struct profile *profile, bool *wanted)
{
    struct segments segments = {0};
    struct query query = {input_options(arguments), segments_add, .context = &segments};
    query.options.os = true;
    const int status = input_read(&query, &file->path, 1, !is_sliced(arguments));
    *wanted |= segments.outside_regions;
    segments_finish(&segments, &query, profile);
    query_free(&query);
    return status;
}

/* Leaves the profile with no nodes if it is not wanted. */
static int read_segments(const struct arguments *arguments, const struct input_file *files,
                         struct profile *merged)
{
    struct profile *runs = NEW_ARRAY(struct profile, arguments->operand_count);
    const char **labels = NEW_ARRAY(const char *, arguments->operand_count);
    bool wanted = is_sliced(arguments);
    size_t count = 0;
    int status = EXIT_DONE;
    for (const struct input_file *file = files; !status && file < files + arguments->operand_count;
         file++) {
        labels[count] = file->name;
        if (file->format == INPUT_TRACE)
            status = read_trace(arguments, file, &runs[count++], &wanted);
        else if (is_sliced(arguments))
            status =
                cli_fail("%s has no transactions to choose from: it is not a trace.", file->name);
    }
    if (!status && wanted)
        profile_merge(merged, runs, labels, count);
    while (count)
        profile_free(&runs[--count]);
    free(runs);
    free(labels);
    return status;
}

static int read_inputs(const struct arguments *arguments, struct profile *regions,
                       struct profile *segments)
{
    const struct trace_profile_options options = {.os = true, .estimate = true};
    struct input_file *files;
    struct error error;
    int status = input_files_open(&files, arguments->operands, arguments->operand_count, &error);
    if (!status && !is_sliced(arguments))
        status = profile_load_files(regions, files, arguments->operand_count, &options, &error);
    status = status < 0 ? cli_fail("%s", error.text) : read_segments(arguments, files, segments);
    input_files_close(files, arguments->operand_count);
    profiles_say_notes(regions);
    return status;
}

static int advise(const struct arguments *arguments, const struct profile *regions,
                  const struct profile *segments, const struct advice_options *options)
{
    struct advice advice;
    struct error error;
    int status = EXIT_DONE;
    if (!segments->nodes.count && !is_sliced(arguments))
        profiles_explain_empty(regions);
    if (advice_build(&advice, is_sliced(arguments) ? NULL : regions,
                     segments->metrics.count ? segments : NULL, options, &error) < 0)
        status = cli_fail("%s", error.text);
    else if (option_given(arguments, "json"))
        json_print(advice_json(&advice), stdout);
    else
        advice_print_text(&advice, option_given(arguments, "all"));
    advice_free(&advice);
    return status;
}

static int advise_run(const struct arguments *arguments)
{
    struct formulas formulas = {0};
    struct advice_options options;
    struct profile regions = {0}, segments = {0};
    struct error error;
    int status = options_read(arguments, &options, &formulas, &error) < 0
                     ? cli_fail("%s", error.text)
                     : read_inputs(arguments, &regions, &segments);
    if (status == EXIT_DONE)
        status = advise(arguments, &regions, &segments, &options);
    profile_free(&regions);
    profile_free(&segments);
    formulas_free(&formulas);
    return status;
}

COMMAND(advise) = {
    .name = "advise",
    .rank = 72,
    .summary = "what the hot regions and segments spend their time on, and what to try",
    .usage = "[OPTION]... INPUT...",
    .about = "Ranks the causes of each hot region's own time, and each segment's, with remedies.\n"
             "Waits, page faults and allocations need no hardware counters. With counters, it\n"
             "uses topdown, or else LCPI: the cycles per instruction that data, instructions,\n"
             "the TLB, branches and floating point can cost.\n"
             "\n"
             "An INPUT is any that 'nanolap tree' reads. Runs with different counters merge.\n"
             "With --where, --by, --route or --begin, only segments are judged.",
    .example = "nanolap advise nanolap.lap\n"
               "nanolap advise nanolap.lap --where 'total > 50us'\n"
               "nanolap advise cache.lap branch.lap --machine machine.txt\n"
               "nanolap advise nanolap.lap --formula 'faults_a_call = page-faults / calls'",
    .options = {advise_options, query_option_specs, json_options},
    .run = advise_run,
};
