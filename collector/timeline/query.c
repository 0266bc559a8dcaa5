#include "timeline/query.h"

#include <errno.h>

#include "timeline/kept.h"
#include "timeline/slicer.h"

static int take_timeline(void *context, const struct timeline *timeline)
{
    struct query *query = context;
    query->selected++;
    return query->handler ? query->handler(query->context, timeline, 0) : 0;
}

int query_attach_metrics(struct query *query, struct catalog *catalog, struct error *error)
{
    ARRAY_EACH (known, query->metric_sets) {
        if (metric_set_suits(*known, catalog)) {
            catalog->metrics = *known;
            return 0;
        }
    }
    struct metric_set *set;
    if (!ARRAY_RESERVE(query->metric_sets, query->metric_sets.count + 1))
        return -ENOMEM;
    const int status = metric_set_make(catalog, &query->options.metrics, &set, error);
    if (!status)
        catalog->metrics = query->metric_sets.items[query->metric_sets.count++] = set;
    return status;
}

static int take_record(void *context, const struct record *record)
{
    struct query *query = context;
    struct catalog *catalog = query->reader.catalog;
    /* The counters and the CPU are named before any events. */
    const bool first =
        !catalog->metrics && (record->type == RECORD_EVENTS || record->type == RECORD_STOP ||
                              record->type == RECORD_TIMELINES);
    int status = first ? query_attach_metrics(query, catalog, query->error) : 0;
    if (!status && query->observer)
        status = query->observer(query->context, record);
    if (!status && catalog->flight.keep)
        return kept_take(query, record, query->slicer ? slicer_take : take_timeline);
    return status ? status : engine_take(query->engine, record);
}

int query_open(struct query *query, struct error *error)
{
    const int status = slicer_open(query, error);
    if (status)
        return status;
    struct catalog *catalog = malloc(sizeof(*catalog));
    if (!catalog || names_add(&query->categories, "", 0) < 0 ||
        !ARRAY_PUSH(query->catalogs, catalog)) {
        free(catalog);
        return error_set(error, ENOMEM, "out of memory");
    }
    catalog_init(catalog, &query->names);
    const struct engine_options options = {.handler = query->slicer ? slicer_take : take_timeline,
                                           .context = query,
                                           .tally = &query->tally,
                                           .last_id = query->tally.transactions,
                                           .os = query->options.os,
                                           .os_in_waits = query->options.os_in_waits,
                                           .join_processes = query->options.join_processes,
                                           .begin = query->options.begin,
                                           .end = query->options.end};
    query->engine = engine_new(catalog, &options);
    query->reader =
        (struct trace_reader){.catalog = catalog, .handler = take_record, .context = query};
    query->error = error;
    error_set(error, 0, "reading was stopped");
    return query->engine ? 0 : error_set(error, ENOMEM, "out of memory");
}

int query_feed(void *context, const uint8_t *bytes, size_t size)
{
    struct query *query = context;
    return trace_feed(&query->reader, bytes, size, query->error);
}

static void query_release(struct query *query)
{
    trace_reader_free(&query->reader);
    engine_free(query->engine);
    query->engine = NULL;
    timeline_decoder_free(&query->decoder);
}

int query_close(struct query *query)
{
    int status = trace_reader_finish(&query->reader, query->error);
    if (!status)
        status = engine_finish(query->engine);
    struct catalog *catalog = query->reader.catalog;
    if (!status && catalog->flight.keep && !catalog->metrics)
        status = query_attach_metrics(query, catalog, query->error);
    if (!status && catalog->flight.keep)
        status = kept_finish(query, catalog);
    query_release(query);
    return status == -ENOMEM ? error_set(query->error, ENOMEM, "out of memory") : status;
}

int query_read(struct query *query, const char *path, struct error *error)
{
    int status = query_open(query, error);
    if (status)
        return status;
    status = trace_feed_file(&query->reader, path, error);
    if (!status)
        status = query_close(query);
    query_release(query);
    return status < 0 ? error_prefix(error, status, "%s", path) : status;
}

bool query_has_regions(const struct query *query)
{
    ARRAY_EACH (catalog, query->catalogs)
        ARRAY_EACH (probe, (*catalog)->probes)
            if (probe->hits && kind_is_scope(probe->source.kind))
                return true;
    return false;
}

void query_free(struct query *query)
{
    query_release(query);
    slicer_free(query->slicer);
    ARRAY_EACH (set, query->metric_sets)
        metric_set_free(*set);
    free(query->metric_sets.items);
    ARRAY_EACH (catalog, query->catalogs) {
        catalog_free(*catalog);
        free(*catalog);
    }
    free(query->catalogs.items);
    names_free(&query->names);
    names_free(&query->categories);
    tally_free(&query->tally);
}
