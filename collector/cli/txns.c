#include <errno.h>
#include <inttypes.h>
#include <signal.h>

#include "base/must.h"
#include "cli/input.h"
#include "report/term.h"
#include "report/txns/contrast.h"
#include "report/txns/listing.h"
#include "report/txns/picks.h"

enum { UNASKED_POINTS_MAX = 60 /* in the waterfall that follows --slowest */ };

static const struct option_spec txns_options[] = {
    {"slowest", 0, "N", "only the N slowest, slowest first"},
    {"id", 0, "ID,...", "only these, each drawn as a waterfall beside its route's median"},
    {"diff", 0, "A,B", "the difference between the transactions with these two ids"},
    {"csv", 0, NULL, "print CSV, with a row for each point"},
    {0},
};

struct settings {
    enum listing_format format;
    bool diff;
    struct picks picks;
};

static int settings_read(const struct arguments *arguments, struct settings *settings,
                         struct error *error)
{
    const bool json = option_given(arguments, "json"), csv = option_given(arguments, "csv");
    *settings = (struct settings){.format = json  ? LISTING_JSON
                                            : csv ? LISTING_CSV
                                                  : LISTING_TEXT,
                                  .diff = option_given(arguments, "diff")};
    if (json && csv)
        return error_set(error, EINVAL, "choose one of --json and --csv");
    if (option_given(arguments, "slowest") + option_given(arguments, "id") + settings->diff > 1)
        return error_set(error, EINVAL, "choose one of --slowest, --id and --diff");
    int64_t slowest = 0;
    int status = option_integer(arguments, "slowest", 1, INT32_MAX, &slowest, error);
    settings->picks.slowest = (size_t)slowest;
    size_t cursor = 0;
    for (const char *list;
         status == 0 && (list = option_next(arguments, settings->diff ? "diff" : "id", &cursor));)
        status = picks_add_ids(&settings->picks, list, error);
    if (status == 0 && settings->diff && settings->picks.list.count != 2)
        return error_set(error, EINVAL, "--diff takes two different ids, as in --diff 12,40");
    if (status == 0 && arguments->operand_count != 1)
        return error_set(error, EINVAL, "name one trace, as in 'nanolap txns nanolap.lap'");
    return status;
}

static struct listing *listing_for(const struct query *query, enum listing_format format)
{
    return listing_open(format, query->options.by ? &query->categories : NULL);
}

/* Even an empty CSV file has its titles. */
static void listing_end(struct listing *listing, const struct query *query)
{
    if (listing->format == LISTING_CSV)
        listing_start(listing, query->catalogs.items[0]);
    listing_close(listing);
    if (!query->selected)
        cli_say(query->tally.transactions ? "no transaction passed the filter"
                                          : "no transaction finished; 'nanolap report' says why");
}

static int list_all(struct query *query, enum listing_format format, char *const *path)
{
    struct listing *listing = listing_for(query, format);
    query->handler = listing_add;
    query->context = listing;
    input_hide_progress();
    const int status = input_read(query, path, 1, false);
    if (status == EXIT_DONE)
        listing_end(listing, query);
    else
        listing_close(listing);
    return status;
}

static int picks_check(const struct query *query, const struct picks *picks)
{
    ARRAY_EACH (pick, picks->list) {
        if (pick->id > query->tally.transactions)
            return cli_fail("there is no transaction %" PRIu64 ": the trace has %s", pick->id,
                            term_plural(query->tally.transactions, "transaction").text);
        if (!pick->timeline)
            return cli_fail("transaction %" PRIu64 " did not pass the filter", pick->id);
    }
    return EXIT_DONE;
}

static void waterfall_print(struct summary *summary, const struct pick *pick)
{
    const struct contrast contrast = contrast_with_route(
        pick->timeline, MUST(summary_route(summary, pick->timeline, pick->category)));
    contrast_print_text(&contrast);
    free(contrast.rows.items);
}

static void picks_print(const struct query *query, const struct settings *settings)
{
    const struct picks *picks = &settings->picks;
    const struct pick *first = picks->list.items;
    if (settings->diff && settings->format != LISTING_CSV) {
        const struct contrast contrast = contrast_with_other(first[1].timeline, first->timeline);
        (settings->format == LISTING_JSON ? contrast_print_json : contrast_print_text)(&contrast);
        free(contrast.rows.items);
    } else if (picks->summary && !picks->slowest) {
        ARRAY_EACH (pick, picks->list) {
            fputs(pick == first ? "" : "\n", stdout);
            waterfall_print(picks->summary, pick);
        }
    } else {
        struct listing *listing = listing_for(query, settings->format);
        ARRAY_EACH (pick, picks->list)
            listing_add(listing, pick->timeline, pick->category);
        listing_end(listing, query);
        if (picks->summary && first && first->timeline->count <= UNASKED_POINTS_MAX) {
            putchar('\n');
            waterfall_print(picks->summary, first);
        }
    }
}

static int list_picks(struct query *query, struct settings *settings, char *const *path)
{
    struct summary summary = {0};
    struct picks *picks = &settings->picks;
    picks->summary = settings->format == LISTING_TEXT && !settings->diff ? &summary : NULL;
    query->handler = picks_offer;
    query->context = picks;
    int status = input_read_into(query, picks->summary, path, 1, false);
    picks_finish(picks);
    if (status == EXIT_DONE)
        status = picks_check(query, picks);
    if (status == EXIT_DONE)
        picks_print(query, settings);
    picks->summary = NULL;
    summary_free(&summary);
    return status;
}

static int txns_run(const struct arguments *arguments)
{
    /* A reader such as head may have had enough. That is no error, whatever the parent ignores. */
    signal(SIGPIPE, SIG_DFL);
    struct settings settings;
    struct error error;
    struct query query = {.options = input_options(arguments)};
    int status;
    if (settings_read(arguments, &settings, &error) < 0)
        status = cli_fail("%s", error.text);
    else if (settings.picks.slowest || settings.picks.list.count)
        status = list_picks(&query, &settings, arguments->operands);
    else
        status = list_all(&query, settings.format, arguments->operands);
    picks_free(&settings.picks);
    query_free(&query);
    return status;
}

COMMAND(txns) = {
    .name = "txns",
    .rank = 55,
    .summary = "timelines, a waterfall of one, or the difference between two",
    .usage = "[OPTION]... TRACE",
    .about = "Prints a line for each finished transaction, in the order that they finished. Ids\n"
             "count from 1, and are the same whatever is filtered out. With --json, each line\n"
             "is a document, and a point's at_ns counts from the start of its transaction.\n"
             "\n"
             "As text, --slowest also draws the waterfall of the slowest.",
    .example = "nanolap txns nanolap.lap --slowest 10\n"
               "nanolap txns nanolap.lap --id 48211\n"
               "nanolap txns nanolap.lap --diff 48210,48211\n"
               "nanolap txns nanolap.lap --where 'total > 50us' --csv > slow.csv",
    .options = {txns_options, query_option_specs, json_options},
    .run = txns_run,
};
