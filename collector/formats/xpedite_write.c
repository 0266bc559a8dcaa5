/* Threads are written side by side, a block of each between watermarks, as a recording would be.
 * The engine then needs no more memory for an import than for a recording. */
#include <endian.h>
#include <math.h>
#include <string.h>

#include "base/must.h"
#include "formats/xpedite.h"
#include "trace/block.h"

enum { PROCESS = 1, COUNTER_BITS = 48 };

struct lane {
    const struct xpedite_thread *thread;
    struct xpedite_cursor cursor, ahead; /* `ahead` leads by a block */
    struct xpedite_sample next, horizon; /* what they last read */
    uint64_t left;
    int64_t readings[COUNTERS_MAX], wraps[COUNTERS_MAX];
};

struct conversion {
    const struct xpedite *capture;
    struct trace_writer *writer;
    struct block_codec *codec;
    int64_t latest_ticks;
    uint8_t words[UINT16_MAX + 1];
    struct block_input input;
};

static void describe(struct conversion *conversion, const char *cpu, char *const *counters)
{
    const struct xpedite *capture = conversion->capture;
    struct trace_writer *writer = conversion->writer;
    const char *const facts[][2] = {{"version", NANOLAP_VERSION},
                                    {"command", capture->binary},
                                    {"cpu", cpu},
                                    {"clock", "tsc"},
                                    {"os_events", "Xpedite does not record them"}};
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        if (facts[i][1])
            trace_write(writer,
                        &(struct record){RECORD_INFO, .key = facts[i][0], .value = facts[i][1]});
    trace_write(writer, &(struct record){RECORD_CLOCK,
                                         .clock = {.millihertz = llround(capture->hz * 1000),
                                                   .origin_ticks = capture->first_ticks,
                                                   .origin_realtime_ns = capture->realtime_ns}});
    for (uint32_t i = 0; i < capture->counter_count; i++)
        trace_write(writer, &(struct record){RECORD_COUNTER, .counter = {i}, .name = counters[i]});
    ARRAY_EACH (probe, capture->probes) {
        const int64_t id = probe - capture->probes.items + 1;
        conversion->words[id] = kinds[probe->kind].words;
        trace_write(writer, &(struct record){RECORD_PROBE, .probe = {id, probe->kind, probe->line},
                                             .texts = {probe->name, probe->file, probe->function,
                                                       probe->module}});
        trace_write(writer, &(struct record){RECORD_STATE,
                                             .state = {id, probe->enabled, capture->first_ticks}});
    }
    trace_write(writer, &(struct record){RECORD_PROCESS, .process = {PROCESS, capture->pid},
                                         .name = capture->probes.items[0].module});
}

/* A resume names its suspend by the suspending thread and the time. */
static int64_t handoff_key(uint64_t pointer, int64_t ticks)
{
    return (int64_t)(pointer * 0x9e3779b97f4a7c15 + (uint64_t)(ticks & TICKS_MAX));
}

/* Readings are the registers' own, which wrap. */
static int64_t reading_of(struct lane *lane, uint32_t counter)
{
    if (counter >= lane->next.counter_count)
        return COUNTER_NONE;
    uint64_t word;
    memcpy(&word, lane->next.counters + counter * sizeof(word), sizeof(word));
    const int64_t reading = (int64_t)le64toh(word), before = lane->readings[counter];
    if (before >> (COUNTER_BITS - 4) == 0xf && reading >> (COUNTER_BITS - 4) == 0)
        lane->wraps[counter]++;
    lane->readings[counter] = reading;
    return (int64_t)((uint64_t)reading + ((uint64_t)lane->wraps[counter] << COUNTER_BITS));
}

