#include <errno.h>
#include <sys/stat.h>

#include "base/must.h"
#include "formats/baseline_layout.h"
#include "formats/source.h"
#include "timeline/feed.h"
#include "timeline/totals.h"

struct reading {
    struct baseline_runs *runs;
    struct query *query;
    struct catalog *catalog; /* of the run being read; NULL between runs */
    struct tally tally;
    struct error *error;
};

static int damaged(struct error *error)
{
    return error_set(error, EBADMSG,
                     "the baseline is damaged or cut short. It is a binary file, which must be "
                     "copied unchanged; 'nanolap baseline' makes it again.");
}

bool baseline_recognise(const char *path)
{
    char magic[sizeof(BASELINE_MAGIC) - 1];
    struct stat found;
    FILE *file = stat(path, &found) == 0 && S_ISREG(found.st_mode) ? fopen(path, "re") : NULL;
    const bool is = file && fread(magic, sizeof(magic), 1, file) == 1 &&
                    memcmp(magic, BASELINE_MAGIC, sizeof(magic)) == 0;
    if (file)
        fclose(file);
    return is;
}

static struct catalog *catalog_get(struct reading *reading)
{
    if (!reading->catalog) {
        reading->catalog = NEW_ARRAY(struct catalog, 0);
        catalog_init(reading->catalog, &reading->query->names);
        MUST(ARRAY_PUSH(reading->query->catalogs, reading->catalog));
    }
    return reading->catalog;
}

static int option_differs(struct error *error, const char *name, bool stored, const char *value)
{
    return error_set(error, EINVAL,
                     "the baseline was made %s --%s%s%s%s, and holds no timelines to slice in "
                     "another way. Use the same options, or make it again from the traces.",
                     stored ? "with" : "without", name, *value ? " '" : "", value,
                     *value ? "'" : "");
}

/* A copy that lasts as long as the query. */
static const char *text_keep(struct reading *reading, const char *text)
{
    struct names *strings = &catalog_get(reading)->strings;
    const int32_t kept = names_add(strings, text, SIZE_MAX / 2);
    MUST(kept >= 0);
    return names_text(strings, (uint32_t)kept);
}

static int take_metric(struct reading *reading, const char *text)
{
    struct metric_definitions *metrics = &reading->query->options.metrics;
    for (size_t i = 0; i < MIN(metrics->count, METRIC_DEFINITIONS_MAX); i++)
        if (strncmp(metrics->texts[i], text, strcspn(text, "=") + 1) == 0)
            return strcmp(metrics->texts[i], text) != 0
                       ? option_differs(reading->error, "metric", true, text)
                       : 0;
    if (metrics->count < METRIC_DEFINITIONS_MAX)
        metrics->texts[metrics->count++] = text_keep(reading, text);
    return 0;
}

static int take_texts(struct reading *reading, const struct record *record, bool first)
{
    if (!record->blob_bytes || record->blob[record->blob_bytes - 1])
        return -EBADMSG;
    const char *text = (const char *)record->blob, *end = text + record->blob_bytes;
    int status = 0;
    for (size_t i = 0; !status && text < end; i++, text += strlen(text) + 1) {
        if (i >= BASELINE_TEXT_OPTIONS) {
            status = take_metric(reading, text);
            continue;
        }
        const struct text_option option = baseline_text_option(&reading->query->options, i);
        if (first && *text && !*option.value)
            *option.value = text_keep(reading, text);
        if (strcmp(*option.value ?: "", text) != 0)
            status = option_differs(reading->error, option.name, *text, text);
    }
    return status;
}

static int take_options(struct reading *reading, const struct record *record)
{
    struct query_options *options = &reading->query->options;
    const bool first = !reading->query->catalogs.count;
    const int status = take_texts(reading, record, first);
    if (status)
        return status;
    const bool fold = record->numbers[0], join = record->numbers[1];
    options->fold |= first && fold;
    options->join_processes |= first && join;
    if (options->fold != fold)
        return option_differs(reading->error, "fold", fold, "");
    if (options->join_processes != join)
        return option_differs(reading->error, "join-processes", join, "");
    return 0;
}

static int take_run(struct reading *reading, const struct record *record)
{
    struct catalog *catalog = catalog_get(reading);
    for (size_t i = 0; i < RECORD_NUMBERS_MAX; i++)
        if (record->numbers[i] < 0)
            return -EBADMSG;
    if (!record->blob_bytes || !catalog->ns_per_tick)
        return -EBADMSG;
    catalog->events = (uint64_t)record->numbers[RUN_EVENTS];
    catalog->lost_events = (uint64_t)record->numbers[RUN_LOST_EVENTS];
    catalog->thread_count = (uint64_t)record->numbers[RUN_THREADS];
    catalog->toggles = (uint64_t)record->numbers[RUN_TOGGLES];
    catalog->clock_jumps = (uint64_t)record->numbers[RUN_CLOCK_JUMPS];
    catalog->skipped_bytes = (uint64_t)record->numbers[RUN_SKIPPED_BYTES];
    catalog->damaged_places = (uint64_t)record->numbers[RUN_DAMAGED_PLACES];
    struct baseline_run run = {.catalog = catalog, .tally = reading->tally};
    run.tally.transactions = (uint64_t)record->numbers[RUN_TRANSACTIONS];
    MUST(ARRAY_RESERVE(run.summary.bytes, record->blob_bytes));
    memcpy(run.summary.bytes.items, record->blob, record->blob_bytes);
    run.summary.bytes.count = record->blob_bytes;
    MUST(ARRAY_PUSH(reading->runs->list, run));
    reading->catalog = NULL;
    reading->tally = (struct tally){0};
    return query_attach_metrics(reading->query, catalog, reading->error);
}

