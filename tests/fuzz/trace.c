/* The reader, the engine and the summary. Each input is read as it is, and then with its checksums
 * mended, since a change that they catch goes no further. */
#include <string.h>

#include "timeline/kept.h"
#include "trace/frame.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static int check_timeline(void *summary, const struct timeline *timeline, uint32_t category)
{
    if (timeline->count < 2 || timeline->count > ENGINE_POINTS_MAX)
        abort();
    for (uint32_t i = 1; i < timeline->count; i++)
        if (timeline->points[i].ticks < timeline->points[i - 1].ticks)
            abort();
    return summary_add(summary, timeline, category);
}

static void analyse(const uint8_t *bytes, size_t size, struct query_options options,
                    bool wants_totals)
{
    struct summary summary = {0};
    struct query query = {.options = options,
                          .handler = check_timeline,
                          .context = &summary,
                          .wants_totals = wants_totals};
    struct error error;
    if (query_open(&query, &error) == 0 && query_feed(&query, bytes, size / 2) == 0 &&
        query_feed(&query, bytes + size / 2, size - size / 2) == 0 && query_close(&query) == 0 &&
        kept_summarise(&query, &summary, &error) == 0 && summary_finish(&summary) == 0) {
        const struct stats total = distribution_stats(&summary.total.ns);
        if (!query.catalogs.items[0]->flight.shows_all &&
            (total.count != query.selected || total.p50 < total.min || total.p999 > total.max))
            abort();
        catalog_damage(query.catalogs.items[0], &error);
    }
    summary_free(&summary);
    query_free(&query);
}

static void mend_checks(uint8_t *bytes, size_t size)
{
    struct chunk_header header;
    for (size_t at = sizeof(struct trace_header); at + sizeof(header) <= size;
         at += sizeof(header) + header.bytes) {
        memcpy(&header, bytes + at, sizeof(header));
        header.bytes = (uint32_t)MIN(header.bytes, size - at - sizeof(header));
        header.header_check = chunk_header_check(&header);
        header.records_check = chunk_records_check(&header, bytes + at + sizeof(header));
        memcpy(bytes + at, &header, sizeof(header));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct query_options options[] = {
        {.os = true},
        {.join_processes = true},
        {.begin = "queued", .end = "sent"},
        {.begin = "tick", .end = "tick", .os = true},
    };
    uint8_t *mended = size ? malloc(size) : NULL;
    if (!mended)
        return 0;
    analyse(data, size, (struct query_options){0}, false);
    mend_checks(memcpy(mended, data, size), size);
    const uint64_t lot = hash_bytes(data, size, 0);
    analyse(mended, size, options[lot % COUNT_OF(options)], lot >> 63);
    free(mended);
    return 0;
}
