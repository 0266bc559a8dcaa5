#include "session/flight.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>

#include "base/units.h"
#include "runtime/clock.h"
#include "session/flight_history.h"
#include "timeline/measure.h"
#include "timeline/totals.h"

enum {
    TOTALS_NS = 1000000000,
    TOTALS_COST_RATIO = 50, /* the time between totals, to the time that they take to write */
    STREAM_AGE_RATIO = 8,   /* in a pipe, where each copy stays: the age, to the time between */
};
static const double snapshot_ns = 1e9, checking_ns = 5e9;

struct flight {
    struct flight_options options;
    struct measure *keep;
    pthread_mutex_t lock; /* for what follows */
    struct query query;
    struct summary summary;
    struct error error;
    struct flight_store store;
    struct history history;
    struct flight_counts counts;

    int64_t window_ticks;
    int64_t sync_ticks, watermark;
    bool pass_has_ended, clock_has_jumped, wants_snapshot, is_closed;
    uint64_t totals_generation;
    uint32_t thinning;
    double totals_due_ns; /* in the recording's time */
};

static double recording_ns(const struct flight *flight)
{
    const struct catalog *catalog = flight->history.catalog;
    return catalog_ns(catalog, catalog->origin_ticks, flight->watermark);
}

/* Thinner and thinner, until they fit their share of the disk. */
static int totals_make(struct flight *flight)
{
    struct query *query = &flight->query;
    const struct totals totals = {flight->history.catalog,
                                  &query->tally,
                                  &flight->summary,
                                  {&query->names, &query->categories, NULL}};
    struct summary_bytes *out = &flight->store.totals;
    flight->totals_generation++;
    for (;; flight->thinning = flight->thinning ? flight->thinning * 4 : 4) {
        int status = flight->thinning ? summary_finish(&flight->summary) : 0;
        if (!status)
            status = totals_encode(&totals, flight->totals_generation, flight->thinning, out);
        if (status || out->bytes.count <= store_share(&flight->store) ||
            flight->thinning >= SUMMARY_WIDTH_MAX)
            return status;
    }
}

/* An earlier trace stays until the caller has had time to find a misspelt name in `keep`. */
static bool deserves_name(const struct flight *flight)
{
    const struct catalog *catalog = flight->history.catalog;
    struct error error;
    return catalog->events && !flight->store.path &&
           (!flight->keep || flight->counts.snapshots || recording_ns(flight) > checking_ns ||
            measure_check(flight->keep, &catalog, 1, &error) == 0);
}

static void totals_write(struct flight *flight)
{
    const int64_t began_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    if (store_need(&flight->store, totals_make(flight)))
        store_write_totals(&flight->store);
    const double cost_ns = (double)(clock_ns(CLOCK_THREAD_CPUTIME_ID) - began_ns);
    const double age_ns = recording_ns(flight);
    const double usual_ns =
        MAX(MIN(age_ns, TOTALS_NS), flight->store.is_stream ? age_ns / STREAM_AGE_RATIO : 0);
    flight->totals_due_ns = age_ns + MAX(usual_ns, cost_ns * TOTALS_COST_RATIO);
    if (deserves_name(flight))
        store_publish(&flight->store);
}

static void snapshot_take(struct flight *flight)
{
    const double ns_per_tick = flight->history.catalog->ns_per_tick;
    flight->wants_snapshot = false;
    if (!flight->watermark)
        return;
    const int64_t back_ticks = MAX((int64_t)(snapshot_ns / ns_per_tick), flight->window_ticks);
    history_add_window(&flight->history, (struct span){flight->watermark - back_ticks,
                                                       flight->watermark + flight->window_ticks});
    history_release_all(&flight->history);
    flight->counts.snapshots++;
    totals_write(flight);
}

/* The engine gives a pass's timelines after we have seen its watermark, so this comes later. */
static void pass_conclude(struct flight *flight)
{
    struct history *history = &flight->history;
    if (!flight->pass_has_ended)
        return;
    flight->pass_has_ended = false;
    history_end_pass(history, flight->watermark, flight->sync_ticks, flight->window_ticks);
    if (flight->clock_has_jumped) {
        history_release_all(history);
        flight->totals_due_ns = recording_ns(flight);
        flight->clock_has_jumped = false;
    }
    if (flight->wants_snapshot)
        snapshot_take(flight);
    else if (recording_ns(flight) >= flight->totals_due_ns)
        totals_write(flight);
}

static int take_record(void *context, const struct record *record)
{
    struct flight *flight = context;
    pass_conclude(flight);
    switch (record->type) {
    case RECORD_CLOCK:
        flight->window_ticks =
            (int64_t)((double)flight->options.window_ns / flight->history.catalog->ns_per_tick);
        /* fall through */
    case RECORD_INFO:
    case RECORD_COUNTER:
    case RECORD_PROBE:
        store_define(&flight->store, record);
        break;
    case RECORD_STATE:
        store_put(&flight->store, record);
        break;
    case RECORD_STOP:
    case RECORD_DAMAGE:
        break;
    default:
        history_add_record(&flight->history, record);
        flight->clock_has_jumped |= record->type == RECORD_JUMP;
        flight->pass_has_ended = record->type == RECORD_WATERMARK;
        if (record->type == RECORD_SYNC)
            flight->sync_ticks = record->sync.ticks;
        if (record->type == RECORD_WATERMARK)
            flight->watermark = record->ticks;
    }
    return flight->store.status;
}

