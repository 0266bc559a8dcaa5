/* Writes a made-up trace of a given shape, the same on every machine:
 *
 *     generate SHAPE EVENTS FILE
 *
 * and prints its events, its bytes, and the nanoseconds an event that block_encode() took. */
#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "base/must.h"
#include "base/outfile.h"
#include "runtime/clock.h"
#include "tests/support/random.h"
#include "trace/block.h"
#include "trace/writer.h"

enum { PASS_EVENTS = 1 << 16, STEPS = 32, TICKS_PER_NS = 3, SLOTS = 1024 };
enum { RECEIVED = 1, SENT, DECODED, PRICED, QUEUED, DEQUEUED, STEP, SCOPE = STEP + STEPS };
enum { SCOPES = 64, PROBE_COUNT = SCOPE + 2 * SCOPES };

static const char *const counter_names[] = {"cycles",        "instructions", "branches",
                                            "branch-misses", "cache-misses", "page-faults"};

static const char *const topdown_names[COUNT_OF(counter_names)] = {"cycles",
                                                                   "instructions",
                                                                   "IDQ_UOPS_NOT_DELIVERED.CORE",
                                                                   "UOPS_ISSUED.ANY",
                                                                   "UOPS_RETIRED.RETIRE_SLOTS",
                                                                   "INT_MISC.RECOVERY_CYCLES"};

struct generator {
    struct trace_writer writer;
    struct block_codec *codec;
    struct block_input *inputs[2]; /* the running thread's, and its partner's after a hand-off */
    int64_t threads[2];
    uint8_t words[PROBE_COUNT];
    int64_t readings[COUNT_OF(counter_names)];
    uint64_t random, events, transactions;
    int64_t ticks;
    double encode_ns;
    bool topdown; /* which names the counters have */
};

/* The CPU-time clocks take a system call, which costs as much as a small block. */
static double now_ns(void)
{
    return (double)clock_ns(CLOCK_MONOTONIC);
}

static void flush(struct generator *generator, size_t side)
{
    struct block_input *input = generator->inputs[side];
    if (!input->count)
        return;
    struct record record = {.events = {generator->threads[side], 1}};
    const double start = now_ns();
    block_encode(generator->codec, input, generator->words, &record);
    generator->encode_ns += now_ns() - start;
    trace_write(&generator->writer, &record);
    input->count = 0;
}

/* Each stretch has its own usual time, varies by half of that, and is now and then far slower. */
static int64_t uneven_ticks(struct generator *generator, unsigned probe)
{
    const uint64_t bits = random_next(&generator->random), usual = 90 + probe * 7 % 11 * 120;
    const uint64_t ticks = usual + (((bits & 0xffff) + (bits >> 16 & 0xffff)) * usual >> 18);
    const unsigned rare = bits >> 32 & 0xfff;
    return (int64_t)(rare > 80 ? ticks : ticks + (ticks * (bits >> 56) >> (rare > 4 ? 6 : 1)));
}

static void count(struct generator *generator, int64_t ticks, int64_t *row)
{
    const int64_t bits = (int64_t)(random_next(&generator->random) >> 1);
    const int64_t deltas[] = {
        ticks + (bits & 15), ticks * 2 + (bits >> 4 & 63),   ticks / 3 + (bits >> 10 & 7),
        bits >> 13 & 3,      (bits >> 15 & 7) * ticks / 512, (bits >> 18 & 0xfff) == 0};
    const int64_t retired = deltas[1] + (bits >> 30 & 63);
    const int64_t slots[] = {
        deltas[0], deltas[1], deltas[2] + deltas[4], retired + (bits >> 36 & 31),
        retired,   deltas[4]};
    for (size_t i = 0; i < COUNT_OF(deltas); i++)
        row[i] = generator->readings[i] += generator->topdown ? slots[i] : deltas[i];
}

static void fire(struct generator *generator, size_t side, unsigned probe, uint64_t a, uint64_t b)
{
    struct block_input *input = generator->inputs[side];
    const int64_t ticks = uneven_ticks(generator, probe);
    const size_t i = input->count++;
    input->probe[i] = (uint16_t)probe;
    input->ticks[i] = generator->ticks += ticks;
    input->data[i][0] = (int64_t)a;
    input->data[i][1] = (int64_t)b;
    if (input->counter_count)
        count(generator, ticks, input->counters + i * input->counter_count);
    generator->events++;
    if (input->count == BLOCK_EVENTS_MAX)
        flush(generator, side);
}

/* Fires the steps whose bits are set. */
static void fire_steps(struct generator *generator, size_t side, uint64_t steps)
{
    for (; steps; steps &= steps - 1)
        fire(generator, side, STEP + (unsigned)__builtin_ctzll(steps), 0, 0);
}

