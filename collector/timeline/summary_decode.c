#include <errno.h>
#include <math.h>

#include "timeline/engine.h"
#include "timeline/summary_codec.h"
#include "trace/varint.h"

enum { BUCKET_MAX = (2047 << (52 - BUCKET_SHIFT)) - 1, STORED_COLUMNS_MAX = UINT8_MAX + 1 };
#define STORED_COUNT_MAX (UINT64_C(1) << 50)

struct seen_names {
    struct names *table;
    int32_t most;
    ARRAY(int32_t) numbers;
};

/* The summary's numbers for the stored counters or metrics. */
struct columns {
    uint32_t count;
    uint8_t numbers[STORED_COLUMNS_MAX];
};

struct decoder {
    const uint8_t *at, *end; /* `at` is NULL after a failure */
    int status;
    struct summary *summary;
    struct seen_names points, categories;
    struct columns counters, metrics;
    const struct metric_set *set;
    ARRAY(struct point) route;
};

/* True while all is well. */
static bool need(struct decoder *decoder, bool condition, int code)
{
    if (!decoder->status && (!condition || !decoder->at))
        decoder->status = decoder->at ? -code : -EBADMSG;
    if (decoder->status)
        decoder->at = NULL;
    return !decoder->status;
}

/* 0 after a failure. */
static uint64_t get_number(struct decoder *decoder, uint64_t most)
{
    uint64_t value;
    decoder->at = varint_get(decoder->at, decoder->end, &value);
    return need(decoder, value <= most, EBADMSG) ? value : 0;
}

static double get_real(struct decoder *decoder)
{
    double value = 0;
    if (need(decoder, decoder->at && (size_t)(decoder->end - decoder->at) >= sizeof(value),
             EBADMSG)) {
        memcpy(&value, decoder->at, sizeof(value));
        decoder->at += sizeof(value);
    }
    return need(decoder, isfinite(value), EBADMSG) ? value : 0;
}

/* Its number in `table`, up to `most`. */
static int32_t get_text(struct decoder *decoder, struct names *table, int32_t most)
{
    const uint8_t *text = decoder->at;
    const uint8_t *stop = text ? memchr(text, 0, (size_t)(decoder->end - text)) : NULL;
    if (!need(decoder, stop, EBADMSG) || !stop)
        return 0;
    decoder->at = stop + 1;
    const int32_t number = names_add(table, (const char *)text, (size_t)(stop - text));
    return need(decoder, number >= 0, ENOMEM) && need(decoder, number <= most, EBADMSG) ? number
                                                                                        : 0;
}

static int32_t get_name(struct decoder *decoder, struct seen_names *seen)
{
    const uint64_t place = get_number(decoder, seen->numbers.count);
    if (place)
        return seen->numbers.items[place - 1];
    const int32_t number = get_text(decoder, seen->table, seen->most);
    need(decoder, ARRAY_PUSH(seen->numbers, number), ENOMEM);
    return number;
}

static void get_columns(struct decoder *decoder, struct names *table, struct columns *columns)
{
    columns->count = (uint32_t)get_number(decoder, STORED_COLUMNS_MAX);
    for (uint32_t i = 0; i < columns->count; i++)
        columns->numbers[i] = (uint8_t)get_text(decoder, table, UINT8_MAX);
}

static double bucket_start(int64_t bucket)
{
    const uint64_t bits = (uint64_t)llabs(bucket) << BUCKET_SHIFT;
    double magnitude;
    memcpy(&magnitude, &bits, sizeof(bits));
    return bucket < 0 ? -magnitude : magnitude;
}

/* Evenly, with at least one at each end. */
static void spread(struct distribution *values, int64_t first, uint64_t span, uint64_t count)
{
    uint64_t placed = 0;
    for (uint64_t i = 0; i <= span; i++) {
        const uint64_t due = span ? 1 + (count - 1) * i / span : count;
        if (due > placed)
            distribution_add_bucket(values, bucket_start(first + (int64_t)i), due - placed);
        placed = due;
    }
}

static void get_ranges(struct decoder *decoder, struct distribution *values)
{
    int64_t bucket = 0;
    for (uint64_t left = values->count; left;) {
        const uint64_t step = get_number(decoder, UINT32_MAX);
        const uint64_t span = step & 1 ? get_number(decoder, SUMMARY_WIDTH_MAX) : 0;
        const uint64_t count = get_number(decoder, left);
        bucket += unzigzag(step >> 1);
        if (!need(decoder, count && llabs(bucket) + (int64_t)span <= BUCKET_MAX, EBADMSG))
            return;
        spread(values, bucket, span, count);
        bucket += (int64_t)span;
        left -= count;
    }
}

