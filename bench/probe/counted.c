/* A probe with counters, against a clock read and the bare reads of the same counters. Run it under
 * `record -c` with those. Usage: counted faults|task-clock|bytes|pmu|none|uneven */
#include <nanolap.h>
#include <string.h>
#include <unistd.h>

#include "bench/probe/timing.h"
#include "runtime/counter_kernel.h"
#include "runtime/pmu.h"

enum { PAIRS = 2000, UNEVEN_TRANSACTIONS = 100000 };

static __thread volatile uint64_t allocated, freed;

#define TWICE(code) \
    code;           \
    code

SUBJECT(probes, NANOLAP_BEGIN(first); NANOLAP_END(second));
SUBJECT(faults, struct rusage usage;
        TWICE(clock_alone(); syscall(SYS_getrusage, RUSAGE_THREAD, &usage)));
SUBJECT(task_clock, TWICE(clock_alone(); clock_ns(CLOCK_THREAD_CPUTIME_ID)));
SUBJECT(bytes, TWICE(clock_alone(); (void)allocated; (void)freed));
SUBJECT(pmu, TWICE(clock_alone(); pmu_register(0); pmu_register(1)));

static double ticks_of(struct subject subject)
{
    const int64_t start = clock_cpu_fenced();
    subject.repeat(PAIRS);
    return (double)(clock_cpu_fenced() - start);
}

/* Allocations of many sizes, some of them large enough to fault. */
static void uneven(void)
{
    unsigned seed = 1;
    for (int i = 0; i < UNEVEN_TRANSACTIONS; i++) {
        const size_t size = 16 + ((size_t)rand_r(&seed) % 2000 << (i % 100 ? 0 : 8));
        NANOLAP_BEGIN(received);
        char *volatile block = malloc(size);
        NANOLAP_PROBE(allocated);
        memset(block, 1, size);
        NANOLAP_PROBE(filled);
        free(block);
        NANOLAP_END(sent);
    }
}

int main(int argc, char **argv)
{
    const struct {
        const char *name;
        struct subject bare;
    } kinds_of_read[] = {{"faults", faults},
                         {"task-clock", task_clock},
                         {"bytes", bytes},
                         {"pmu", pmu},
                         {"none", bare}};
    for (size_t kind = 0; argc > 1 && kind < COUNT_OF(kinds_of_read); kind++) {
        if (strcmp(argv[1], kinds_of_read[kind].name) != 0)
            continue;
        double ratios[SLICES];
        usleep(300000); /* until the rings are mapped */
        for (size_t i = 0; i < SLICES; i++) {
            const double probed = ticks_of(probes);
            ratios[i] = probed / ticks_of(kinds_of_read[kind].bare);
        }
        return printf("%.3f\n", quantile(ratios, SLICES, 0.5)) < 0;
    }
    uneven();
    return 0;
}