static int take_timeline(void *context, const struct timeline *timeline, uint32_t category)
{
    struct flight *flight = context;
    history_add_timeline(&flight->history, timeline);
    if (flight->keep && measure_holds(flight->keep, timeline)) {
        const struct point *first = timeline->points, *last = first + timeline->count - 1;
        history_add_window(&flight->history, (struct span){first->ticks - flight->window_ticks,
                                                           last->ticks + flight->window_ticks});
        flight->counts.matches++;
    }
    const int status = summary_add(&flight->summary, timeline, category);
    return status || !flight->options.handler
               ? status
               : flight->options.handler(flight->options.context, timeline, category);
}

static int options_check(const struct flight_options *options, struct error *error)
{
    if (options->window_ns < 0 || options->window_ns > FLIGHT_WINDOW_NS_MAX)
        return error_set(error, EINVAL, "a window is at most %s",
                         units_duration((double)FLIGHT_WINDOW_NS_MAX).text);
    if (options->max_bytes && options->max_bytes < FLIGHT_BYTES_MIN)
        return error_set(error, EINVAL, "a bound on the size must be at least %s",
                         units_bytes(FLIGHT_BYTES_MIN).text);
    return 0;
}

static int flight_prepare(struct flight *flight, struct error *error)
{
    const char *keep = flight->options.keep;
    int status = keep ? measure_compile(keep, MEASURE_CONDITION, &flight->keep, error) : 0;
    if (status < 0)
        return error_prefix(error, status, "--keep");
    flight->query = (struct query){
        .options.os = true, .handler = take_timeline, .observer = take_record, .context = flight};
    if (query_open(&flight->query, &flight->error) < 0)
        return error_set(error, ENOMEM, "out of memory");
    struct catalog *catalog = flight->query.catalogs.items[0];
    flight->store = (struct flight_store){.file = flight->options.file,
                                          .catalog = catalog,
                                          .max_bytes = (uint64_t)flight->options.max_bytes};
    flight->history.store = &flight->store;
    flight->history.catalog = catalog;
    if (history_open(&flight->history) < 0)
        return error_set(error, ENOMEM, "out of memory");
    if ((status = store_open(&flight->store, error)) < 0)
        return status;
    if (!keep)
        history_add_window(&flight->history, (struct span){INT64_MIN, INT64_MAX});
    store_define(&flight->store, &(struct record){RECORD_INFO, .key = FLIGHT_KEY, .value = keep});
    return 0;
}

int flight_open(const struct flight_options *options, struct flight **opened, struct error *error)
{
    int status = options_check(options, error);
    if (status < 0)
        return status;
    struct flight *flight = calloc(1, sizeof(*flight));
    if (!flight)
        return error_set(error, ENOMEM, "out of memory");
    flight->options = *options;
    /* This kind tells flight_snapshot() when it is called from the handler. */
    flight->lock = (pthread_mutex_t)PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
    status = flight_prepare(flight, error);
    if (status < 0)
        flight_free(flight);
    else
        *opened = flight;
    return status;
}

/* Called with the lock held. */
static int flight_unlock(struct flight *flight)
{
    const int status = store_flush(&flight->store);
    pthread_mutex_unlock(&flight->lock);
    return status;
}

int flight_feed(void *context, const uint8_t *bytes, size_t size)
{
    struct flight *flight = context;
    pthread_mutex_lock(&flight->lock);
    if (store_need(&flight->store, query_feed(&flight->query, bytes, size)))
        pass_conclude(flight);
    return flight_unlock(flight);
}

int flight_snapshot(void *context)
{
    struct flight *flight = context;
    if (pthread_mutex_lock(&flight->lock) == EDEADLK) {
        flight->wants_snapshot = true;
        return 0;
    }
    if (!flight->is_closed)
        snapshot_take(flight);
    return flight_unlock(flight);
}

int flight_check(struct flight *flight, struct error *error)
{
    pthread_mutex_lock(&flight->lock);
    const struct catalog *catalog = flight->history.catalog;
    const int status = flight->keep ? measure_check(flight->keep, &catalog, 1, error) : 0;
    pthread_mutex_unlock(&flight->lock);
    return status < 0 ? error_prefix(error, status, "--keep") : 0;
}

bool flight_lacks_os(struct flight *flight, struct error *why)
{
    pthread_mutex_lock(&flight->lock);
    const char *state = catalog_info(flight->history.catalog, "os_events");
    const bool lacks = measure_reads_os(flight->keep) && state && strcmp(state, "on") != 0;
    if (lacks)
        error_set(why, 0,
                  "'preempted' and 'blocked' in --keep match nothing without OS events (%s)",
                  state);
    pthread_mutex_unlock(&flight->lock);
    return lacks;
}

int flight_close(struct flight *flight, struct flight_counts *counts)
{
    struct flight_store *store = &flight->store;
    const struct catalog *catalog = flight->history.catalog;
    pthread_mutex_lock(&flight->lock);
    if (!flight->is_closed && !store->status && store_need(store, query_close(&flight->query))) {
        flight->watermark = catalog->latest_ticks;
        flight->pass_has_ended = true;
        pass_conclude(flight);
        history_release_all(&flight->history);
        totals_write(flight);
        if (catalog->stopped)
            store_put(store, &(struct record){RECORD_STOP, .ticks = catalog->latest_ticks});
    }
    flight->is_closed = true;
    store_flush(store);
    flight->counts.transactions = flight->query.tally.transactions;
    flight->counts.bytes = store->current.writer.bytes;
    flight->counts.has_condition = flight->keep;
    flight->counts.has_dropped = store->has_dropped;
    flight->counts.is_over_budget = store->is_over_budget;
    if (counts)
        *counts = flight->counts;
    return flight_unlock(flight);
}

void flight_free(struct flight *flight)
{
    if (!flight)
        return;
    history_free(&flight->history);
    store_free(&flight->store);
    summary_free(&flight->summary);
    query_free(&flight->query);
    measure_free(flight->keep);
    pthread_mutex_destroy(&flight->lock);
    free(flight);
}
