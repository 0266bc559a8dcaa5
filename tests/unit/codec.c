/* Whatever is encoded comes back exactly, and no cut encoding is taken for a whole one. */
#include <criterion/criterion.h>
#include <errno.h>
#include <string.h>

#include "tests/support/random.h"
#include "trace/block.h"
#include "trace/column.h"
#include "trace/os.h"

/* Values about a base, of some width, with outliers at some rate. */
static void invent_column(uint64_t *values, size_t count, uint64_t *random)
{
    static const uint64_t edges[] = {0, 1, INT64_MAX, INT64_MIN, UINT64_MAX};
    const uint64_t base = random_next(random) >> random_below(random, 64);
    const uint64_t width = random_below(random, 65), rarity = 1 << random_below(random, 10);
    for (size_t i = 0; i < count; i++)
        values[i] = !random_below(random, rarity) ? edges[random_below(random, COUNT_OF(edges))]
                    : width                       ? base + (random_next(random) >> (64 - width))
                                                  : base;
}

Test(codec, columns_round_trip_and_cut_ones_are_refused)
{
    static uint64_t values[COLUMN_VALUES_MAX], back[COLUMN_VALUES_MAX];
    static uint8_t bytes[COLUMN_VALUES_MAX * COLUMN_VALUE_BYTES_MAX];
    for (uint64_t seed = 0; seed < 4000; seed++) {
        uint64_t random = seed;
        const size_t count = 1 + random_below(&random, seed % 16 ? 70 : COLUMN_VALUES_MAX);
        invent_column(values, count, &random);
        const size_t size = (size_t)(column_put(bytes, values, count) - bytes);
        /* A copy of the exact size lets ASan see a read past the end. */
        uint8_t *exact = memcpy(malloc(size), bytes, size);
        if (size > count * COLUMN_VALUE_BYTES_MAX ||
            column_get(exact, exact + size, back, count) != exact + size ||
            memcmp(values, back, count * sizeof(*values)) != 0 ||
            column_get(exact, exact + random_below(&random, size), back, count))
            cr_assert_fail("seed %d", (int)seed);
        free(exact);
    }
}

static struct block_input input;
static uint8_t words[UINT16_MAX + 1];

static void invent_block(uint64_t *random, uint32_t count, uint32_t counters)
{
    static uint64_t column[BLOCK_EVENTS_MAX];
    const uint64_t sites = 1 + random_below(random, 1 << random_below(random, 14));
    const uint64_t rarity = 1 + random_below(random, 20), step = 1ULL << random_below(random, 40);
    input.count = count;
    input.counter_count = counters;
    int64_t ticks = TICKS_MAX / 2;
    for (uint32_t i = 0, site = 0; i < count; i++) {
        site = (random_below(random, rarity) ? site + 1 : random_next(random)) % sites;
        input.probe[i] = (uint16_t)(site * 7);
        words[input.probe[i]] = site % 3;
        input.ticks[i] = ticks += (int64_t)random_below(random, step) - (int64_t)step / 16;
    }
    for (uint32_t c = 0; c < 2 + counters; c++) {
        invent_column(column, count, random);
        for (uint32_t i = 0; i < count; i++) {
            if (c < 2)
                input.data[i][c] = (int64_t)column[i];
            else
                input.counters[i * counters + c - 2] =
                    column[i] == 1 ? COUNTER_NONE : (int64_t)(column[i] >> 2);
        }
    }
}

static bool block_is_input(const struct block *block)
{
    bool same = block->points.count == input.count;
    for (uint32_t i = 0; same && i < input.count; i++) {
        const struct point *point = &block->points.items[i];
        same = point->ticks == input.ticks[i] && point->probe == input.probe[i] &&
               point->tid == 77 &&
               memcmp(point->data, input.data[i], words[point->probe] * sizeof(int64_t)) == 0;
    }
    const size_t bytes = (size_t)input.count * input.counter_count * sizeof(int64_t);
    return same && (!bytes || memcmp(block->counters.items, input.counters, bytes) == 0);
}

