#include "report/report.h"
#include "base/must.h"
#include "cli/html.h"
#include "cli/input.h"
#include "formats/baseline.h"

enum { TOP_DEFAULT = 20 };

static const struct option_spec report_options[] = {
    {"percentiles", 0, "P,...", "these percentiles: '50,99.99'"},
    {"top", 0, "N", "show the N most common routes and categories (20)"},
    {"all", 0, NULL, "show every route, segment and probe"},
    {0},
};

struct settings {
    struct percentiles percentiles;
    size_t top;
};

static int settings_read(const struct arguments *arguments, struct settings *settings,
                         struct error *error)
{
    int64_t top = TOP_DEFAULT;
    int status = option_integer(arguments, "top", 0, INT32_MAX, &top, error);
    *settings = (struct settings){.top = option_given(arguments, "all") ? SIZE_MAX : (size_t)top};
    size_t cursor = 0;
    for (const char *list; status == 0 && (list = option_next(arguments, "percentiles", &cursor));)
        status = percentiles_parse(&settings->percentiles, list, error);
    return status;
}

static void thinning_tell(const struct query *query)
{
    ARRAY_EACH (catalog, query->catalogs) {
        if (catalog_info(*catalog, BASELINE_THINNED) || (*catalog)->flight.is_thinned) {
            cli_say("warning: this file keeps p50, p90, p95, p99 and p99.9 exactly; other "
                    "percentiles are interpolated");
            return;
        }
    }
}

static int report_make(const struct arguments *arguments, const struct settings *settings,
                       char *const *paths)
{
    struct summary summary = {0};
    struct query query = {.options = input_options(arguments)};
    char **recordings;
    int status = input_summarise(&query, &summary, paths, arguments->operands,
                                 arguments->operand_count, &recordings);
    if (status == EXIT_DONE) {
        MUST(summary_finish(&summary) == 0);
        struct report report;
        report_init(&report, &query, &summary, recordings);
        report.percentiles = settings->percentiles;
        if (report.percentiles.count)
            thinning_tell(&query);
        const struct page_traces traces = {&report, &query, &summary, paths,
                                           arguments->operand_count};
        status = html_write(arguments, &traces, NULL);
        if (option_given(arguments, "json"))
            report_print_json(&report);
        else if (!html_takes_output(arguments))
            report_print_text(&report, settings->top);
        if (status == EXIT_DONE)
            html_tell(arguments);
        report_free(&report);
    }
    free(recordings);
    summary_free(&summary);
    query_free(&query);
    return status;
}

static int report_run(const struct arguments *arguments)
{
    struct settings settings;
    struct error error;
    if (settings_read(arguments, &settings, &error) < 0)
        return cli_fail("%s", error.text);
    if (!arguments->operand_count)
        return cli_fail("name a trace, as in 'nanolap report nanolap.lap'");
    if (!option_given(arguments, "html"))
        return report_make(arguments, &settings, arguments->operands);
    if (html_check(arguments) != EXIT_DONE)
        return EXIT_ERROR;

    struct held_inputs held;
    int status = input_hold(&held, arguments->operands, arguments->operand_count);
    if (status == EXIT_DONE)
        status = report_make(arguments, &settings, held.paths);
    input_release(&held);
    return status;
}

COMMAND(report) = {
    .name = "report",
    .rank = 50,
    .summary = "statistics by route and segment",
    .usage = "[OPTION]... TRACE...",
    .about = "Shows where the transactions' time went. Routes come by count, each with its\n"
             "segments' percentiles and their shares of the total. Whatever was lost, cancelled,\n"
             "abandoned or incomplete is counted, and kept out of the statistics.\n"
             "\n"
             "Several traces make one report, with the percentiles of all their transactions.\n"
             "A TRACE of - is standard input. A baseline stands for the traces that it stores.",
    .example = "nanolap report nanolap.lap --html report.html\n"
               "nanolap report nanolap.lap --by 'tag(command)' --route received,sent\n"
               "nanolap report monday.lap tuesday.lap --percentiles 50,99.99 --json",
    .options = {report_options, html_options, query_option_specs, json_options},
    .run = report_run,
};
