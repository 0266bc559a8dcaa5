/* A block is columns of integers (trace/column.h), in this order:
 *
 *   sites     the probes that occur, in order of first appearance: id, payload words, hits
 *   order     Each probe is expected to be followed by what followed it last time. Two columns give
 *             the runs of right guesses, and the site after each run.
 *   times     for each site, the ticks since the event before
 *   payloads  for each site and word, the values or their differences, whichever is smaller
 *   counters  for each counter and site, 0 for no reading, else 1 + the zigzag of the difference
 *             from the last reading
 *
 * Grouping by site is what makes the columns narrow: a stretch of code takes about the same time
 * on each pass. */
#include "trace/block.h"

#include <errno.h>
#include <string.h>

#include "trace/column.h"
#include "trace/varint.h"

enum {
    COLUMNS_MAX = 8 + COUNTERS_MAX, /* for each event, and for each site */
    BLOB_BYTES_MAX = BLOCK_EVENTS_MAX * COLUMNS_MAX * COLUMN_VALUE_BYTES_MAX,
};

_Static_assert((int)BLOCK_EVENTS_MAX <= (int)COLUMN_VALUES_MAX, "a site may have every event");

struct site {
    uint64_t identity; /* decoding: of its points */
    struct site *next; /* decoding: the site that followed it last */
    uint32_t first;    /* of its values in a column that is grouped by site */
    uint32_t cursor;   /* decoding: the place of its next value there */
};

/* Encoding: what is known of a probe id. */
struct tracker {
    uint16_t cursor; /* its hits, and then the place of its next value; 0 between blocks */
    uint16_t site;
    uint32_t guess; /* the id that followed it last */
};

struct block_codec {
    size_t count, site_count, miss_count;
    struct site sites[BLOCK_EVENTS_MAX];
    uint64_t ids[BLOCK_EVENTS_MAX], words[BLOCK_EVENTS_MAX], hits[BLOCK_EVENTS_MAX];
    uint64_t runs[BLOCK_EVENTS_MAX], misses[BLOCK_EVENTS_MAX];
    uint16_t place_of[BLOCK_EVENTS_MAX]; /* decoding: each event's place in a grouped column */
    uint16_t event_at[BLOCK_EVENTS_MAX]; /* by place */
    uint64_t grouped[BLOCK_EVENTS_MAX], spare[BLOCK_EVENTS_MAX];
    struct tracker trackers[UINT16_MAX + 1];
    uint8_t blob[BLOB_BYTES_MAX];
};

struct block_codec *block_codec_new(void)
{
    return calloc(1, sizeof(struct block_codec));
}

void block_free(struct block *block)
{
    free(block->points.items);
    free(block->counters.items);
    *block = (struct block){0};
}

/* Gives each site its stretch of a grouped column. False if they do not add up. */
static bool place_sites(struct block_codec *codec)
{
    size_t first = 0;
    for (size_t s = 0; s < codec->site_count; s++) {
        if (codec->hits[s] - 1 >= codec->count - first)
            return false;
        codec->sites[s].first = codec->sites[s].cursor = (uint32_t)first;
        first += codec->hits[s];
    }
    return first == codec->count;
}

static void find_sites(struct block_codec *codec, const struct block_input *input,
                       const uint8_t *words)
{
    size_t sites = 0;
    codec->count = input->count;
#pragma GCC unroll 4
    for (size_t i = 0; i < input->count; i++)
        if (UNLIKELY(!codec->trackers[input->probe[i]].cursor++))
            codec->ids[sites++] = input->probe[i];
    codec->site_count = sites;
    for (size_t s = 0; s < sites; s++) {
        codec->words[s] = words[codec->ids[s]];
        codec->hits[s] = codec->trackers[codec->ids[s]].cursor;
    }
    place_sites(codec);
    for (size_t s = 0; s < sites; s++)
        codec->trackers[codec->ids[s]] =
            (struct tracker){(uint16_t)codec->sites[s].first, (uint16_t)s,
                             s + 1 < sites ? (uint32_t)codec->ids[s + 1] : UINT32_MAX};
}

/* Groups the times, and lists the events that were guessed wrong: without a branch, which the
 * processor would get wrong just as often. Returns how many. */
ALWAYS_INLINE size_t group_events(struct block_codec *codec, const struct block_input *input,
                                  bool has_more)
{
    struct tracker start = {.guess = input->probe[0]}, *previous = &start;
    uint64_t before = (uint64_t)input->ticks[0];
    size_t misses = 0;
#pragma GCC unroll 4
    for (size_t i = 0, count = input->count; i < count; i++) {
        const uint32_t id = input->probe[i];
        const uint64_t ticks = (uint64_t)input->ticks[i];
        struct tracker *tracker = &codec->trackers[id];
        const size_t place = tracker->cursor++;
        const bool missed = previous->guess != id;
        previous->guess = id;
        codec->runs[misses] = i;
        codec->grouped[place] = ticks - before;
        if (has_more)
            codec->event_at[place] = (uint16_t)i;
        misses += missed;
        previous = tracker;
        before = ticks;
    }
    return misses;
}

