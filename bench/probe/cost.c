/* What a pair of probes costs: ours, or those of the tracer whose header PEER names. A peer's
 * header defines PAIR and DATA_PAIR, and may define PEER_START. Each measure asked for prints a
 * line. */
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "bench/probe/timing.h"

#ifdef PEER
#include PEER
#else
#include <nanolap.h>
#define PAIR              \
    NANOLAP_BEGIN(first); \
    NANOLAP_END(second)
#define DATA_PAIR           \
    NANOLAP_DATA(third, i); \
    NANOLAP_DATA(fourth, i * 7919 % 1000)
#endif

enum { NEW_THREADS = 2000, SETTLE_US = 300000 };

SUBJECT(plain, PAIR);
SUBJECT(data, DATA_PAIR);

static void *first_hit(void *ns)
{
    clock_ns(CLOCK_MONOTONIC);
    const int64_t start = clock_ns(CLOCK_MONOTONIC);
    plain.repeat(1);
    *(double *)ns = (double)(clock_ns(CLOCK_MONOTONIC) - start);
    return NULL;
}

static double first_hit_us(void)
{
    static double ns[NEW_THREADS];
    for (size_t i = 0; i < NEW_THREADS; i++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, first_hit, &ns[i]) != 0)
            exit(1);
        pthread_join(thread, NULL);
    }
    return quantile(ns, NEW_THREADS, 0.99) / 1000;
}

/* Millions of events a second. */
static double flat_out(struct subject subject, double seconds)
{
    const int64_t start = clock_ns(CLOCK_MONOTONIC);
    double events = 0, ns;
    do {
        subject.repeat(SLICE_PAIRS);
        events += 2 * SLICE_PAIRS;
        ns = (double)(clock_ns(CLOCK_MONOTONIC) - start);
    } while (ns < seconds * 1e9);
    return events / ns * 1000;
}

static double measure(const char *what)
{
    const char *seconds = strchr(what, '=');
    if (seconds)
        return flat_out(strncmp(what, "data", 4) == 0 ? data : plain, strtod(seconds + 1, NULL));
    if (strcmp(what, "sustained") == 0)
        return sustained_ratio(plain, SLICES);
    if (strcmp(what, "tail") == 0)
        return tail_ratio(plain);
    if (strcmp(what, "cold") == 0)
        return cold_ratio(plain, COLD_PAIRS, COLD_BYTES);
    if (strcmp(what, "frozen") == 0)
        return cold_ratio(plain, COLD_PAIRS, FROZEN_BYTES);
    if (strcmp(what, "first") == 0)
        return first_hit_us();
    fputs("usage: cost (sustained | tail | cold | frozen | first | plain=SECONDS | "
          "data=SECONDS)...\n",
          stderr);
    exit(2);
}

int main(int argc, char **argv)
{
#ifdef PEER_START
    PEER_START;
#endif
    plain.repeat(1);
    usleep(SETTLE_US);
    for (int i = 1; i < argc; i++)
        printf("%s %.3f\n", argv[i], measure(argv[i]));
    fflush(stdout);
    _exit(0); /* A peer may wait at exit for what it has queued. */
}
