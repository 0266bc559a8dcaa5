/* Each latency is the time of one link in a chain of dependent operations. A chain of one-cycle
 * operations gives the cycle's own length, so no counter is needed. The best of several rounds
 * counts, since whatever else runs can only add time. */
#include "report/advice/calibrate.h"

#include <errno.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/units.h"
#include "runtime/clock.h"
#include "runtime/macros.h"

enum { ROUNDS = 15, STEPS = 1 << 17, LINE_BYTES = 64, TLB_PAGES = 1 << 13, FAULT_PAGES = 1 << 10 };
enum { CACHE_LEVELS = 3, AREA_BYTES_MIN = 128 << 20, AREA_BYTES_MAX = 1 << 30 };

/* Sanitizers' checks would be timed too. */
#define KERNEL static NO_INLINE __attribute__((no_sanitize("address", "undefined"))) void
#define HIDE(value) __asm__ volatile("" : "+r"(value))
#define EIGHT_TIMES(step) step, step, step, step, step, step, step, step

static double now_ns(void)
{
    return (double)clock_ns(CLOCK_MONOTONIC);
}

static double step_ns(void (*kernel)(void *state), void *state)
{
    double best = INFINITY;
    for (int round = 0; round < ROUNDS; round++) {
        const double start = now_ns();
        kernel(state);
        best = fmin(best, now_ns() - start);
    }
    return best / STEPS;
}

/* The operand is a register, since some cores add constants in no time. */
KERNEL add_integers(void *state)
{
    uintptr_t sum = 0, term = (uintptr_t)state;
    HIDE(term);
    for (int i = 0; i < STEPS / 8; i++)
        EIGHT_TIMES(({
            sum += term;
            HIDE(sum);
        }));
}

KERNEL add_reals(void *state)
{
    double *operands = state, value = operands[0];
    for (int i = 0; i < STEPS / 8; i++)
        EIGHT_TIMES(value += operands[1]);
    operands[2] = value;
}

KERNEL divide_reals(void *state)
{
    double *operands = state, value = operands[0];
    for (int i = 0; i < STEPS / 8; i++)
        EIGHT_TIMES(value /= operands[1]);
    operands[2] = value;
}

KERNEL follow_links(void *state)
{
    void **link = *(void **)state;
    for (int i = 0; i < STEPS / 8; i++)
        EIGHT_TIMES(link = *link);
    *(void **)state = link;
}

KERNEL take_branches(void *state)
{
    const uint8_t *choices = state;
    for (int i = 0; i < STEPS; i++)
        if (choices[i])
            __asm__ volatile("nop");
}

/* Links `count` places, `stride` bytes apart, into one random cycle (Sattolo), and times it. */
static double load_ns(char *area, size_t count, size_t stride)
{
    unsigned short seed[3] = {1, 2, 3};
    for (size_t i = 0; i < count; i++)
        *(void **)(area + i * stride) = area + i * stride;
    for (size_t i = count; i-- > 1;) {
        void **a = (void **)(area + i * stride);
        void **b = (void **)(area + (size_t)nrand48(seed) % i * stride), *swapped = *a;
        *a = *b;
        *b = swapped;
    }
    void *cursor = area;
    return step_ns(follow_links, &cursor);
}

/* By level, from 1; 0 where the kernel does not say. */
static void read_cache_sizes(int64_t bytes[CACHE_LEVELS + 1])
{
    for (int index = 0; index < 8; index++) {
        char words[3][32] = {""}, path[96];
        static const char *const files[] = {"level", "type", "size"};
        for (size_t i = 0; i < COUNT_OF(files); i++) {
            snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu0/cache/index%d/%s", index,
                     files[i]);
            FILE *file = fopen(path, "re");
            if (file && fscanf(file, "%31s", words[i]) != 1)
                words[i][0] = '\0';
            if (file)
                fclose(file);
        }
        const int level = words[0][0] - '0';
        if (level >= 1 && level <= CACHE_LEVELS && strcmp(words[1], "Instruction") != 0)
            units_parse_bytes(words[2], &bytes[level]);
    }
}

/* Too large for the level below, and well within this one. */
static double cache_ns(char *area, const int64_t *bytes, int level)
{
    if (!bytes[level] || !bytes[level - 1])
        return NAN;
    const int64_t size = MIN(MIN(bytes[level] / 2, 4 * bytes[level - 1]), AREA_BYTES_MIN);
    return load_ns(area, (size_t)MAX(size / LINE_BYTES, 1), LINE_BYTES);
}