static void find_order(struct block_codec *codec, const struct block_input *input)
{
    bool has_more = input->counter_count; /* columns than the times */
    for (size_t s = 0; s < codec->site_count; s++)
        has_more |= codec->words[s] > 0;
    codec->miss_count =
        has_more ? group_events(codec, input, true) : group_events(codec, input, false);
    for (size_t miss = 0, count = codec->miss_count, before = 0; miss < count; miss++) {
        const size_t at = codec->runs[miss];
        codec->misses[miss] = codec->trackers[input->probe[at]].site;
        codec->runs[miss] = at - before - 1;
        before = at;
    }
    for (size_t s = 0; s < codec->site_count; s++)
        codec->trackers[codec->ids[s]].cursor = 0;
}

static uint8_t *put_times(struct block_codec *codec, const struct block_input *input, uint8_t *out)
{
    out = varint_put(out, (uint64_t)input->ticks[0]);
    for (size_t s = 0; s < codec->site_count; s++)
        out = column_put(out, codec->grouped + codec->sites[s].first, codec->hits[s]);
    return out;
}

static uint8_t *put_payload(struct block_codec *codec, const struct block_input *input, size_t site,
                            size_t word, uint8_t *out)
{
    const uint16_t *events = codec->event_at + codec->sites[site].first;
    const size_t count = codec->hits[site];
    uint64_t before = 0;
    for (size_t i = 0; i < count; i++) {
        const uint64_t value = (uint64_t)input->data[events[i]][word];
        codec->grouped[i] = value;
        codec->spare[i] = value - before;
        before = value;
    }
    const bool differences =
        count > 2 && column_bits(codec->spare, count) < column_bits(codec->grouped, count);
    *out++ = differences;
    return column_put(out, differences ? codec->spare : codec->grouped, count);
}

static uint8_t *put_counter(struct block_codec *codec, const struct block_input *input,
                            size_t counter, uint8_t *out)
{
    uint64_t before = 0;
    for (size_t i = 0; i < input->count; i++) {
        const int64_t reading = input->counters[i * input->counter_count + counter];
        const uint64_t code = zigzag((int64_t)((uint64_t)reading - before)) + 1;
        codec->spare[i] = reading == COUNTER_NONE ? 0 : code;
        before = codec->spare[i] ? (uint64_t)reading : before;
    }
    for (size_t s = 0; s < codec->site_count; s++) {
        const uint16_t *events = codec->event_at + codec->sites[s].first;
        for (size_t i = 0, count = codec->hits[s]; i < count; i++)
            codec->grouped[i] = codec->spare[events[i]];
        out = column_put(out, codec->grouped, codec->hits[s]);
    }
    return out;
}

void block_encode(struct block_codec *codec, const struct block_input *input, const uint8_t *words,
                  struct record *record)
{
    find_sites(codec, input, words);
    find_order(codec, input);
    uint8_t *out = varint_put(varint_put(codec->blob, codec->site_count), codec->miss_count);
    out = column_put(out, codec->ids, codec->site_count);
    out = column_put(out, codec->words, codec->site_count);
    out = column_put(out, codec->hits, codec->site_count);
    out = column_put(out, codec->runs, codec->miss_count);
    out = column_put(out, codec->misses, codec->miss_count);
    out = put_times(codec, input, out);
    for (size_t s = 0; s < codec->site_count; s++)
        for (size_t word = 0; word < codec->words[s]; word++)
            out = put_payload(codec, input, s, word, out);
    for (size_t counter = 0; counter < input->counter_count; counter++)
        out = put_counter(codec, input, counter, out);
    record->type = RECORD_EVENTS;
    record->events.count = input->count;
    record->blob = codec->blob;
    record->blob_bytes = (size_t)(out - codec->blob);
}

static const uint8_t *get_sites(struct block_codec *codec, const uint8_t *in, const uint8_t *end)
{
    uint64_t sites, misses;
    in = varint_get(varint_get(in, end, &sites), end, &misses);
    if (sites > codec->count || misses >= codec->count)
        return NULL;
    codec->site_count = sites;
    codec->miss_count = misses;
    in = column_get(in, end, codec->ids, sites);
    in = column_get(in, end, codec->words, sites);
    in = column_get(in, end, codec->hits, sites);
    in = column_get(in, end, codec->runs, misses);
    in = column_get(in, end, codec->misses, misses);
    return in && place_sites(codec) ? in : NULL;
}

static int identify_sites(struct block_codec *codec, uint32_t tid, struct catalog *catalog)
{
    for (size_t s = 0; s < codec->site_count; s++) {
        if (codec->ids[s] > UINT16_MAX || codec->words[s] > 2)
            return -EBADMSG;
        const struct catalog_probe *probe = catalog_probe(catalog, (uint16_t)codec->ids[s]);
        if (!probe)
            return -ENOMEM;
        if (probe->source.kind && kinds[probe->source.kind].words != codec->words[s])
            return -EBADMSG;
        const struct point point = {.probe = (uint16_t)codec->ids[s],
                                    .name = probe->name,
                                    .kind = probe->source.kind,
                                    .tid = tid};
        codec->sites[s].identity = point.identity;
        /* The last site's first guess is never right, but must be a site. */
        codec->sites[s].next = &codec->sites[s + 1 < codec->site_count ? s + 1 : 0];
    }
    return 0;
}

