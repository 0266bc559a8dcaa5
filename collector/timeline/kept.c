#include "timeline/kept.h"

#include <errno.h>

#include "timeline/totals.h"

/* Such transactions can be made only from the events in the windows. */
static bool needs_engine(const struct query_options *options)
{
    return options->begin || options->join_processes;
}

static bool totals_serve(const struct query *query)
{
    const struct query_options *options = &query->options;
    return query->wants_totals && !query->slicer && !needs_engine(options) &&
           !options->metrics.count;
}

int kept_take(struct query *query, const struct record *record, timeline_handler handler)
{
    if (needs_engine(&query->options))
        return engine_take(query->engine, record);
    if (record->type != RECORD_TIMELINES || totals_serve(query))
        return 0;
    query->decoder.catalog = query->reader.catalog;
    query->decoder.os = query->options.os;
    return timelines_decode(&query->decoder, record, &query->tally.transactions, handler, query);
}

static int totals_take(const struct totals *totals, struct error *error)
{
    const int status = totals_decode(totals);
    if (status == -EBADMSG)
        return error_set(error, EBADMSG, "the totals in this flight recording are damaged");
    return status ? error_set(error, ENOMEM, "out of memory") : 0;
}

int kept_finish(struct query *query, struct catalog *catalog)
{
    catalog->flight.shows_all = totals_serve(query);
    if (!needs_engine(&query->options))
        return totals_take(&(struct totals){.catalog = catalog, .tally = &query->tally},
                           query->error);
    /* What the edges of the windows cut was not incomplete. */
    struct tally *tally = &query->tally;
    for (enum outcome outcome = OUTCOME_NO_BEGIN; outcome < OUTCOME_COUNT; outcome++) {
        tally->counts[outcome] = 0;
        ARRAY_EACH (row, tally->by_name)
            row->counts[outcome] = 0;
    }
    return 0;
}

int kept_summarise(struct query *query, struct summary *summary, struct error *error)
{
    struct catalog *catalog = query->catalogs.items[query->catalogs.count - 1];
    if (!catalog->flight.shows_all)
        return 0;
    const struct totals totals = {
        catalog, NULL, summary, {&query->names, &query->categories, catalog->metrics}};
    const int status = totals_take(&totals, error);
    query->tally.transactions += catalog->flight.transactions;
    query->selected += catalog->flight.transactions;
    return status;
}
