#include "base/must.h"
#include "cli/input.h"
#include "report/why/print.h"

enum { TOP_DEFAULT = 3 };

static const struct option_spec why_options[] = {
    {"percent", 0, "P", "count the slowest P percent as slow (1)"},
    {"top", 0, "N", "explain the N routes that hold most of the tail in full"},
    {"all", 0, NULL, "explain every route in full"},
    {0},
};

static int print(const struct arguments *arguments, const struct why *why, int64_t top)
{
    const struct query_options *options = &why->query->options;
    /* Other options number the transactions in other ways. */
    const bool same_ids = arguments->operand_count == 1 && !options->begin &&
                          !options->join_processes && strcmp(arguments->operands[0], "-") != 0;
    const bool all = option_given(arguments, "all");
    if (option_given(arguments, "json"))
        why_print_json(why);
    else
        why_print_text(why, all ? SIZE_MAX : (size_t)top, all || option_given(arguments, "top"),
                       same_ids ? arguments->operands[0] : NULL);
    return EXIT_DONE;
}

static int explain(const struct arguments *arguments, char *const *paths, double percent,
                   int64_t top)
{
    const size_t count = arguments->operand_count;
    struct summary summary = {0};
    struct why why = {0};
    struct query first = {.options = input_options(arguments)};
    struct query second = {.options = first.options, .handler = why_add, .context = &why};
    int status = input_read_totals(&first, &summary, paths, count);
    if (status == EXIT_DONE) {
        MUST(summary_finish(&summary) == 0);
        why_start(&why, &first, &summary, percent);
        if (!option_given(arguments, "json") && !option_given(arguments, "all"))
            why_limit(&why, (size_t)top);
        ARRAY_EACH (catalog, first.catalogs)
            second.options.os |= (*catalog)->has_os_events;
        second.options.os_in_waits = true;
        status = input_read(&second, paths, count, true);
    }
    if (status == EXIT_DONE) {
        struct error error;
        why_finish(&why);
        status = why_read_queues(&why, paths, count, &error) < 0 ? cli_fail("%s", error.text)
                                                                 : print(arguments, &why, top);
    }
    why_free(&why);
    summary_free(&summary);
    query_free(&first);
    query_free(&second);
    return status;
}

static int why_run(const struct arguments *arguments)
{
    const size_t count = arguments->operand_count;
    double percent = WHY_DEFAULT_PERCENT;
    int64_t top = TOP_DEFAULT;
    struct error error;
    if (option_real(arguments, "percent", 0.0001, 50, &percent, &error) < 0 ||
        option_integer(arguments, "top", 0, INT32_MAX, &top, &error) < 0)
        return cli_fail("%s", error.text);
    if (!count)
        return cli_fail("name a trace, as in 'nanolap why nanolap.lap'");

    struct held_inputs held;
    int status = input_hold(&held, arguments->operands, count);
    if (status == EXIT_DONE)
        status = explain(arguments, held.paths, percent, top);
    input_release(&held);
    return status;
}

COMMAND(why) = {
    .name = "why",
    .rank = 57,
    .summary = "what makes the slow ones slow",
    .usage = "[OPTION]... TRACE...",
    .about = "Compares the slowest transactions with typical ones, and splits their excess time\n"
             "among the segments. Each gets a cause, with the evidence and the ids of examples.\n"
             "It says when the slow ones cluster: at the start, at a fixed period, on one thread,\n"
             "or on one value or tag. It also says what was not measured.",
    .example = "nanolap why nanolap.lap\n"
               "nanolap why nanolap.lap --percent 0.1 --where 'start > 2s'\n"
               "nanolap why nanolap.lap --by 'tag(command)' --all --json",
    .options = {why_options, query_option_specs, json_options},
    .run = why_run,
};
