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
    uint32_t cursor;   /* how far into that stretch; from `first` when decoding */
    uint32_t guess;    /* encoding: the number of the site that followed it last */
};

/* Encoding: an event is the `rank`th hit of its site. */
struct hit {
    uint16_t site, rank;
};

struct block_codec {
    size_t count, site_count, miss_count;
    struct site sites[BLOCK_EVENTS_MAX];
    uint64_t ids[BLOCK_EVENTS_MAX], words[BLOCK_EVENTS_MAX], hits[BLOCK_EVENTS_MAX];
    uint64_t runs[BLOCK_EVENTS_MAX], misses[BLOCK_EVENTS_MAX];
    struct hit hit_of[BLOCK_EVENTS_MAX]; /* encoding: by event */
    uint16_t event_at[BLOCK_EVENTS_MAX]; /* by place in a grouped column */
    uint64_t grouped[BLOCK_EVENTS_MAX], spare[BLOCK_EVENTS_MAX];
    uint16_t site_of_id[UINT16_MAX + 1]; /* encoding: 1 + its site, or 0 */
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

/* Wrong guesses are noted without a branch, which the processor would get wrong just as often. */
static void find_order(struct block_codec *codec, const struct block_input *input,
                       const uint8_t *words)
{
    const size_t count = input->count;
    uint32_t first_guess = 0, *guess = &first_guess;
    size_t sites = 0, misses = 0;
    for (size_t i = 0; i < count; i++) {
        const uint16_t id = input->probe[i];
        size_t site = codec->site_of_id[id];
        if (UNLIKELY(!site)) {
            codec->ids[sites] = id;
            codec->words[sites] = words[id];
            site = codec->site_of_id[id] = (uint16_t)++sites;
            codec->sites[site - 1] = (struct site){.guess = (uint32_t)site};
        }
        site--;
        codec->hit_of[i] = (struct hit){(uint16_t)site, (uint16_t)codec->sites[site].cursor++};
        codec->runs[misses] = i;
        misses += *guess != site;
        *guess = (uint32_t)site;
        guess = &codec->sites[site].guess;
    }
    for (size_t miss = 0, before = 0; miss < misses; miss++) {
        const size_t at = codec->runs[miss];
        codec->misses[miss] = codec->hit_of[at].site;
        codec->runs[miss] = at - before - 1;
        before = at;
    }
    for (size_t s = 0; s < sites; s++) {
        codec->site_of_id[codec->ids[s]] = 0;
        codec->hits[s] = codec->sites[s].cursor;
    }
    codec->count = count;
    codec->site_count = sites;
    codec->miss_count = misses;
}

static uint8_t *put_grouped(const struct block_codec *codec, uint8_t *out)
{
    for (size_t s = 0; s < codec->site_count; s++)
        out = column_put(out, codec->grouped + codec->sites[s].first, codec->hits[s]);
    return out;
}

static uint8_t *put_times(struct block_codec *codec, const struct block_input *input, uint8_t *out)
{
    uint64_t before = (uint64_t)input->ticks[0];
    out = varint_put(out, before);
    for (size_t i = 0, count = input->count; i < count; i++) {
        const size_t place = codec->sites[codec->hit_of[i].site].first + codec->hit_of[i].rank;
        const uint64_t ticks = (uint64_t)input->ticks[i];
        codec->event_at[place] = (uint16_t)i;
        codec->grouped[place] = ticks - before;
        before = ticks;
    }
    return put_grouped(codec, out);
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
    for (size_t place = 0; place < input->count; place++)
        codec->grouped[place] = codec->spare[codec->event_at[place]];
    return put_grouped(codec, out);
}

void block_encode(struct block_codec *codec, const struct block_input *input, const uint8_t *words,
                  struct record *record)
{
    find_order(codec, input, words);
    place_sites(codec);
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
            const size_t place = site->cursor++ % BLOCK_EVENTS_MAX;
            codec->event_at[place] = (uint16_t)i;
            all_ticks |= ticks += codec->grouped[place];
            points[i].ticks = (int64_t)ticks;
            points[i].identity = site->identity;
            if (++i == stop)
                break;
            site = site->next;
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

static const uint8_t *get_counter(struct block_codec *codec, const uint8_t *in, const uint8_t *end,
                                  int64_t *readings, size_t stride)
{
    in = get_grouped(codec, in, end);
    for (size_t place = 0; place < codec->count; place++)
        codec->spare[codec->event_at[place]] = codec->grouped[place];
    uint64_t reading = 0;
    for (size_t i = 0; i < codec->count; i++) {
        const uint64_t code = codec->spare[i];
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
    for (size_t s = 0; s < codec->site_count; s++)
        for (size_t word = 0; word < codec->words[s]; word++)
            in = get_payload(codec, in, end, s, word, block->points.items);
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
