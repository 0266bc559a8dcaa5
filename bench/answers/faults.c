/* A service with one seeded fault:
 *
 *     faults SEED
 *
 * prints the segment and the cause that `why` should put first, and then the fault's kind, size and
 * rate. The seed's remainder picks the kind; its hash picks the rest. */
#include <nanolap.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#include "bench/answers/work.h"
#include "tests/support/random.h"

enum { TRANSACTIONS = 5000, STAGES = 4, STAGE_STEPS = 3000, PAGE_BYTES = 4096, PACE_NS = 40000 };
enum kind { SLEEP, LOCK, RIVAL, FAULTS, SLOW_CODE, QUEUE, KIND_COUNT };

static const struct {
    const char *name, *cause;
} kinds[KIND_COUNT] = {{"sleep", "blocked"},     {"lock", "blocked"},     {"rival", "preempted"},
                       {"faults", "page_fault"}, {"slow-code", "on_cpu"}, {"queue", "queued"}};
static const char *const points[STAGES + 1] = {"received", "parsed", "looked_up", "priced", "sent"};

static struct {
    enum kind kind;
    unsigned stage, one_in;
    int64_t size_ns;
} fault;

static uint64_t random_state;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t pending, taken;
static char *fresh_pages;

static int64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

static void spin(int64_t ns)
{
    for (const int64_t end = now_ns() + ns; now_ns() < end;)
        work(10);
}

static void nap(int64_t ns)
{
    nanosleep(&(struct timespec){ns / 1000000000, ns % 1000000000}, NULL);
}

static size_t fresh_bytes(void)
{
    return (size_t)fault.size_ns / 1000 * PAGE_BYTES;
}

static void run_stage(unsigned stage, bool hit)
{
    /* A rival strikes anywhere, so its segment is the one that takes most of the time. */
    work(fault.kind == RIVAL && stage == fault.stage ? 12 * STAGE_STEPS : STAGE_STEPS);
    if (stage != fault.stage)
        return;
    if (fault.kind == LOCK) {
        pthread_mutex_lock(&lock);
        pthread_mutex_unlock(&lock);
    } else if (hit && fault.kind == SLEEP) {
        nap(fault.size_ns);
    } else if (hit && fault.kind == SLOW_CODE) {
        work((unsigned)fault.size_ns);
    } else if (hit && fault.kind == FAULTS) {
        for (size_t at = 0; at < fresh_bytes(); at += PAGE_BYTES)
            ((volatile char *)fresh_pages)[at] = 1;
    }
}

static void serve(void)
{
    for (int i = 0; i < TRANSACTIONS; i++) {
        const bool hit = random_below(&random_state, fault.one_in) == 0;
        if (hit && fault.kind == FAULTS)
            madvise(fresh_pages, fresh_bytes(), MADV_DONTNEED);
        if (hit && fault.kind == LOCK && sem_post(&pending) == 0)
            sem_wait(&taken);
        NANOLAP_BEGIN(received);
        run_stage(0, hit);
        NANOLAP_PROBE(parsed);
        run_stage(1, hit);
        NANOLAP_PROBE(looked_up);
        run_stage(2, hit);
        NANOLAP_PROBE(priced);
        run_stage(3, hit);
        NANOLAP_END(sent);
    }
}

static void *hold_lock(void *unused)
{
    while (sem_wait(&pending) == 0) {
        pthread_mutex_lock(&lock);
        sem_post(&taken);
        nap(fault.size_ns);
        pthread_mutex_unlock(&lock);
    }
    return unused;
}

static void start_rival(void)
{
    cpu_set_t here;
    CPU_ZERO(&here);
    CPU_SET(sched_getcpu(), &here);
    sched_setaffinity(0, sizeof(here), &here);
    const pid_t parent = getpid();
    if (fork() != 0)
        return;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    while (getppid() == parent) {
        nap((int64_t)fault.one_in * PACE_NS);
        spin(fault.size_ns);
    }
    _exit(0);
}

static void *consume(void *unused)
{
    for (uint64_t key = 0; key < TRANSACTIONS; key++) {
        if (random_below(&random_state, fault.one_in) == 0) {
            NANOLAP_SCOPE(compact);
            fault.stage % 2 ? nap(fault.size_ns) : spin(fault.size_ns);
        }
        sem_wait(&pending);
        NANOLAP_RESUME(dequeued, key);
        work(STAGE_STEPS);
        NANOLAP_END(sent);
    }
    return unused;
}

static void produce(void)
{
    for (uint64_t key = 0; key < TRANSACTIONS; key++) {
        spin(PACE_NS);
        NANOLAP_BEGIN(received);
        work(STAGE_STEPS);
        NANOLAP_SUSPEND(queued, key);
        sem_post(&pending);
    }
}

int main(int argc, char **argv)
{
    static const unsigned rates[] = {20, 33, 50, 80, 200};
    if (argc != 2)
        return fputs("usage: faults SEED\n", stderr), 2;
    random_state = strtoull(argv[1], NULL, 10);
    fault.kind = (enum kind)(random_state % KIND_COUNT);
    fault.stage = (unsigned)random_below(&random_state, STAGES);
    fault.size_ns = 100000 << random_below(&random_state, 5);
    fault.one_in = rates[random_below(&random_state, sizeof(rates) / sizeof(*rates))];
    printf("%s %s %s %s %d us, 1 in %u\n", fault.kind == QUEUE ? "queued" : points[fault.stage],
           fault.kind == QUEUE ? "dequeued" : points[fault.stage + 1], kinds[fault.kind].cause,
           kinds[fault.kind].name, (int)(fault.size_ns / 1000), fault.one_in);
    fflush(stdout);

    fresh_pages = mmap(NULL, fresh_bytes(), PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(fresh_pages, fresh_bytes(), MADV_NOHUGEPAGE);
    sem_init(&pending, 0, 0);
    sem_init(&taken, 0, 0);
    pthread_t other;
    if (fault.kind == RIVAL)
        start_rival();
    if (fault.kind == LOCK)
        pthread_create(&other, NULL, hold_lock, NULL);
    if (fault.kind != QUEUE) {
        serve();
    } else if (pthread_create(&other, NULL, consume, NULL) == 0) {
        produce();
        pthread_join(other, NULL);
    }
    return 0;
}
