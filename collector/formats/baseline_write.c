#include <errno.h>
#include <math.h>
#include <zlib.h>

#include "base/must.h"
#include "base/outfile.h"
#include "formats/baseline_layout.h"
#include "timeline/totals.h"

/* In buckets, of which 1,024 make a factor of two. */
static const uint32_t widths[] = {0, 8, 24, 64, 160};

static void put(struct summary_bytes *out, struct record record)
{
    MUST(RECORD_APPEND(out->bytes, &record));
}

static void put_options(struct summary_bytes *out, struct query_options options)
{
    char *texts;
    size_t size;
    FILE *stream = MUST(open_memstream(&texts, &size));
    for (size_t i = 0; i < BASELINE_TEXT_OPTIONS; i++)
        fprintf(stream, "%s%c", *baseline_text_option(&options, i).value ?: "", 0);
    for (size_t i = 0; i < MIN(options.metrics.count, METRIC_DEFINITIONS_MAX); i++)
        fprintf(stream, "%s%c", options.metrics.texts[i], 0);
    MUST(fclose(stream) == 0);
    put(out, (struct record){(enum record_type)BASELINE_OPTIONS,
                             .numbers = {options.fold, options.join_processes},
                             .blob = (uint8_t *)texts, .blob_bytes = size});
    free(texts);
}

static int64_t picoseconds(double ns)
{
    return isnan(ns) ? 0 : llround(ns * 1e3);
}

static void put_catalog(struct summary_bytes *out, const struct catalog *catalog)
{
    put(out,
        (struct record){RECORD_CLOCK,
                        .clock = {llround(1e12 / catalog->ns_per_tick), catalog->origin_ticks,
                                  catalog->origin_realtime_ns, picoseconds(catalog->resolution_ns),
                                  picoseconds(catalog->probe_cost_ns),
                                  picoseconds(catalog->counter_cost_ns)}});
    /* A command line may hold a password, and this file gets committed. */
    ARRAY_EACH (info, catalog->info)
        if (strcmp(info->key, "command") != 0 &&
            (strcmp(info->key, FLIGHT_KEY) != 0 || !catalog->flight.shows_all))
            put(out, (struct record){RECORD_INFO, .key = info->key, .value = info->value});
    for (uint32_t i = 0; i < catalog->counter_count; i++)
        put(out, (struct record){RECORD_COUNTER, .counter = {i}, .name = catalog->counters[i]});
    int64_t id = 0;
    ARRAY_EACH (probe, catalog->probes) {
        if (!probe->source.name || !(probe->was_enabled || probe->hits))
            continue;
        put(out, (struct record){RECORD_PROBE, .probe = {id, probe->source.kind, 0},
                                 .name = probe->source.name});
        put(out, (struct record){RECORD_STATE, .state = {id, 1, 0}});
        put(out, (struct record){(enum record_type)BASELINE_HITS,
                                 .numbers = {id++, (int64_t)probe->hits}});
    }
    put(out, (struct record){catalog->stopped ? RECORD_STOP : RECORD_WATERMARK,
                             .ticks = catalog->latest_ticks});
}

