/* A cut or damaged trace gives what is sound, nothing that is not, and says what it skipped. */
#include <errno.h>
#include <stdio.h>

#include "tests/support/random.h"
#include "tests/support/script.h"
#include "tests/support/shell.h"
#include "timeline/query.h"
#include "trace/frame.h"

enum { TRANSACTIONS = 6000, PERIOD = 1000, PASS = 25, BYTES_MAX = 1 << 18 };

static uint8_t sound[BYTES_MAX], bytes[2 * BYTES_MAX];
static size_t sound_size;

static int jitter(int id)
{
    return (int)random_below(&(uint64_t){(uint64_t)id}, 200);
}

/* Every transaction uses one key, so a wrong match would show. Each pass ends in a hand-off. */
static void make_trace(void)
{
    struct script *script = script_open("t.lap");
    for (int first = 0; first < TRANSACTIONS; first += PASS) {
        for (int id = first; id < first + PASS; id++)
            script_add(script, "1 %d begin a; 1 %d data id %d; 1 %d suspend q 9", id * PERIOD,
                       id * PERIOD + 5, id, id * PERIOD + 10 + jitter(id));
        const bool last = first + PASS == TRANSACTIONS;
        for (int id = MAX(first - 1, 0); id < first + PASS - !last; id++)
            script_add(script, "2 %d resume r 9; 2 %d end z", id * PERIOD + 500,
                       id * PERIOD + 600 + jitter(id));
        script_add(script, "watermark %d", (first + PASS - 1) * PERIOD + 400);
    }
    script_close(script);
    FILE *file = fopen("t.lap", "r");
    sound_size = fread(sound, 1, sizeof(sound), file);
    cr_assert(feof(file) && fclose(file) == 0);
    memcpy(bytes, sound, sound_size);
}

TestSuite(trace_damage, .init = make_trace);

struct reading {
    int status;
    bool warned;
    uint64_t transactions, skipped_bytes, places;
    struct error message;
};

static int check_timeline(void *context, const struct timeline *timeline, uint32_t category)
{
    (void)category;
    const struct point *points = timeline->points;
    const int id = (int)(points[0].ticks / PERIOD);
    bool *given = context;
    if (timeline->count != 5 || points[1].data[0] != id || given[id] ||
        timeline_total_ns(timeline) != 600 + jitter(id))
        cr_assert_fail("transaction %d is wrong", id);
    given[id] = true;
    return 0;
}

static struct reading read_in_pieces(size_t size, size_t piece)
{
    bool given[TRANSACTIONS] = {0};
    struct query query = {.handler = check_timeline, .context = given};
    struct reading reading = {0};
    reading.status = query_open(&query, &reading.message);
    for (size_t at = 0; at < size && !reading.status; at += piece)
        reading.status = query_feed(&query, bytes + at, MIN(piece, size - at));
    if (!reading.status)
        reading.status = query_close(&query);
    const struct catalog *catalog = query.catalogs.items[0];
    reading.warned = !reading.status && catalog_damage(catalog, &reading.message);
    reading.transactions = query.tally.transactions;
    reading.skipped_bytes = catalog->skipped_bytes;
    reading.places = catalog->damaged_places;
    query_free(&query);
    return reading;
}

static struct reading read_bytes(size_t size)
{
    return read_in_pieces(size, sizeof(bytes));
}

/* The transactions in so many bytes, less those of the passes at either end. */
static double share(size_t size)
{
    return (double)size / (double)sound_size * TRANSACTIONS - 6 * PASS;
}

Test(trace_damage, a_sound_trace_is_whole_in_pieces_of_any_size)
{
    for (size_t piece = 1; piece < sound_size; piece *= 7) {
        const struct reading reading = read_in_pieces(sound_size, piece);
        cr_assert(!reading.status && !reading.warned && reading.transactions == TRANSACTIONS);
    }
}

Test(trace_damage, a_cut_loses_only_its_last_chunk)
{
    for (size_t size = 600; size < sound_size; size += 1 + MIN(size / 8, (sound_size - size) / 2)) {
        const struct reading reading = read_bytes(size);
        cr_assert(!reading.status && reading.warned, "at %zu: %s", size, reading.message.text);
        assert_contains(reading.message.text, "cut short");
        assert_contains(reading.message.text, "skipped");
        cr_assert_leq(reading.skipped_bytes, 1500 + size / 16);
        cr_assert_geq((double)reading.transactions, share(size - reading.skipped_bytes) * 0.9);
    }
}

enum harm { FLIP, ZERO, INSERT, DELETE, DOUBLE, HARM_COUNT };

