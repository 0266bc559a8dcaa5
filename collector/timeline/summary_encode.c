#include <errno.h>
#include <math.h>

#include "timeline/summary_codec.h"
#include "trace/varint.h"

/* A series has itself and its like in the whole; a total also has two categories and two sums. */
enum { PERCENTILES = 5, PEERS_MAX = 6 };

struct encoder {
    struct summary_bytes *out;
    const struct summary *summary;
    const struct summary_thinning *thinning;
    struct summary_tables tables;
    struct map points, categories; /* to 1 + their order in the output */
    struct map known;              /* from a peer's distribution to its percentiles */
    bool failed;
};

/* The series whose percentiles must survive the thinning of the first. */
struct peers {
    const struct series *series[PEERS_MAX];
    size_t count;
};

/* The range of buckets that is being gathered. */
struct range {
    struct encoder *encoder;
    double anchors[PEERS_MAX * PERCENTILES];
    size_t anchor_count;
    int64_t width, written, first, last;
    double last_value;
    uint64_t count;
};

static void put_bytes(struct encoder *encoder, const void *bytes, size_t size)
{
    struct summary_bytes *out = encoder->out;
    if (!ARRAY_RESERVE(out->bytes, out->bytes.count + size)) {
        encoder->failed = true;
        return;
    }
    memcpy(out->bytes.items + out->bytes.count, bytes, size);
    out->bytes.count += size;
}

static void put_number(struct encoder *encoder, uint64_t value)
{
    uint8_t bytes[VARINT_BYTES_MAX];
    put_bytes(encoder, bytes, (size_t)(varint_put(bytes, value) - bytes));
}

static void put_real(struct encoder *encoder, double value)
{
    put_bytes(encoder, &value, sizeof(value));
}

static void put_text(struct encoder *encoder, const char *text)
{
    put_bytes(encoder, text, strlen(text) + 1);
}

static void put_name(struct encoder *encoder, struct map *written, const struct names *names,
                     uint32_t name)
{
    const uint64_t place = map_get(written, name);
    put_number(encoder, place);
    if (place)
        return;
    put_text(encoder, names_text(names, name));
    encoder->failed |= !map_put(written, name, written->count + 1);
}

static void range_put(struct range *range)
{
    const bool wide = range->last != range->first;
    put_number(range->encoder, zigzag(range->first - range->written) << 1 | wide);
    if (wide)
        put_number(range->encoder, (uint64_t)(range->last - range->first));
    put_number(range->encoder, range->count);
    range->written = range->last;
    range->count = 0;
}

/* A range keeps its two ends, so a percentile is exact if no range reaches across it. */
static bool range_takes(const struct range *range, int64_t bucket, double value)
{
    if (bucket - range->first > range->width)
        return false;
    const double margin = fabs(value) / 1024;
    for (size_t i = 0; i < range->anchor_count; i++)
        if (range->anchors[i] >= range->last_value - margin && range->anchors[i] <= value + margin)
            return false;
    return true;
}

static void range_add(void *context, double value, uint64_t count)
{
    struct range *range = context;
    const int64_t magnitude = (int64_t)(listed_offset(fabs(value)) + LISTED_BASE);
    const int64_t bucket = value < 0 ? -magnitude : magnitude;
    if (range->count && !range_takes(range, bucket, value))
        range_put(range);
    if (!range->count)
        range->first = bucket;
    range->last = bucket;
    range->last_value = value;
    range->count += count;
}

/* Totals are the peers of every route, so theirs are worked out once. */
static void anchors_add(struct range *range, const struct distribution *peer, bool shared)
{
    static const double percents[PERCENTILES] = {50, 90, 95, 99, 99.9};
    struct encoder *encoder = range->encoder;
    double *anchors = range->anchors + range->anchor_count;
    double *known = shared ? map_pointer(&encoder->known, (uintptr_t)peer) : NULL;
    range->anchor_count += PERCENTILES;
    if (known) {
        memcpy(anchors, known, sizeof(percents));
        return;
    }
    distribution_percentiles(peer, percents, anchors, PERCENTILES);
    known = shared ? malloc(sizeof(percents)) : NULL;
    if (known && map_put(&encoder->known, (uintptr_t)peer, (uintptr_t)known))
        memcpy(known, anchors, sizeof(percents));
    else
        free(known);
}

/* The times, or else a counter or a metric. */
struct part {
    const char *counter, *metric;
};

/* Odd peers belong to the whole, which may number its counters and metrics in another way. */
static const struct distribution *
peer_part(const struct encoder *encoder, const struct peers *peers, size_t peer, struct part part)
{
    const struct summary *owner = peer % 2 ? encoder->thinning->whole : encoder->summary;
    const struct series *series = peers->series[peer];
    if (part.metric)
        return &series_metric(series, (uint32_t)names_find(&owner->metrics, part.metric))->values;
    if (part.counter)
        return series_counter(series, (uint32_t)names_find(&owner->counters, part.counter));
    return &series->ns;
}

