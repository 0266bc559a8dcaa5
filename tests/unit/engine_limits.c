/* Each limit of the engine: exact up to it, and counted past it. */
#include "tests/support/shell.h"
#include "timeline/engine.h"
#include "trace/block.h"

/* One thread's events, given straight to an engine. Each kind is one probe, whose id it is. */
static struct {
    struct names names;
    struct catalog catalog;
    struct tally tally;
    struct engine *engine;
    struct block_codec *codec;
    struct block_input input;
    uint8_t words[KIND_COUNT];
    int64_t ticks;
    uint32_t longest;
} rig;

static int note(void *context, const struct timeline *timeline)
{
    (void)context;
    rig.longest = MAX(rig.longest, timeline->count);
    return timeline_total_ns(timeline) < timeline->count - 1;
}

static void take(const struct record *record)
{
    cr_assert(catalog_apply(&rig.catalog, record, NULL) == 0 &&
              engine_take(rig.engine, record) == 0);
}

static void start(void)
{
    catalog_init(&rig.catalog, &rig.names);
    rig.engine =
        engine_new(&rig.catalog, &(struct engine_options){.handler = note, .tally = &rig.tally});
    rig.codec = block_codec_new();
    take(&(struct record){RECORD_CLOCK, .clock = {1000000000000}});
    for (int kind = KIND_PROBE; kind < KIND_ARRIVED; kind++) {
        rig.words[kind] = kinds[kind].words;
        take(&(struct record){RECORD_PROBE, .probe = {kind, kind},
                              .texts = {kinds[kind].name, "", "", ""}});
    }
}

static void drain(void)
{
    struct record record = {.events = {1, 1}};
    block_encode(rig.codec, &rig.input, rig.words, &record);
    take(&record);
    take(&(struct record){RECORD_WATERMARK, .ticks = rig.ticks});
    rig.input.count = 0;
}

static void fire(enum probe_kind kind, int64_t key)
{
    if (rig.input.count == BLOCK_EVENTS_MAX)
        drain();
    rig.input.probe[rig.input.count] = kind;
    rig.input.ticks[rig.input.count] = rig.ticks++;
    rig.input.data[rig.input.count++][0] = key;
}

static void fire_many(enum probe_kind kind, int count)
{
    while (count--)
        fire(kind, 0);
}

static void finish(uint64_t transactions, enum outcome outcome, uint64_t count)
{
    drain();
    take(&(struct record){RECORD_STOP, .ticks = rig.ticks});
    cr_assert_eq(engine_finish(rig.engine), 0);
    engine_free(rig.engine);
    cr_assert_eq(rig.tally.transactions, transactions);
    for (enum outcome i = 0; i < OUTCOME_COUNT; i++)
        cr_assert_eq(rig.tally.counts[i], i == outcome ? count : 0, "%s=%d", outcomes[i].key,
                     (int)rig.tally.counts[i]);
}

TestSuite(engine_limits, .init = start);

Test(engine_limits, points_in_a_transaction)
{
    static const int counts[] = {ENGINE_POINTS_MAX + 1, 3 * ENGINE_POINTS_MAX, ENGINE_POINTS_MAX};
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        fire(KIND_BEGIN, 0);
        fire_many(KIND_PROBE, counts[i] - 2);
        fire(KIND_END, 0);
    }
    finish(1, OUTCOME_LIMIT, 2);
    cr_assert_eq(rig.longest, ENGINE_POINTS_MAX);
}

Test(engine_limits, points_across_hand_offs)
{
    fire(KIND_BEGIN, 0);
    for (int i = 0; i < ENGINE_POINTS_MAX; i++) {
        fire(KIND_SUSPEND, 9);
        fire(KIND_RESUME, 9);
    }
    fire(KIND_END, 0);
    finish(0, OUTCOME_LIMIT, 1);
}

Test(engine_limits, an_endless_outer_scope_spares_those_inside)
{
    fire(KIND_TXN_SCOPE, 0);
    for (int i = 0; i < ENGINE_POINTS_MAX; i++) {
        fire(KIND_BEGIN, 0);
        fire(KIND_PROBE, 0);
        fire(KIND_END, 0);
    }
    fire(KIND_TXN_SCOPE_END, 0);
    finish(ENGINE_POINTS_MAX, OUTCOME_LIMIT, 1);
    cr_assert_eq(rig.longest, 3);
}

Test(engine_limits, nesting_gives_up_the_outermost)
{
    fire_many(KIND_TXN_SCOPE, ENGINE_DEPTH_MAX + 5);
    fire_many(KIND_TXN_SCOPE_END, ENGINE_DEPTH_MAX + 5);
    finish(ENGINE_DEPTH_MAX, OUTCOME_LIMIT, 5);
    cr_assert_eq(rig.longest, 2 * ENGINE_DEPTH_MAX);
}

Test(engine_limits, waiting_gives_up_the_oldest)
{
    for (int key = 0; key < ENGINE_WAITING_MAX + 5; key++) {
        fire(KIND_BEGIN, 0);
        fire(KIND_SUSPEND, key);
    }
    for (int key = 0; key < ENGINE_WAITING_MAX + 5; key++) {
        fire(KIND_RESUME, key);
        fire(KIND_END, 0);
    }
    finish(ENGINE_WAITING_MAX, OUTCOME_LIMIT, 5);
}

Test(engine_limits, the_least_recent_fanout_is_forgotten)
{
    for (int key = 0; key <= ENGINE_FANOUTS_MAX; key++) {
        fire(KIND_BEGIN, 0);
        fire(KIND_FANOUT, key);
        fire(KIND_RESUME, key);
        fire(KIND_END, 0);
    }
    for (int key = 0; key < 2; key++) {
        fire(KIND_RESUME, key);
        fire(KIND_END, 0);
    }
    finish(ENGINE_FANOUTS_MAX + 2, OUTCOME_NO_SUSPEND, 1);
}
