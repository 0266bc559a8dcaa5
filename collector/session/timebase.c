#include "session/timebase.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define NANOLAP_RUNTIME_
#include <nanolap.h>

enum {
    ROUGH_NS = 20000,
    CALIBRATION_NS = 5000000,
    MOMENT_TRIES = 5,
    STEP_SAMPLES = 1024,
    STEP_STRIDE_MAX = 512,
    COST_HITS = 256,
    COST_ROUNDS = 15,
    JUMP_FLOOR_NS = 20000,
};

static const double jump_share = 0.002; /* of the time between two passes */

enum clock_source timebase_choose(const char *sources)
{
#ifdef __x86_64__
    if (*sources && !strstr(sources, "tsc ") && !strstr(sources, "tsc-early"))
        return CLOCK_SOURCE_KERNEL;
#endif
    (void)sources;
    return CLOCK_SOURCE_CPU;
}

enum clock_source timebase_best_source(void)
{
    char sources[256];
    system_read(sources, sizeof(sources),
                "/sys/devices/system/clocksource/clocksource0/available_clocksource");
    return timebase_choose(sources);
}

const char *timebase_name(enum clock_source source)
{
#ifdef __x86_64__
    return source == CLOCK_SOURCE_CPU ? "tsc" : "monotonic_raw";
#else
    return source == CLOCK_SOURCE_CPU ? "cntvct" : "monotonic_raw";
#endif
}

/* One clock's reading, moved to `*ticks`, which is set if it is 0. Of several tries, it takes the
 * one that the ticks bracket most tightly. */
static int64_t pin(struct timebase *timebase, clockid_t clock, int64_t *ticks)
{
    int64_t best_width = INT64_MAX, best_ns = 0, best_ticks = 0;
    for (int try = 0; try < MOMENT_TRIES; try++) {
        const int64_t before = clock_read(timebase->source), ns = clock_ns(clock);
        const int64_t width = clock_read(timebase->source) - before;
        if (llabs(width) < best_width) {
            best_width = llabs(width);
            best_ns = ns;
            best_ticks = before + width / 2;
        }
    }
    if (!*ticks) {
        *ticks = best_ticks;
        timebase->doubt_ticks = best_width;
    }
    return best_ns - (int64_t)((double)(best_ticks - *ticks) / timebase->ticks_per_ns);
}

static struct moment moment_now(struct timebase *timebase)
{
    struct moment now = {0};
    now.raw_ns = pin(timebase, CLOCK_MONOTONIC_RAW, &now.ticks);
    now.monotonic_ns = pin(timebase, CLOCK_MONOTONIC, &now.ticks);
    now.realtime_ns = pin(timebase, CLOCK_REALTIME, &now.ticks);
    return now;
}

static void measure_rate(struct timebase *timebase, int64_t least_ns)
{
    while (timebase->source == CLOCK_SOURCE_CPU) {
        const struct moment now = moment_now(timebase), *first = &timebase->first;
        const int64_t ns = now.raw_ns - first->raw_ns;
        if (now.ticks < first->ticks) {
            timebase->first = timebase->origin = now;
        } else if (ns >= least_ns && now.ticks > first->ticks) {
            timebase->ticks_per_ns = (double)(now.ticks - first->ticks) / (double)ns;
            return;
        } else if (least_ns - ns > ROUGH_NS) {
            usleep((useconds_t)((least_ns - ns) / 1000));
        }
    }
}

void timebase_start(struct timebase *timebase, enum clock_source source)
{
    *timebase = (struct timebase){.source = source, .ticks_per_ns = 1};
    timebase->first = moment_now(timebase);
    measure_rate(timebase, ROUGH_NS);
    timebase_move_origin(timebase);
    timebase->first = timebase->origin;
}

void timebase_move_origin(struct timebase *timebase)
{
    timebase->origin = timebase->last = moment_now(timebase);
}

bool timebase_advance(struct timebase *timebase)
{
    const struct moment before = timebase->last;
    const int64_t doubt_ticks = timebase->doubt_ticks;
    timebase->last = moment_now(timebase);
    const double ns = (double)(timebase->last.raw_ns - before.raw_ns);
    const double ticks = (double)(timebase->last.ticks - before.ticks);
    const double doubt_ns = (double)(doubt_ticks + timebase->doubt_ticks) / timebase->ticks_per_ns;
    return fabs(ticks / timebase->ticks_per_ns - ns) > JUMP_FLOOR_NS + doubt_ns + ns * jump_share;
}