static void get_distribution(struct decoder *decoder, struct distribution *values)
{
    need(decoder, !values->count, EBADMSG);
    const uint64_t count = get_number(decoder, STORED_COUNT_MAX);
    if (count == 1) {
        distribution_add(values, get_real(decoder));
    } else if (count) {
        values->count = count;
        values->min = get_real(decoder);
        values->max = get_real(decoder);
        values->shift = get_real(decoder);
        values->sum = get_real(decoder);
        values->squares = get_real(decoder);
        get_ranges(decoder, values);
    }
    need(decoder, values->min <= values->max, EBADMSG);
    need(decoder, !values->short_of_memory, ENOMEM);
}

/* They are dropped if the recording has no metrics to work out from them. */
static void get_sums(struct decoder *decoder, struct series *series)
{
    const struct metric_set *set = decoder->set;
    for (uint64_t count; (count = get_number(decoder, STORED_COUNT_MAX));) {
        const uint32_t available = (uint32_t)get_number(decoder, UINT32_MAX);
        const bool kept = set && set->metrics.count &&
                          need(decoder, !((uint64_t)available >> set->column_count), EBADMSG);
        struct count_sums *entry = kept ? count_sums_get(&series->sums, set, available) : NULL;
        need(decoder, entry || !kept, ENOMEM);
        const double ns = get_real(decoder);
        if (entry) {
            entry->count += (double)count;
            entry->ns += ns;
        }
        for (uint32_t rest = available; rest; rest &= rest - 1) {
            const double sum = get_real(decoder);
            if (entry)
                entry->sums[__builtin_ctz(rest)] += sum;
        }
    }
}

/* Adds it to `into`, unless that is NULL. Returns its count. */
static uint64_t get_series(struct decoder *decoder, struct series *into)
{
    struct series series = {0};
    need(decoder,
         series_widen(&series, (uint32_t)decoder->summary->counters.texts.count,
                      (uint32_t)decoder->summary->metrics.texts.count),
         ENOMEM);
    get_distribution(decoder, &series.ns);
    for (uint32_t i = 0; i < decoder->counters.count && !decoder->status; i++)
        get_distribution(decoder, &series.counters[decoder->counters.numbers[i]]);
    for (uint32_t i = 0; i < decoder->metrics.count && !decoder->status; i++)
        get_distribution(decoder, &series.metrics[decoder->metrics.numbers[i]].values);
    get_sums(decoder, &series);
    const uint64_t count = series.ns.count;
    if (need(decoder, count && series.ns.min >= 0, EBADMSG) && into)
        need(decoder, series_merge(into, &series), ENOMEM);
    series_free(&series);
    return count;
}

static void get_route(struct decoder *decoder)
{
    const uint32_t count = (uint32_t)get_number(decoder, ENGINE_POINTS_MAX);
    const int32_t category = get_name(decoder, &decoder->categories);
    need(decoder, count != 1, EBADMSG);
    if (!need(decoder, ARRAY_RESERVE(decoder->route, count + 1), ENOMEM))
        return;
    for (uint32_t i = 0; i <= count; i++)
        decoder->route.items[i] =
            (struct point){.name = i < count ? (uint16_t)get_name(decoder, &decoder->points) : 0};
    const struct timeline names = {.count = count, .points = decoder->route.items};
    struct route *route =
        decoder->status ? NULL : summary_route(decoder->summary, &names, (uint32_t)category);
    if (!need(decoder, route, ENOMEM) || !route)
        return;
    const uint64_t transactions = get_series(decoder, &route->total);
    for (uint32_t i = 0; i + 1 < count && !decoder->status; i++)
        need(decoder,
             get_series(decoder, route->count ? &route->segments[i] : NULL) == transactions,
             EBADMSG);
}

int summary_decode(struct summary *summary, struct summary_tables tables, const uint8_t *bytes,
                   size_t size)
{
    struct decoder decoder = {.at = bytes,
                              .end = size ? bytes + size : bytes,
                              .summary = summary,
                              .set = tables.set,
                              .points = {.table = tables.points, .most = UINT16_MAX},
                              .categories = {.table = tables.categories, .most = 1 << 20}};
    get_columns(&decoder, &summary->counters, &decoder.counters);
    get_columns(&decoder, &summary->metrics, &decoder.metrics);
    for (size_t i = 0; tables.set && i < tables.set->metrics.count; i++)
        need(&decoder,
             names_add(&summary->metrics, tables.set->metrics.items[i].name, SIZE_MAX / 2) >= 0,
             ENOMEM);
    while (!decoder.status && decoder.at < decoder.end)
        get_route(&decoder);
    free(decoder.points.numbers.items);
    free(decoder.categories.numbers.items);
    free(decoder.route.items);
    return decoder.status;
}