static const uint8_t *get_grouped(struct block_codec *codec, const uint8_t *in, const uint8_t *end)
{
    for (size_t s = 0; s < codec->site_count; s++)
        in = column_get(in, end, codec->grouped + codec->sites[s].first, codec->hits[s]);
    return in;
}

/* Replays the order, taking each event's time from its site's stretch. */
static bool get_points(struct block_codec *codec, uint64_t ticks, struct point *points)
{
    const size_t count = codec->count;
    struct site *site = codec->sites;
    uint64_t all_ticks = 0;
    for (size_t i = 0, miss = 0;; miss++) {
        const bool last = miss == codec->miss_count;
        if (!last &&
            (codec->runs[miss] >= count - i - 1 || codec->misses[miss] >= codec->site_count))
            return false;
        for (const size_t stop = last ? count : i + codec->runs[miss] + 1;;) {
            struct site *next = site->next;
            const size_t place = site->cursor++ % BLOCK_EVENTS_MAX;
            codec->place_of[i] = (uint16_t)place;
            all_ticks |= ticks += codec->grouped[place];
            points[i].ticks = (int64_t)ticks;
            points[i].identity = site->identity;
            if (++i == stop)
                break;
            site = next;
        }
        if (last)
            break;
        site = site->next = &codec->sites[codec->misses[miss]];
    }
    for (size_t s = 0; s < codec->site_count; s++)
        if (codec->sites[s].cursor != codec->sites[s].first + codec->hits[s])
            return false;
    return all_ticks <= TICKS_MAX;
}

static const uint8_t *get_payload(struct block_codec *codec, const uint8_t *in, const uint8_t *end,
                                  size_t site, size_t word, struct point *points)
{
    if (!in || in == end)
        return NULL;
    const uint64_t keep = *in ? UINT64_MAX : 0;
    const uint16_t *events = codec->event_at + codec->sites[site].first;
    const size_t count = codec->hits[site];
    in = column_get(in + 1, end, codec->grouped, count);
    uint64_t value = 0;
    for (size_t i = 0; i < count; i++) {
        value = (value & keep) + codec->grouped[i];
        points[events[i]].data[word] = (int64_t)value;
    }
    return in;
}

static void invert_places(struct block_codec *codec)
{
    for (size_t i = 0, count = codec->count; i < count; i++)
        codec->event_at[codec->place_of[i]] = (uint16_t)i;
}

static const uint8_t *get_payloads(struct block_codec *codec, const uint8_t *in, const uint8_t *end,
                                   struct point *points)
{
    for (size_t s = 0, columns = 0; s < codec->site_count; s++) {
        for (size_t word = 0; word < codec->words[s]; word++) {
            if (!columns++)
                invert_places(codec);
            in = get_payload(codec, in, end, s, word, points);
        }
    }
    return in;
}

static const uint8_t *get_counter(struct block_codec *codec, const uint8_t *in, const uint8_t *end,
                                  int64_t *readings, size_t stride)
{
    in = get_grouped(codec, in, end);
    uint64_t reading = 0;
    for (size_t i = 0, count = codec->count; i < count; i++) {
        const uint64_t code = codec->grouped[codec->place_of[i]];
        reading += code ? (uint64_t)unzigzag(code - 1) : 0;
        readings[i * stride] = code ? (int64_t)reading : COUNTER_NONE;
    }
    return in;
}

int block_decode(struct block_codec *codec, const struct record *record, uint32_t tid,
                 struct catalog *catalog, struct block *block)
{
    const size_t count = (size_t)record->events.count, counters = catalog->counter_count;
    block->points.count = block->counters.count = 0;
    if (count - 1 >= BLOCK_EVENTS_MAX || !record->blob_bytes)
        return -EBADMSG;
    if (!ARRAY_RESERVE(block->points, count) || !ARRAY_RESERVE(block->counters, count * counters))
        return -ENOMEM;
    codec->count = count;
    const uint8_t *end = record->blob + record->blob_bytes,
                  *in = get_sites(codec, record->blob, end);
    const int status = in ? identify_sites(codec, tid, catalog) : -EBADMSG;
    if (status)
        return status;
    uint64_t ticks;
    in = get_grouped(codec, varint_get(in, end, &ticks), end);
    if (!in || !get_points(codec, ticks, block->points.items))
        return -EBADMSG;
    in = get_payloads(codec, in, end, block->points.items);
    for (size_t counter = 0; counter < counters; counter++)
        in = get_counter(codec, in, end, block->counters.items + counter, counters);
    if (in != end)
        return -EBADMSG;
    for (size_t s = 0; s < codec->site_count; s++)
        catalog->probes.items[codec->ids[s]].hits += codec->hits[s];
    block->points.count = count;
    block->counters.count = count * counters;
    return 0;
}