static void plain(struct generator *generator)
{
    static const uint8_t routes[] = {0x0f, 0x0f, 0x0f, 0x0f, 0x03, 0x1b, 0x37, 0x3f};
    fire(generator, 0, RECEIVED, 0, 0);
    fire_steps(generator, 0, routes[random_below(&generator->random, COUNT_OF(routes))]);
    fire(generator, 0, SENT, 0, 0);
}

static uint64_t key_of(uint64_t transaction)
{
    return 0x7f3a40000000 + transaction % SLOTS * 192;
}

/* The second thread is `behind` transactions behind the first. */
static void hand_off(struct generator *generator, uint64_t behind)
{
    const uint64_t type = random_below(&generator->random, 8);
    fire(generator, 0, RECEIVED, 0, 0);
    fire(generator, 0, DECODED, type, 0);
    fire_steps(generator, 0, 1);
    fire(generator, 0, QUEUED, key_of(generator->transactions), 0);
    if (generator->transactions < behind)
        return;
    fire(generator, 1, DEQUEUED, key_of(generator->transactions - behind), 0);
    fire_steps(generator, 1, type ? 2 : 6);
    fire(generator, 1, SENT, 0, 0);
}

static void handoffs(struct generator *generator)
{
    hand_off(generator, 0);
}

static void backlog(struct generator *generator)
{
    hand_off(generator, 100);
}

static void threads(struct generator *generator)
{
    if (generator->transactions % 32 == 0) {
        flush(generator, 0);
        generator->threads[0] = generator->threads[0] % 1000 + 1;
    }
    plain(generator);
}

/* Route n is about n times rarer than the first. */
static void routes(struct generator *generator)
{
    const uint64_t bound = (uint64_t)2 << random_below(&generator->random, 14);
    fire(generator, 0, RECEIVED, 0, 0);
    fire_steps(generator, 0, random_below(&generator->random, MIN(bound, 10000)));
    fire(generator, 0, SENT, 0, 0);
}

static void long_loop(struct generator *generator)
{
    fire(generator, 0, RECEIVED, 0, 0);
    for (uint64_t turns = 250 + random_below(&generator->random, 2); turns--;)
        fire_steps(generator, 0, 0xf);
    fire(generator, 0, SENT, 0, 0);
}

static void payloads(struct generator *generator)
{
    const uint64_t bits = random_next(&generator->random);
    fire(generator, 0, RECEIVED, 0, 0);
    fire(generator, 0, DECODED, bits % 8, 0);
    fire(generator, 0, PRICED, random_next(&generator->random), bits >> 44);
    fire(generator, 0, DECODED, bits >> 8 & 7, 0);
    fire(generator, 0, SENT, 0, 0);
}

static void fire_scope(struct generator *generator, uint64_t region, bool end)
{
    fire(generator, 0, SCOPE + 2 * (unsigned)region + end, 0, 0);
}

/* Each region has three callees, and skips each now and then. */
static void call(struct generator *generator, unsigned region, unsigned depth)
{
    fire_scope(generator, region, false);
    for (unsigned callee = 1; depth && callee <= 3; callee++)
        if (random_below(&generator->random, 4))
            call(generator, (3 * region + callee) % SCOPES, depth - 1);
    fire_scope(generator, region, true);
}

static void regions(struct generator *generator)
{
    call(generator, 0, 5);
}

static void deep(struct generator *generator)
{
    for (int i = 0; i < 20000; i++)
        fire_scope(generator, i < 10000 ? i % 2 : 1 - i % 2, i >= 10000);
}

/* A million transactions go down each of a million paths, in no order. */
static void wide(struct generator *generator)
{
    uint64_t digits = generator->transactions * 618033, path[6];
    for (size_t i = 0; i < COUNT_OF(path); i++, digits /= 10)
        fire_scope(generator, path[i] = 10 * i + digits % 10, false);
    for (size_t i = COUNT_OF(path); i-- > 0;)
        fire_scope(generator, path[i], true);
}

static const struct shape {
    const char *name;
    void (*transaction)(struct generator *generator);
    uint32_t threads, counters, scopes;
} shapes[] = {
    {"plain", plain, 1, 0, 0},
    {"handoffs", handoffs, 2, 0, 0},
    {"backlog", backlog, 2, 0, 0},
    {"scoped", plain, 1, 0, 0},
    {"threads", threads, 1000, 0, 0},
    {"routes", routes, 1, 0, 0},
    {"long", long_loop, 1, 0, 0},
    {"payloads", payloads, 1, 0, 0},
    {"counters", plain, 1, COUNT_OF(counter_names), 0},
    {"topdown", plain, 1, COUNT_OF(topdown_names), 0},
    {"regions", regions, 1, 0, SCOPES},
    {"deep", deep, 1, 0, SCOPES},
    {"wide", wide, 1, 0, SCOPES},
};