static char *area_map(size_t bytes, int advice)
{
    char *area = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (area == MAP_FAILED)
        return NULL;
    madvise(area, bytes, advice);
    return area;
}

static double fault_ns(char *area, size_t page_bytes)
{
    double best = INFINITY;
    for (int round = 0; round < ROUNDS; round++) {
        madvise(area, FAULT_PAGES * page_bytes, MADV_DONTNEED);
        const double start = now_ns();
        for (size_t page = 0; page < FAULT_PAGES; page++)
            ((volatile char *)area)[page * page_bytes] = 1;
        best = fmin(best, now_ns() - start);
    }
    return best / FAULT_PAGES;
}

/* Half of the random choices are mispredicted. There are too many for a predictor to learn. */
static double branch_miss_ns(uint8_t *choices, double predicted_ns)
{
    unsigned short seed[3] = {4, 5, 6};
    double best = INFINITY;
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < STEPS; i++)
            choices[i] = nrand48(seed) >> 30;
        const double start = now_ns();
        take_branches(choices);
        best = fmin(best, now_ns() - start);
    }
    return 2 * (best / STEPS - predicted_ns);
}

struct areas {
    char *huge, *small;
    size_t huge_bytes, small_bytes, page_bytes;
};

static struct calibration measure(const struct areas *areas, const int64_t *cache_bytes)
{
    double operands[3] = {1.2345678912345, 1.0000001234567};
    for (const double start = now_ns(); now_ns() - start < 1e8;) /* for the clock to speed up */
        add_integers(operands);
    double cycle = step_ns(add_integers, operands);
    const double add = step_ns(add_reals, operands), divide = step_ns(divide_reals, operands);
    const double branch = step_ns(take_branches, memset(areas->huge, 1, STEPS));
    const double miss = branch_miss_ns((uint8_t *)areas->huge, branch);
    const double l1 = load_ns(areas->huge, 128, LINE_BYTES);
    const double l2 = cache_ns(areas->huge, cache_bytes, 2),
                 l3 = cache_ns(areas->huge, cache_bytes, 3);
    cycle = fmin(cycle, step_ns(add_integers, operands));
    /* The same number of lines, each on a page of its own and then packed. */
    const double walk = load_ns(areas->small, TLB_PAGES, areas->page_bytes + LINE_BYTES) -
                        load_ns(areas->huge, TLB_PAGES, LINE_BYTES);
    const double memory = load_ns(areas->huge, areas->huge_bytes / LINE_BYTES, LINE_BYTES);
    return (struct calibration){
        1 / cycle,
        {{"l1_latency", "cycles for a load from the level 1 cache", l1 / cycle},
         {"l2_latency", "cycles for a load from level 2", l2 / cycle},
         {"l3_latency", "cycles for a load from level 3", l3 / cycle},
         {"memory_latency", "cycles for a load from main memory", memory / cycle},
         {"tlb_latency", "cycles added by a miss in the TLB", walk > 0 ? walk / cycle : NAN},
         {"branch_latency", "cycles for a predicted branch", branch / 2 / cycle},
         {"branch_miss_latency", "cycles added by a mispredict", miss > 0 ? miss / cycle : NAN},
         {"fp_latency", "cycles for a floating-point addition", add / cycle},
         {"fp_slow_latency", "cycles for a division", divide / cycle},
         {"page_fault_ns", "nanoseconds for the first touch of a page",
          fault_ns(areas->small, areas->page_bytes)}}};
}

int calibration_measure(struct calibration *calibration, struct error *error)
{
    int64_t cache_bytes[CACHE_LEVELS + 1] = {0};
    read_cache_sizes(cache_bytes);
    struct areas areas = {.page_bytes = (size_t)sysconf(_SC_PAGESIZE)};
    areas.huge_bytes =
        (size_t)MIN(MAX(6 * cache_bytes[CACHE_LEVELS], AREA_BYTES_MIN), AREA_BYTES_MAX);
    areas.small_bytes = TLB_PAGES * (areas.page_bytes + LINE_BYTES);
    areas.huge = area_map(areas.huge_bytes, MADV_HUGEPAGE);
    areas.small = area_map(areas.small_bytes, MADV_NOHUGEPAGE);
    const bool mapped = areas.huge && areas.small;
    if (mapped)
        *calibration = measure(&areas, cache_bytes);
    if (areas.huge)
        munmap(areas.huge, areas.huge_bytes);
    if (areas.small)
        munmap(areas.small, areas.small_bytes);
    return mapped
               ? 0
               : error_set(error, ENOMEM, "cannot map the %s that it takes to get past the caches.",
                           units_bytes(areas.huge_bytes + areas.small_bytes).text);
}