static int64_t tick(enum clock_source source)
{
    return source == CLOCK_SOURCE_CPU ? clock_cpu() : clock_read(source);
}

static int compare_ticks(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

/* The typical distance between the values that a span of time can be read as, or 0 if all were the
 * same. The longest spans are left out, since interruptions make them sparse. */
static int64_t typical_gap(int64_t *spans, size_t count)
{
    qsort(spans, count, sizeof(*spans), compare_ticks);
    count -= count / 4;
    const int64_t range = spans[count - 1] - spans[0];
    for (size_t i = 0; i + 1 < count; i++)
        spans[i] = spans[i + 1] - spans[i];
    qsort(spans, --count, sizeof(*spans), compare_ticks);
    size_t at = 0;
    for (int64_t covered = spans[0]; 2 * covered < range;)
        covered += spans[++at];
    return spans[at];
}

/* Some clocks count at one rate but move in larger steps: AMD's TSC moves every 10 ns. So this
 * times delays of many lengths, and sees which readings never occur. */
static int64_t measure_step(enum clock_source source)
{
    int64_t spans[STEP_SAMPLES], step = 0;
    for (size_t stride = 1; !step && stride <= STEP_STRIDE_MAX; stride *= 8) {
        for (size_t i = 0; i < STEP_SAMPLES; i++) {
            const int64_t start = tick(source);
            for (size_t turns = i * stride / 4; turns; turns--)
                __asm__ volatile("");
            spans[i] = tick(source) - start;
        }
        step = typical_gap(spans, STEP_SAMPLES);
    }
    return step;
}

/* Runs the header's own stub on a ring of this thread's. Other ways to read the clock are timed in
 * the place of the stub's. */
static double measure_probe_ticks(const struct pool_settings *settings)
{
    static __thread __attribute__((tls_model("initial-exec"))) struct stub_state state;
    uint64_t words[COST_HITS];
    int64_t rounds[COST_ROUNDS];
    const uint64_t token = stub_token(&state, 1);
    const enum clock_source source = settings->clock;
    for (size_t round = 0; round < COST_ROUNDS; round++) {
        *(volatile struct stub_state *)&state =
            (struct stub_state){.cursor = cursor_at(words, COST_HITS), .gate = &state.gate_seen};
        const int64_t start = clock_read(source);
        for (size_t hit = 0; hit < COST_HITS; hit++)
            nanolap_fire_(token);
        const int64_t fired = clock_read(source);
        rounds[round] = fired - start;
        if (!settings->fence && source == CLOCK_SOURCE_CPU)
            continue;
        for (size_t hit = 0; hit < COST_HITS; hit++)
            clock_read(source);
        const int64_t read = clock_read(source);
        for (size_t hit = 0; hit < COST_HITS; hit++)
            clock_cpu();
        rounds[round] += (read - fired) - (clock_read(source) - read);
    }
    state.cursor = 0;
    qsort(rounds, COST_ROUNDS, sizeof(*rounds), compare_ticks);
    const int64_t median = rounds[COST_ROUNDS / 2];
    return (double)MAX(median, 0) / COST_HITS;
}

struct record timebase_calibrate(struct timebase *timebase, const struct pool_settings *settings)
{
    const double step_ticks = (double)measure_step(timebase->source);
    const double probe_ticks = measure_probe_ticks(settings);
    measure_rate(timebase, CALIBRATION_NS);
    const double ps_per_tick = 1000 / timebase->ticks_per_ns;
    return (struct record){RECORD_CLOCK,
                           .clock = {.millihertz = llround(timebase->ticks_per_ns * 1e12),
                                     .origin_ticks = timebase->origin.ticks,
                                     .origin_realtime_ns = timebase->origin.realtime_ns,
                                     .resolution_ps = llround(step_ticks * ps_per_tick),
                                     .probe_cost_ps = llround(probe_ticks * ps_per_tick)}};
}