static void describe_probes(struct generator *generator, int scopes, bool scoped)
{
    static const struct probe named[STEP] = {
        [RECEIVED] = {"received", .kind = KIND_BEGIN},
        [SENT] = {"sent", .kind = KIND_END},
        [DECODED] = {"decoded", .kind = KIND_DATA},
        [PRICED] = {"priced", .kind = KIND_DATA2},
        [QUEUED] = {"queued", .kind = KIND_SUSPEND},
        [DEQUEUED] = {"dequeued", .kind = KIND_RESUME},
    };
    for (int id = 1; id < SCOPE + 2 * scopes; id++) {
        char step[16];
        snprintf(step, sizeof(step), id < SCOPE ? "step%d" : "region%d",
                 id < SCOPE ? id - STEP : (id - SCOPE) / 2);
        const enum probe_kind kind = id < SCOPE ? KIND_PROBE : KIND_SCOPE + (id - SCOPE) % 2;
        struct probe probe = id < STEP ? named[id] : (struct probe){step, .kind = kind};
        if (scoped && id <= SENT)
            probe = (struct probe){"handle", .kind = KIND_TXN_SCOPE + (id == SENT)};
        generator->words[id] = kinds[probe.kind].words;
        trace_write(&generator->writer,
                    &(struct record){RECORD_PROBE, .probe = {id, probe.kind, id},
                                     .texts = {probe.name, "generate.c", "main", "generate"}});
        trace_write(&generator->writer, &(struct record){RECORD_STATE, .state = {id, 1}});
    }
}

static void describe(struct generator *generator, const struct shape *shape)
{
    struct trace_writer *writer = &generator->writer;
    trace_write(writer, &(struct record){RECORD_CLOCK, .clock = {TICKS_PER_NS * 1000000000000, 0,
                                                                 1700000000000000000, 333}});
    generator->topdown = strcmp(shape->name, "topdown") == 0;
    const char *const *names = generator->topdown ? topdown_names : counter_names;
    if (generator->topdown)
        trace_write(writer,
                    &(struct record){RECORD_INFO, .key = "cpu", .value = "GenuineIntel-6-55-7"});
    for (uint32_t i = 0; i < shape->counters; i++)
        trace_write(writer, &(struct record){RECORD_COUNTER, .counter = {i}, .name = names[i]});
    describe_probes(generator, (int)shape->scopes, strcmp(shape->name, "scoped") == 0);
    trace_write(writer, &(struct record){RECORD_PROCESS, .process = {1, 100}, .name = "generate"});
    for (uint32_t i = 1; i <= shape->threads; i++)
        trace_write(writer,
                    &(struct record){RECORD_THREAD, .thread = {i, 1, 99 + i}, .name = "worker"});
}

static int generate(struct generator *generator, const struct shape *shape, uint64_t events)
{
    describe(generator, shape);
    while (generator->events < events) {
        const uint64_t stop = MIN(generator->events + PASS_EVENTS, events);
        for (; generator->events < stop; generator->transactions++)
            shape->transaction(generator);
        flush(generator, 1);
        flush(generator, 0);
        trace_write(&generator->writer,
                    &(struct record){RECORD_WATERMARK, .ticks = generator->ticks});
    }
    trace_write(&generator->writer, &(struct record){RECORD_STOP, .ticks = generator->ticks});
    return trace_flush(&generator->writer);
}

static const struct shape *shape_find(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(shapes); i++)
        if (strcmp(shapes[i].name, name) == 0)
            return &shapes[i];
    return NULL;
}

int main(int argc, char **argv)
{
    const struct shape *shape = argc == 4 ? shape_find(argv[1]) : NULL;
    const double events = shape ? strtod(argv[2], NULL) : 0;
    if (!(events >= 1 && events < 1e15)) {
        fputs("usage: generate SHAPE EVENTS FILE\nshapes:", stderr);
        for (size_t i = 0; i < COUNT_OF(shapes); i++)
            fprintf(stderr, " %s%s", shapes[i].name, i + 1 < COUNT_OF(shapes) ? "" : "\n");
        return 2;
    }
    struct outfile file;
    struct error error;
    if (outfile_open(&file, argv[3], &error) < 0)
        return fprintf(stderr, "generate: %s\n", error.text), 2;
    static struct block_input inputs[2];
    inputs[0].counter_count = inputs[1].counter_count = shape->counters;
    struct generator generator = {.writer = {.output = trace_output_stream, .context = file.stream},
                                  .codec = MUST(block_codec_new()),
                                  .inputs = {&inputs[0], &inputs[1]},
                                  .threads = {1, 2}};
    MUST(generate(&generator, shape, (uint64_t)events) != -ENOMEM);
    trace_writer_free(&generator.writer);
    free(generator.codec);
    if (outfile_commit(&file, &error) < 0)
        return fprintf(stderr, "generate: %s\n", error.text), 2;
    printf("%" PRIu64 " %" PRIu64 " %.2f\n", generator.events, generator.writer.bytes,
           generator.encode_ns / (double)generator.events);
    return 0;
}