static void put_run(struct summary_bytes *out, const struct baseline_run *run, struct query *query,
                    const struct summary_thinning *thinning)
{
    const struct catalog *catalog = run->catalog;
    struct summary summary = {0};
    struct summary_bytes thinned = {0};
    if (thinning->width)
        MUST(baseline_run_summarise(run, query, &summary, NULL) == 0 &&
             summary_finish(&summary) == 0 &&
             summary_encode(&summary, query_tables(query), thinning, &thinned) == 0);
    const struct summary_bytes *stored = thinning->width ? &thinned : &run->summary;
    put_catalog(out, catalog);
    if (thinning->width || catalog->flight.is_thinned)
        put(out, (struct record){RECORD_INFO, .key = BASELINE_THINNED, .value = "yes"});
    MUST(totals_put_tally(out, BASELINE_OUTCOME, &run->tally, &query->names));
    put(out, (struct record){(enum record_type)BASELINE_RUN,
                             .numbers = {[RUN_TRANSACTIONS] = (int64_t)run->tally.transactions,
                                         [RUN_EVENTS] = (int64_t)catalog->events,
                                         [RUN_LOST_EVENTS] = (int64_t)catalog->lost_events,
                                         [RUN_THREADS] = (int64_t)catalog->thread_count,
                                         [RUN_TOGGLES] = (int64_t)catalog->toggles,
                                         [RUN_CLOCK_JUMPS] = (int64_t)catalog->clock_jumps,
                                         [RUN_SKIPPED_BYTES] = (int64_t)catalog->skipped_bytes,
                                         [RUN_DAMAGED_PLACES] = (int64_t)catalog->damaged_places},
                             .blob = stored->bytes.items, .blob_bytes = stored->bytes.count});
    free(thinned.bytes.items);
    summary_free(&summary);
}

/* Replaces `file`. False if it is too large to be read back. */
static bool file_make(const struct baseline_runs *runs, struct query *query,
                      const struct summary_thinning *thinning, struct summary_bytes *file)
{
    struct summary_bytes records = {0};
    put_options(&records, query->options);
    ARRAY_EACH (run, runs->list)
        put_run(&records, run, query, thinning);
    const size_t size = records.bytes.count;
    struct baseline_header header = {.version = BASELINE_VERSION, .records_bytes = (uint32_t)size};
    memcpy(header.magic, BASELINE_MAGIC, sizeof(header.magic));
    uLongf deflated = compressBound(size);
    file->bytes.items = MUST(realloc(file->bytes.items, sizeof(header) + deflated));
    uint8_t *body = mempcpy(file->bytes.items, &header, sizeof(header));
    /* Time spent on a file that is far over the goal would be wasted. */
    const int level = size > 16 * BASELINE_BYTES_GOAL ? Z_BEST_SPEED : Z_DEFAULT_COMPRESSION;
    MUST(compress2(body, &deflated, records.bytes.items, size, level) == Z_OK);
    file->bytes.count = sizeof(header) + deflated;
    free(records.bytes.items);
    return size <= BASELINE_RECORDS_BYTES_MAX;
}

static int file_save(const struct summary_bytes *file, const char *path, struct error *error)
{
    struct outfile out;
    const int status = outfile_open(&out, path, error);
    if (status < 0)
        return status;
    fwrite(file->bytes.items, 1, file->bytes.count, out.stream);
    return outfile_commit(&out, error);
}

int baseline_write(const struct baseline_runs *runs, struct query *query, const char *path,
                   size_t *bytes, struct error *error)
{
    struct summary whole = {0};
    struct summary_bytes file = {0};
    int status = 0;
    ARRAY_EACH (run, runs->list)
        status = status ?: baseline_run_summarise(run, query, &whole, error);
    MUST(summary_finish(&whole) == 0);
    if (!status && !whole.total.ns.count)
        status =
            error_set(error, ENODATA, "there are no transactions to store. See 'nanolap report'.");
    bool readable = false;
    for (size_t i = 0; !status && i < COUNT_OF(widths); i++) {
        if (file.bytes.count > 8 * BASELINE_BYTES_GOAL)
            i = COUNT_OF(widths) - 1;
        readable = file_make(runs, query, &(struct summary_thinning){widths[i], &whole}, &file);
        if (file.bytes.count <= BASELINE_BYTES_GOAL)
            break;
    }
    if (!status)
        status = readable ? file_save(&file, path, error)
                          : error_set(error, EFBIG,
                                      "these runs' statistics pass 1 GiB. Use fewer runs, or fewer "
                                      "routes with --fold or --route.");
    *bytes = file.bytes.count;
    free(file.bytes.items);
    summary_free(&whole);
    return status;
}
