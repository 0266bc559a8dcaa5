/* The input is an appinfo, a NUL, and a thread's samples. Whatever is accepted must give a sound
 * trace with every sample in it. */
#include "formats/xpedite.h"

#include <string.h>

#include "timeline/query.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void convert(struct xpedite *capture)
{
    static char name[] = "counter";
    char *counters[COUNTERS_MAX];
    for (size_t i = 0; i < COUNTERS_MAX; i++)
        counters[i] = name;
    capture->hz = 1e9;
    struct error error;
    struct query query = {0};
    struct trace_writer writer = {.output = query_feed, .context = &query};
    if (query_open(&query, &error) || xpedite_write(capture, "skx", counters, &writer) ||
        query_close(&query) || query.catalogs.items[0]->events != capture->events ||
        catalog_damage(query.catalogs.items[0], &error))
        abort();
    trace_writer_free(&writer);
    query_free(&query);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const size_t length = strnlen((const char *)data, size), start = MIN(length + 1, size);
    FILE *appinfo = length ? fmemopen((void *)data, length, "r") : NULL;
    if (!appinfo)
        return 0;
    struct xpedite capture = {.salvage = true};
    struct error error;
    if (xpedite_read_appinfo(&capture, appinfo, &error) == 0 &&
        xpedite_add_thread(&capture, (struct xpedite_thread){.tid = 1, .pointer = 1}, data + start,
                           size - start, &error) >= 0)
        convert(&capture);
    fclose(appinfo);
    xpedite_free(&capture);
    return 0;
}
