/* Transactions in which the kernel does known things. Usage: os_events MODE COUNT [THREADS] */
#define _GNU_SOURCE
#include <nanolap.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { PAGES = 10, STORM_PAGES = 100000 };

static long count;

static void touch(long pages)
{
    const size_t page = (size_t)getpagesize();
    volatile char *memory =
        mmap(NULL, page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (long i = 0; i < pages; i++) {
        *memory = 1;
        madvise((void *)memory, page, MADV_DONTNEED);
    }
    munmap((void *)memory, page);
}

static void *work(void *unused)
{
    touch(1);
    usleep(1);
    for (long i = 0; i < count; i++) {
        NANOLAP_BEGIN(start);
        touch(PAGES);
        NANOLAP_PROBE(touched);
        usleep(1000);
        NANOLAP_END(slept);
    }
    return unused;
}

static void pin(int cpu)
{
    cpu_set_t set;
    CPU_ZERO(&set);
    CPU_SET(cpu, &set);
    sched_setaffinity(0, sizeof(set), &set);
}

static void move(void)
{
    cpu_set_t allowed;
    sched_getaffinity(0, sizeof(allowed), &allowed);
    int cpus[2] = {0}, found = 0;
    for (int cpu = 0; cpu < CPU_SETSIZE && found < 2; cpu++)
        if (CPU_ISSET(cpu, &allowed))
            cpus[found++] = cpu;
    pin(cpus[1]);
    for (long i = 0; i < count; i++) {
        NANOLAP_BEGIN(before);
        pin(cpus[i % 2]);
        NANOLAP_END(moved);
    }
}

static void *spin(void *stop)
{
    while (!*(volatile int *)stop) {
    }
    return NULL;
}

/* Two threads want one CPU. */
static void compete(void)
{
    pthread_t rival;
    int stop = 0;
    pin(sched_getcpu());
    pthread_create(&rival, NULL, spin, &stop);
    NANOLAP_BEGIN(willing);
    for (long i = 0; i < count; i++)
        sched_yield();
    NANOLAP_END(competed);
    *(volatile int *)&stop = 1;
    pthread_join(rival, NULL);
}

/* The recorder is stopped, so that the kernel's rings overflow. */
static void storm(void)
{
    work(NULL);
    usleep(50000);
    kill(getppid(), SIGSTOP);
    usleep(50000);
    NANOLAP_BEGIN(calm);
    touch(STORM_PAGES);
    NANOLAP_END(stormed);
    kill(getppid(), SIGCONT);
    usleep(300000);
    work(NULL);
}

int main(int argc, char **argv)
{
    count = strtol(argv[2], NULL, 10);
    if (strcmp(argv[1], "move") == 0)
        move();
    if (strcmp(argv[1], "compete") == 0)
        compete();
    if (strcmp(argv[1], "storm") == 0)
        storm();
    if (strcmp(argv[1], "work") != 0)
        return 0;
    const long threads = argc > 3 ? strtol(argv[3], NULL, 10) : 0;
    pthread_t *started = calloc((size_t)threads + 1, sizeof(*started));
    for (long i = 0; i < threads; i++)
        pthread_create(&started[i], NULL, work, NULL);
    work(NULL);
    for (long i = 0; i < threads; i++)
        pthread_join(started[i], NULL);
    free(started);
    return 0;
}
