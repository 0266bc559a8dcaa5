/* short N  N threads, a few at a time, each with one transaction that holds its number
 * live N   N threads that are all alive together
 * flood N  three threads fire N transactions each with the recorder stopped; then a quiet one does
 */
#include <pthread.h>
#include <signal.h>

#include "host.h"

enum { BATCH = 8, STACK_BYTES = 256 << 10, LIVE_ROUNDS = 100, FLOODERS = 3, QUIET_EVENTS = 1000 };
enum { SETTLE_US = 200000 }; /* for the recorder to meet every thread */

static pthread_barrier_t barrier;
static long count;

/* Each thread is given its number. */
static void run_threads(long first, long threads, void *(*run)(void *))
{
    pthread_t *started = calloc((size_t)threads, sizeof(*started));
    pthread_attr_t small;
    REQUIRE(started && pthread_attr_init(&small) == 0);
    pthread_attr_setstacksize(&small, STACK_BYTES);
    for (long i = 0; i < threads; i++)
        REQUIRE(pthread_create(&started[i], &small, run, (void *)(first + i)) == 0);
    for (long i = 0; i < threads; i++)
        pthread_join(started[i], NULL);
    free(started);
}

/* That of the pool, whose size is fixed, is left out. */
static void tell_memory(void)
{
    char path[32];
    snprintf(path, sizeof(path), "/proc/%d/status", recorder());
    tell("host_kib", status_number("/proc/self/status", "RssAnon:"));
    tell("recorder_kib", status_number(path, "RssAnon:"));
}

static void *run_short(void *number)
{
    transact((long)number);
    return NULL;
}

static void *run_live(void *number)
{
    for (int half = 0; half < 2; half++) {
        for (int i = 0; i < LIVE_ROUNDS; i++)
            transact((long)number);
        if (half && !number) {
            usleep(SETTLE_US);
            tell_memory();
        }
        pthread_barrier_wait(&barrier);
    }
    return NULL;
}

static void *run_flood(void *unused)
{
    work(count);
    return unused;
}

static void flood(void)
{
    REQUIRE(!recorder() || kill(recorder(), SIGSTOP) == 0);
    run_threads(0, FLOODERS, run_flood);
    for (int i = 0; i < QUIET_EVENTS; i++)
        NANOLAP_PROBE(quiet);
    REQUIRE(!recorder() || kill(recorder(), SIGCONT) == 0);
    tell("fired", QUIET_EVENTS);
}

int main(int argc, char **argv)
{
    REQUIRE(argc == 3);
    count = strtol(argv[2], NULL, 10);
    if (strcmp(argv[1], "short") == 0) {
        for (long first = 0; first < count; first += BATCH)
            run_threads(first, count - first < BATCH ? count - first : BATCH, run_short);
        tell("fired", count * EVENTS_PER_TRANSACTION);
        tell_memory();
    } else if (strcmp(argv[1], "live") == 0) {
        pthread_barrier_init(&barrier, NULL, (unsigned)count);
        run_threads(0, count, run_live);
        tell("fired", count * 2 * LIVE_ROUNDS * EVENTS_PER_TRANSACTION);
    } else {
        flood();
    }
    puts("finished");
    return 0;
}
