/* The collector, given made-up times in a pool. */
#include <criterion/criterion.h>
#include <unistd.h>

#include "runtime/pool_list.h"
#include "session/collector.h"
#include "session/shared_pool.h"
#include "tests/support/random.h"
#include "trace/reader.h"

enum { EVENTS = 200 };

static struct collector collector;
static struct pool_source source;
static struct names names;
static struct catalog catalog;
static struct trace_reader reader;
static struct block block;
static ARRAY(int64_t) stored_ticks;

static int take_record(void *codec, const struct record *record)
{
    if (record->type != RECORD_EVENTS)
        return 0;
    cr_assert_eq(block_decode(codec, record, 0, &catalog, &block), 0);
    ARRAY_EACH (point, block.points)
        cr_assert(ARRAY_PUSH(stored_ticks, point->ticks));
    return 0;
}

static int feed_reader(void *context, const uint8_t *bytes, size_t size)
{
    return trace_feed(context, bytes, size, &(struct error){0});
}

static void open_collector(void)
{
    const struct session_options options = {.buffer_bytes = 4 << 20};
    const struct pool_settings settings = {.clock = CLOCK_SOURCE_KERNEL};
    cr_assert_eq(
        shared_pool_create(&collector.pool, &source, &options, &settings, &(struct error){0}), 0);
    catalog_init(&catalog, &names);
    reader = (struct trace_reader){&catalog, take_record, block_codec_new()};
    collector.writer = (struct trace_writer){feed_reader, &reader};
    timebase_start(&collector.timebase, settings.clock);
    cr_assert_eq(collector_open(&collector), 0);
    collector_write(&collector, &(struct record){RECORD_CLOCK, .clock.millihertz = 1000000000000});
}

TestSuite(collector_clock, .init = open_collector);

/* A new thread fires a probe at each of the times, and the collector drains it at `now_ticks`. */
static void fire_and_drain(const int64_t ticks[EVENTS], int64_t now_ticks)
{
    const struct pool *pool = &collector.pool;
    const uint16_t id = pool_define(
        pool,
        &(struct probe){.name = "p", .file = "", .function = "", .module = "", .kind = KIND_PROBE},
        0);
    const uint32_t thread = pool_pop(pool, CELL_THREAD), chunk = pool_pop(pool, CELL_SMALL);
    *cell_thread(pool, thread) = (struct pool_thread){pool->first[CELL_PROCESS], .tid = thread};
    cell_chunk(pool, chunk)->thread = thread;
    for (size_t i = 0; i < EVENTS; i++)
        chunk_words(pool, chunk)[i] = (uint64_t)ticks[i] << 16 | id;
    cr_assert(pool_push(pool, &pool->header->announced, chunk));
    collector.now_ticks = now_ticks;
    roster_admit(&collector);
    drain_stream(&collector, collector.cells[thread].stream, false);
    cr_assert_eq(trace_flush(&collector.writer), 0);
}

Test(collector_clock, times_on_both_sides_of_a_wrap_of_the_stored_bits_come_back_whole)
{
    uint64_t seed = 1;
    for (int round = 0; round < 200; round++) {
        const int64_t wrap = (int64_t)(1 + random_below(&seed, 1000)) << 48;
        const int64_t reach = INT64_C(1) << (1 + round % 46);
        int64_t ticks[EVENTS + 1];
        for (size_t i = 0; i <= EVENTS; i++)
            ticks[i] = wrap - reach + (int64_t)random_below(&seed, 2 * reach);
        stored_ticks.count = 0;
        fire_and_drain(ticks, ticks[EVENTS]);
        cr_assert_eq(stored_ticks.count, EVENTS);
        cr_assert_arr_eq(stored_ticks.items, ticks, EVENTS * sizeof(*ticks));
    }
}

Test(collector_clock, a_jump_either_way_is_recorded_and_steady_time_is_not)
{
    const int64_t jumps_ticks[] = {0, 1000000000, 0, 0, -1000000000, 0};
    uint64_t expected = 0;
    for (size_t i = 0; i < COUNT_OF(jumps_ticks); i++) {
        collector.timebase.last.ticks -= jumps_ticks[i];
        collector_pass(&collector, false);
        cr_assert_eq(trace_flush(&collector.writer), 0);
        expected += jumps_ticks[i] != 0;
        cr_assert_eq(catalog.clock_jumps, expected);
    }
}

Test(collector_clock, a_recording_starts_after_its_own_set_up)
{
    struct timebase timebase;
    timebase_start(&timebase, CLOCK_SOURCE_KERNEL);
    usleep(1000);
    const int64_t ready_ticks = clock_read(CLOCK_SOURCE_KERNEL);
    timebase_move_origin(&timebase);
    const struct record record = timebase_calibrate(&timebase, &collector.pool.settings);
    cr_assert_geq(record.clock.origin_ticks, ready_ticks);
}
