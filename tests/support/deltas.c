#include "tests/support/deltas.h"

#include <unistd.h>

#include "metrics/plan.h"
#include "session/os_ring.h"
#include "tests/support/shell.h"
#include "timeline/query.h"

static struct deltas deltas;

static int take(void *to, const struct timeline *timeline, uint32_t category)
{
    (void)category;
    for (size_t i = 1; i < timeline->count; i++) {
        if (strcmp(names_text(timeline->catalog->names, timeline->points[i].name), to) != 0)
            continue;
        struct segment_deltas segment = {timeline_ns(timeline, i - 1, i)};
        memcpy(segment.columns, timeline->deltas + i * timeline->columns,
               timeline->columns * sizeof(int64_t));
        cr_assert(ARRAY_PUSH(deltas.segments, segment));
    }
    return 0;
}

const struct deltas *deltas_read(const char *path, const char *to)
{
    struct query query = {.options.os = true, .handler = take, .context = (void *)to};
    struct error error;
    deltas.segments.count = 0;
    cr_assert(query_read(&query, path, &error) == 0, "%s", error.text);
    const char *os_events = catalog_info(query.catalogs.items[0], "os_events");
    snprintf(deltas.os_events, sizeof(deltas.os_events), "%s", os_events ? os_events : "");
    deltas.ns_per_tick = query.catalogs.items[0]->ns_per_tick;
    query_free(&query);
    return &deltas;
}

void need_perf_events(void)
{
    struct os_ring ring;
    char text[128];
    const int status = os_ring_open_thread(&ring, 0, 1);
    if (status < 0)
        cr_skip_test("%s", access_obstacle(-status, text, sizeof(text)));
    os_ring_close(&ring);
}

const char *as_ordinary_user(void)
{
    sh_ok("cp -P \"$NANOLAP_BUILD\"/{nanolap,libnanolap*.so*} . && chmod 777 .");
    if (geteuid())
        return "";
    need_program("setpriv");
    return "setpriv --reuid 65534 --regid 65534 --clear-groups";
}
