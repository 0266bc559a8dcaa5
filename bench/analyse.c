/* Times the reader, the engine and the summary on a trace:
 *
 *     analyse FILE
 *
 * and prints the nanoseconds an event, the same in bare clock reads, and the peak memory in MiB. */
#include <stdio.h>
#include <sys/resource.h>
#include <time.h>

#include "timeline/query.h"
#include "timeline/summary.h"

static double cpu_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static double clock_read_ns(void)
{
    enum { READS = 1 << 20 };
    const double start = cpu_ns();
    for (int i = 0; i < READS; i++) {
#if defined(__x86_64__)
        __asm__ volatile("rdtsc" ::: "rax", "rdx");
#else
        __asm__ volatile("mrs x9, cntvct_el0" ::: "x9");
#endif
    }
    return (cpu_ns() - start) / READS;
}

int main(int argc, char **argv)
{
    struct summary summary = {0};
    struct query query = {.handler = summary_add, .context = &summary};
    struct error error = {"usage: analyse FILE"};
    const double read_ns = clock_read_ns(), start = cpu_ns();
    const bool done =
        argc == 2 && query_read(&query, argv[1], &error) == 0 && summary_finish(&summary) == 0;
    if (done) {
        const double ns = (cpu_ns() - start) / (double)query.catalogs.items[0]->events;
        struct rusage usage;
        getrusage(RUSAGE_SELF, &usage);
        printf("%.2f %.2f %.1f\n", ns, 2 * ns / (read_ns + clock_read_ns()),
               (double)usage.ru_maxrss / 1024);
    } else {
        fprintf(stderr, "analyse: %s\n", error.text);
    }
    summary_free(&summary);
    query_free(&query);
    return done ? 0 : 2;
}