static void put_part(struct encoder *encoder, const struct peers *peers, struct part part)
{
    const struct distribution *values = peer_part(encoder, peers, 0, part);
    put_number(encoder, values ? values->count : 0);
    if (!values || !values->count)
        return;
    encoder->failed |= values->short_of_memory;
    put_real(encoder, values->min);
    if (values->count == 1)
        return;
    put_real(encoder, values->max);
    put_real(encoder, values->shift);
    put_real(encoder, values->sum);
    put_real(encoder, values->squares);
    const int64_t width = encoder->thinning ? encoder->thinning->width : 0;
    struct range range = {
        .encoder = encoder,
        .width = MIN(part.counter || part.metric ? 6 * width : width, SUMMARY_WIDTH_MAX)};
    for (size_t i = 0; encoder->thinning && i < peers->count; i++) {
        const struct distribution *peer = peer_part(encoder, peers, i, part);
        if (peer)
            anchors_add(&range, peer, i >= 2);
    }
    distribution_each(values, range_add, &range);
    range_put(&range);
}

static void put_sums(struct encoder *encoder, const struct count_sums *list)
{
    for (const struct count_sums *entry = list; entry; entry = entry->next) {
        put_number(encoder, (uint64_t)entry->count);
        put_number(encoder, entry->available);
        put_real(encoder, entry->ns);
        for (uint32_t rest = entry->available; rest; rest &= rest - 1)
            put_real(encoder, entry->sums[__builtin_ctz(rest)]);
    }
    put_number(encoder, 0);
}

static void put_series(struct encoder *encoder, const struct peers *peers)
{
    put_part(encoder, peers, (struct part){0});
    ARRAY_EACH (name, encoder->summary->counters.texts)
        put_part(encoder, peers, (struct part){.counter = *name});
    ARRAY_EACH (name, encoder->summary->metrics.texts)
        put_part(encoder, peers, (struct part){.metric = *name});
    put_sums(encoder, peers->series[0]->sums);
}

static void put_names(struct encoder *encoder, const struct names *names)
{
    put_number(encoder, names->texts.count);
    ARRAY_EACH (name, names->texts)
        put_text(encoder, *name);
}

static const struct route *route_in_whole(struct encoder *encoder, const struct route *route)
{
    struct point *points = encoder->thinning ? calloc(route->count + 1, sizeof(*points)) : NULL;
    if (!points)
        return NULL;
    for (uint32_t i = 0; i < route->count; i++)
        points[i].name = route->names[i];
    const struct timeline names = {.count = route->count, .points = points};
    const struct route *like = summary_route(encoder->thinning->whole, &names, route->category);
    free(points);
    return like;
}

static void put_route(struct encoder *encoder, const struct route *route)
{
    const struct summary *own = encoder->summary;
    const struct route *like = route_in_whole(encoder, route);
    put_number(encoder, route->count);
    put_name(encoder, &encoder->categories, encoder->tables.categories, route->category);
    for (uint32_t i = 0; i < route->count; i++)
        put_name(encoder, &encoder->points, encoder->tables.points, route->names[i]);
    struct peers peers = {{&route->total}, 1};
    if (like) {
        const struct summary *whole = encoder->thinning->whole;
        peers = (struct peers){{&route->total, &like->total, &own->total, &whole->total,
                                &own->categories.items[route->category],
                                &whole->categories.items[route->category]},
                               PEERS_MAX};
    }
    put_series(encoder, &peers);
    for (uint32_t i = 0; i + 1 < route->count; i++) {
        peers = (struct peers){{&route->segments[i]}, 1};
        if (like && like->count)
            peers.series[peers.count++] = &like->segments[i];
        put_series(encoder, &peers);
    }
}

int summary_encode(const struct summary *summary, struct summary_tables tables,
                   const struct summary_thinning *thinning, struct summary_bytes *out)
{
    struct encoder encoder = {
        .out = out, .summary = summary, .thinning = thinning, .tables = tables};
    put_names(&encoder, &summary->counters);
    put_names(&encoder, &summary->metrics);
    ARRAY_EACH (route, summary->routes)
        if ((*route)->total.ns.count)
            put_route(&encoder, *route);
    for (size_t i = 0; i < encoder.known.capacity; i++)
        free(encoder.known.entries[i].pointer);
    map_free(&encoder.known);
    map_free(&encoder.points);
    map_free(&encoder.categories);
    return encoder.failed ? -ENOMEM : 0;
}