static size_t do_harm(enum harm harm, size_t at, size_t length, uint64_t *random)
{
    memcpy(bytes, sound, sound_size);
    if (harm == FLIP)
        bytes[at] ^= 1 << random_below(random, 8);
    if (harm == ZERO)
        memset(bytes + at, 0, length);
    if (harm == DELETE)
        memcpy(bytes + at, sound + at + length, sound_size - at - length);
    if (harm == INSERT || harm == DOUBLE)
        memcpy(bytes + at + length, sound + at, sound_size - at);
    for (size_t i = 0; harm == INSERT && i < length; i++)
        bytes[at + i] = (uint8_t)random_next(random);
    return harm == DELETE ? sound_size - length : sound_size + (harm >= INSERT ? length : 0);
}

Test(trace_damage, damage_anywhere_loses_only_what_is_near_it)
{
    for (uint64_t seed = 0; seed < 300; seed++) {
        uint64_t random = seed;
        const enum harm harm = seed % HARM_COUNT;
        const size_t length = 32 + random_below(&random, seed % 2 ? 100 : 5000);
        const size_t at = sizeof(struct trace_header) +
                          random_below(&random, seed % 3 ? sound_size - length - 16 : 1500);
        const size_t size = do_harm(harm, at, length, &random);
        const struct reading reading = read_in_pieces(size, 1 + random_below(&random, 9000));
        cr_assert(!reading.status && reading.warned, "seed %d: %s", (int)seed,
                  reading.message.text);
        assert_contains(reading.message.text, "skipped");
        const size_t near = length + 2 * (1500 + at / 16) + (at < 1500 ? 8000 : 0);
        cr_assert_leq(reading.skipped_bytes, near, "seed %d", (int)seed);
        cr_assert_geq((double)reading.transactions, share(sound_size - near), "seed %d", (int)seed);
    }
}

Test(trace_damage, the_warning_counts_bytes_and_places)
{
    memset(bytes + sound_size, 7, 123);
    struct reading reading = read_bytes(sound_size + 123);
    cr_assert(reading.transactions == TRANSACTIONS && reading.skipped_bytes == 123);
    assert_contains(reading.message.text, "is damaged: skipped 123 of its ");
    bytes[sound_size / 4] ^= 1;
    bytes[sound_size / 2] ^= 1;
    reading = read_bytes(sound_size);
    assert_contains(reading.message.text, "in 2 places");
}

Test(trace_damage, a_trace_added_to_itself_counts_once)
{
    memcpy(bytes + sound_size, sound, sound_size);
    const struct reading reading = read_bytes(2 * sound_size);
    cr_assert(reading.transactions == TRANSACTIONS && reading.skipped_bytes == sound_size);
}

Test(trace_damage, a_newer_version_is_named)
{
    const struct trace_header newer = {TRACE_MAGIC, 2, ~2u};
    memcpy(bytes, &newer, sizeof(newer));
    struct reading reading = read_bytes(sound_size);
    cr_assert_eq(reading.status, -ENOTSUP);
    assert_contains(reading.message.text, "format version 2");
    assert_contains(reading.message.text, "Use a newer nanolap");
    bytes[offsetof(struct trace_header, version)] = 99;
    reading = read_bytes(sound_size);
    assert_contains(reading.message.text, "damaged, or from a newer nanolap");
}

Test(trace_damage, what_is_no_trace_is_told_apart)
{
    static const char *const cases[][2] = {
        {": >x", "x: the file is empty"},
        {"echo hi >x", "x: not a nanolap trace"},
        {"seq 100000 >x", "x: not a nanolap trace"},
        {"head -c 12 t.lap >x", "x: the trace is cut or damaged at its start"},
        {"head -c 40 t.lap >x", "x: the trace is cut or damaged at its start"},
        {"rm x", "x: No such file"},
        {"mkdir x", "x: Is a directory"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct query query = {0};
        struct error error;
        sh_ok("%s", cases[i][0]);
        cr_assert_lt(query_read(&query, "x", &error), 0);
        assert_contains(error.text, cases[i][1]);
        query_free(&query);
    }
}

Test(trace_damage, an_unknown_record_type_is_passed_over)
{
    struct script *script = script_open("new.lap");
    script_add(script, "1 1 begin a");
    script_record(script, &(struct record){200, .numbers = {1, 2}, .name = "later"});
    script_add(script, "1 2 end z");
    script_close(script);
    struct query query = {0};
    struct error error;
    cr_assert_eq(query_read(&query, "new.lap", &error), 0);
    cr_assert(query.tally.transactions == 1 && !catalog_damage(query.catalogs.items[0], &error));
    query_free(&query);
}