Test(codec, blocks_round_trip_and_cut_ones_are_refused)
{
    struct block_codec *encoder = block_codec_new(), *decoder = block_codec_new();
    struct names names = {0};
    struct catalog catalog;
    struct block block = {0};
    catalog_init(&catalog, &names);
    for (uint64_t seed = 0; seed < 600; seed++) {
        uint64_t random = seed;
        const uint32_t count = seed % 20 ? 1 + random_below(&random, 300) : BLOCK_EVENTS_MAX;
        catalog.counter_count = seed % 50 ? random_below(&random, 3) : COUNTERS_MAX;
        invent_block(&random, count, catalog.counter_count);
        struct record record = {0};
        block_encode(encoder, &input, words, &record);
        cr_assert_eq(block_decode(decoder, &record, 77, &catalog, &block), 0, "seed %d", (int)seed);
        cr_assert(block_is_input(&block), "seed %d", (int)seed);
        record.blob_bytes = random_below(&random, record.blob_bytes);
        cr_assert_eq(block_decode(decoder, &record, 77, &catalog, &block), -EBADMSG);
    }
    block_free(&block);
    catalog_free(&catalog);
    names_free(&names);
    free(encoder);
    free(decoder);
}

Test(codec, uneven_work_takes_under_two_bytes_an_event)
{
    uint64_t random = 1;
    for (input.count = 0; input.count < BLOCK_EVENTS_MAX; input.count++) {
        const uint32_t i = input.count;
        input.probe[i] = i ? (input.probe[i - 1] + 1 + !random_below(&random, 6)) % 8 : 0;
        input.ticks[i] = (i ? input.ticks[i - 1] : 0) + 300 +
                         (int64_t)random_below(&random, random_below(&random, 50) ? 400 : 90000);
    }
    struct block_codec *codec = block_codec_new();
    struct record record = {0};
    block_encode(codec, &input, words, &record);
    cr_assert_lt(record.blob_bytes, 2 * BLOCK_EVENTS_MAX);
    free(codec);
}

Test(codec, a_column_that_repeats_is_packed_at_any_length)
{
    static uint64_t values[COLUMN_VALUES_MAX];
    static uint8_t bytes[COLUMN_VALUES_MAX * COLUMN_VALUE_BYTES_MAX];
    for (size_t period = 2; period <= 4; period++) {
        for (size_t i = 0; i < COLUMN_VALUES_MAX; i++)
            values[i] = i % period;
        for (size_t count = 2; count <= COLUMN_VALUES_MAX; count += 7)
            if ((size_t)(column_put(bytes, values, count) - bytes) > 8 + count / 4)
                cr_assert_fail("%zu values with period %zu", count, period);
    }
}

Test(codec, records_round_trip_and_cut_ones_are_refused)
{
    const struct record record = {RECORD_PROBE, .numbers = {INT64_MIN, 0, -1, INT64_MAX},
                                  .texts = {"a", NULL, "\xff"}, .blob = (const uint8_t *)"x\0y",
                                  .blob_bytes = 3};
    uint8_t bytes[256];
    const uint8_t *end = record_encode(&record, bytes);
    struct record back;
    cr_assert_leq(end - bytes, record_bound(&record));
    for (const uint8_t *cut = bytes; cut < end; cut++)
        cr_assert_null(record_decode(bytes, cut, &back));
    cr_assert_eq(record_decode(bytes, end, &back), end);
    cr_assert(back.type == RECORD_PROBE && back.blob_bytes == 3);
    cr_assert_arr_eq(back.numbers, record.numbers, sizeof(record.numbers));
    cr_assert_arr_eq(back.blob, "x\0y", 3);
    for (size_t i = 0; i < RECORD_TEXTS_MAX; i++)
        cr_assert_str_eq(back.texts[i], record.texts[i] ? record.texts[i] : "");
}

Test(codec, os_events_round_trip)
{
    const struct os_event events[] = {
        {0, OS_WATCHED, 0}, {TICKS_MAX, OS_FAULT, UINT32_MAX}, {5, OS_RUNNING, 3}};
    uint8_t bytes[COUNT_OF(events) * OS_EVENT_BYTES_MAX];
    struct record record = {0};
    struct os_event event = {0};
    os_encode(events, COUNT_OF(events), bytes, &record);
    for (size_t i = 0; i < COUNT_OF(events); i++) {
        cr_assert(os_next(&record, &event));
        cr_assert_arr_eq(&event, &events[i], sizeof(event));
    }
    cr_assert_not(os_next(&record, &event));
}