static int take_record(struct reading *reading, const struct record *record)
{
    switch ((int)record->type) {
    case BASELINE_OPTIONS:
        return take_options(reading, record);
    case BASELINE_OUTCOME:
        return totals_take_outcome(&reading->tally, &reading->query->names, record);
    case BASELINE_RUN:
        return take_run(reading, record);
    case BASELINE_HITS: {
        struct catalog *catalog = catalog_get(reading);
        if ((uint64_t)record->numbers[0] >= catalog->probes.count)
            return -EBADMSG;
        catalog->probes.items[record->numbers[0]].hits = (uint64_t)record->numbers[1];
        return 0;
    }
    default:
        return catalog_apply(catalog_get(reading), record, reading->error);
    }
}

int baseline_take(struct baseline_runs *runs, struct query *query, const uint8_t *records,
                  size_t size, struct error *error)
{
    struct reading reading = {.runs = runs, .query = query, .error = error};
    const size_t before = runs->list.count;
    MUST(names_add(&query->categories, "", 0) >= 0);
    int status = 0;
    for (const uint8_t *at = records; !status && at < records + size;) {
        struct record record;
        at = record_decode(at, records + size, &record);
        status = at ? take_record(&reading, &record) : -EBADMSG;
    }
    MUST(status != -ENOMEM);
    tally_free(&reading.tally);
    const bool whole = !reading.catalog && runs->list.count > before;
    return status == -EBADMSG || (!status && !whole) ? damaged(error) : status;
}

static int inflate_and_take(struct baseline_runs *runs, struct query *query, const uint8_t *bytes,
                            size_t size, struct error *error)
{
    struct baseline_header header;
    if (size < sizeof(header))
        return damaged(error);
    memcpy(&header, bytes, sizeof(header));
    if (header.version > BASELINE_VERSION)
        return error_set(error, ENOTSUP,
                         "the baseline has version %u, and this nanolap reads up to version %d. "
                         "Use a newer nanolap.",
                         header.version, BASELINE_VERSION);
    if (!header.version || header.records_bytes > BASELINE_RECORDS_BYTES_MAX)
        return damaged(error);
    uLongf inflated = header.records_bytes;
    uint8_t *records = NEW_ARRAY(uint8_t, inflated);
    const bool sound =
        uncompress(records, &inflated, bytes + sizeof(header), size - sizeof(header)) == Z_OK &&
        inflated == header.records_bytes;
    const int status =
        sound ? baseline_take(runs, query, records, inflated, error) : damaged(error);
    free(records);
    return status;
}

int baseline_read(struct baseline_runs *runs, struct query *query, const char *path,
                  struct error *error)
{
    struct source source;
    int status = source_open(&source, path, error);
    if (!status)
        status = source_read_all(&source, BASELINE_RECORDS_BYTES_MAX, error);
    if (!status)
        status = inflate_and_take(runs, query, (const uint8_t *)source.buffer.items,
                                  source.buffer.count, error);
    source_close(&source);
    return status;
}

static int trace_take(struct baseline_runs *runs, struct query *query, const char *path,
                      struct error *error)
{
    struct summary summary = {0};
    query->handler = NULL;
    const int status = feed_read(query, &summary, path, error);
    if (!status) {
        struct baseline_run run = {.catalog = query->catalogs.items[query->catalogs.count - 1],
                                   .tally = query->tally,
                                   .is_trace = true};
        query->tally = (struct tally){0};
        MUST(summary_encode(&summary, query_tables(query), NULL, &run.summary) == 0 &&
             ARRAY_PUSH(runs->list, run));
    }
    summary_free(&summary);
    return status;
}

static int file_take(struct baseline_runs *runs, struct query *query, const struct input_file *file,
                     bool is_trace, struct error *error)
{
    const size_t before = runs->list.count;
    const int status = is_trace ? trace_take(runs, query, file->path, error)
                                : baseline_read(runs, query, file->path, error);
    for (size_t i = before; i < runs->list.count; i++)
        runs->list.items[i].file = file;
    if (status < 0 && !is_trace)
        return error_prefix(error, status, "%s", file->name);
    if (status < 0)
        input_file_reword(file, error);
    return status;
}

int baseline_read_all(struct baseline_runs *runs, struct query *query,
                      const struct input_file *files, size_t count, struct error *error)
{
    int status = 0;
    for (int is_trace = false; is_trace <= true; is_trace++)
        for (size_t i = 0; i < count && !status; i++)
            if (baseline_recognise(files[i].path) != is_trace)
                status = file_take(runs, query, &files[i], is_trace, error);
    return status ?: query_check(query, error);
}

int baseline_run_summarise(const struct baseline_run *run, struct query *query,
                           struct summary *summary, struct error *error)
{
    struct summary_tables tables = query_tables(query);
    tables.set = run->catalog->metrics;
    const int status =
        summary_decode(summary, tables, run->summary.bytes.items, run->summary.bytes.count);
    MUST(status != -ENOMEM);
    return status ? damaged(error) : 0;
}

void baseline_runs_free(struct baseline_runs *runs)
{
    ARRAY_EACH (run, runs->list) {
        tally_free(&run->tally);
        free(run->summary.bytes.items);
    }
    free(runs->list.items);
    *runs = (struct baseline_runs){0};
}