static void take_sample(struct conversion *conversion, struct lane *lane)
{
    const struct xpedite *capture = conversion->capture;
    const struct xpedite_sample *sample = &lane->next;
    struct block_input *input = &conversion->input;
    const size_t i = input->count++;
    const uint64_t id = map_get(&capture->probe_of_site, sample->site);
    const enum probe_kind kind = capture->probes.items[id - 1].kind;
    input->probe[i] = (uint16_t)id;
    input->ticks[i] = sample->ticks;
    input->data[i][0] = kind == KIND_FANOUT ? handoff_key(lane->thread->pointer, sample->ticks)
                        : kind == KIND_RESUME
                            ? handoff_key((uint64_t)sample->data[0], sample->data[1])
                            : sample->data[0];
    input->data[i][1] = sample->data[1];
    for (uint32_t counter = 0; counter < input->counter_count; counter++)
        input->counters[i * input->counter_count + counter] = reading_of(lane, counter);
    conversion->latest_ticks = MAX(conversion->latest_ticks, sample->ticks);
    if (--lane->left)
        xpedite_next(&lane->cursor, &lane->next);
    if (lane->left >= BLOCK_EVENTS_MAX)
        xpedite_next(&lane->ahead, &lane->horizon);
}

static void lane_open(struct conversion *conversion, struct lane *lane, int64_t serial)
{
    const struct xpedite_thread *thread = &conversion->capture->threads.items[serial - 1];
    *lane = (struct lane){thread, thread->start, thread->start, .left = thread->count};
    xpedite_next(&lane->cursor, &lane->next);
    for (uint64_t i = 0; i < MIN(thread->count, BLOCK_EVENTS_MAX); i++)
        xpedite_next(&lane->ahead, &lane->horizon);
    trace_write(conversion->writer,
                &(struct record){RECORD_THREAD, .thread = {serial, PROCESS, thread->tid}});
}

/* Goes as far as the busiest thread's block reaches. Returns the time of the earliest sample that
 * is left, or INT64_MAX. */
static int64_t write_pass(struct conversion *conversion, struct lane *lanes, size_t count)
{
    int64_t limit = INT64_MAX, earliest = INT64_MAX;
    for (size_t i = 0; i < count; i++)
        if (lanes[i].left >= BLOCK_EVENTS_MAX)
            limit = MIN(limit, MAX(lanes[i].horizon.ticks, lanes[i].next.ticks));
    for (struct lane *lane = lanes; lane < lanes + count; lane++) {
        struct block_input *input = &conversion->input;
        for (input->count = 0;
             lane->left && lane->next.ticks <= limit && input->count < BLOCK_EVENTS_MAX;)
            take_sample(conversion, lane);
        earliest = lane->left ? MIN(earliest, lane->next.ticks) : earliest;
        if (!input->count)
            continue;
        struct record record = {RECORD_EVENTS,
                                .events = {.thread = lane - lanes + 1, .process = PROCESS}};
        block_encode(conversion->codec, input, conversion->words, &record);
        trace_write(conversion->writer, &record);
    }
    return earliest;
}

int xpedite_write(const struct xpedite *capture, const char *cpu, char *const *counters,
                  struct trace_writer *writer)
{
    struct conversion *conversion = MUST(calloc(1, sizeof(*conversion)));
    conversion->capture = capture;
    conversion->writer = writer;
    conversion->codec = MUST(block_codec_new());
    conversion->input.counter_count = capture->counter_count;
    describe(conversion, cpu, counters);
    struct lane *lanes = NEW_ARRAY(struct lane, capture->threads.count);
    for (size_t i = 0; i < capture->threads.count; i++)
        lane_open(conversion, &lanes[i], (int64_t)i + 1);
    int64_t watermark = capture->first_ticks;
    for (int64_t earliest = 0; earliest != INT64_MAX && !writer->status;) {
        earliest = write_pass(conversion, lanes, capture->threads.count);
        watermark = MAX(watermark, MIN(MIN(earliest, conversion->latest_ticks + 1), TICKS_MAX));
        trace_write(writer, &(struct record){RECORD_WATERMARK, .ticks = watermark});
    }
    trace_write(writer, &(struct record){RECORD_STOP, .ticks = watermark});
    free(lanes);
    free(conversion->codec);
    free(conversion);
    return trace_flush(writer);
}
