#include <errno.h>

#include "cli/profiles.h"
#include "report/regions/regions_report.h"

enum { REGION_ROWS = 30, COVER_PERCENT = 90 };

static const struct option_spec regions_option_specs[] = {
    {"region", 0, "NAME", "only this region, with its clusters"},
    {"same-level", 0, "NAME", "only the regions that 'record --same-level' would enable"},
    {"cover", 0, "PERCENT", "the coverage that the chosen set must reach (90)"},
    {"top", 0, "N", "the N largest regions (30)"},
    {"all", 0, NULL, "every region, with its clusters"},
    {0},
};

static int options_read(const struct arguments *arguments, struct regions_options *options,
                        struct error *error)
{
    *options = (struct regions_options){.region = option_text(arguments, "region", NULL),
                                        .same_level = option_text(arguments, "same-level", NULL),
                                        .target = COVER_PERCENT};
    if (arguments->operand_count != 1)
        return error_set(error, EINVAL, "name one trace, as in 'nanolap regions nanolap.lap'");
    if (options->region && options->same_level)
        return error_set(error, EINVAL, "give only one of --region and --same-level");
    const int status = option_real(arguments, "cover", 1, 100, &options->target, error);
    options->target /= 100;
    return status ? status : profiles_top(arguments, REGION_ROWS, &options->top, error);
}

static int regions_run(const struct arguments *arguments)
{
    struct regions_options options;
    struct error error;
    if (options_read(arguments, &options, &error) < 0)
        return cli_fail("%s", error.text);
    struct profile profile = {0};
    struct invocations invocations = {0};
    const struct trace_profile_options observing = {.observer = invocations_observe,
                                                    .context = &invocations};
    int status = profiles_read(&profile, arguments->operands, 1, &observing);
    if (status == EXIT_DONE) {
        struct regions_report report;
        profiles_explain_empty(&profile);
        if (regions_report_build(&report, &profile, &invocations, &options, &error) < 0)
            status = cli_fail("%s", error.text);
        else if (option_given(arguments, "json"))
            regions_print_json(&report);
        else
            regions_print_text(&report);
        regions_report_free(&report);
    }
    invocations_free(&invocations);
    profile_free(&profile);
    return status;
}

COMMAND(regions) = {
    .name = "regions",
    .rank = 71,
    .summary = "each region's coverage, level and clusters of invocations",
    .usage = "[OPTION]... TRACE",
    .about = "Shows how much of the run each region covers, by itself and with what it calls,\n"
             "and its level: the longest chain of callers above it. It chooses the shortest\n"
             "regions, none inside another, that reach a coverage together.\n"
             "\n"
             "A region's invocations are grouped by duration. Each cluster has one real\n"
             "invocation and a weight, whose products add up to the region's time. Outliers\n"
             "are the tail. Other tools' profiles give all but the clusters.",
    .example = "nanolap regions nanolap.lap\n"
               "nanolap regions nanolap.lap --region match_order\n"
               "nanolap regions nanolap.lap --cover 75 --json",
    .options = {regions_option_specs, json_options},
    .run = regions_run,
};
