/* Does known work on the PMU of fake_pmu.c. Usage: pmu_host MODE */
#include <fcntl.h>
#include <nanolap.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "fake_pmu.h"

enum { WORK = 1000, THREADS = 3000 };

static void *transact(void *unused)
{
    NANOLAP_BEGIN(start);
    fake_pmu_work(WORK);
    NANOLAP_DATA(middle, 1);
    fake_pmu_work(WORK);
    NANOLAP_END(worked);
    return unused;
}

static void trials(void)
{
    transact(NULL); /* the registers pass from negative to positive */
    NANOLAP_BEGIN(before);
    fake_pmu_work(WORK);
    fake_pmu_move();
    NANOLAP_PROBE(moved);
    fake_pmu_work(1L << 40);
    NANOLAP_PROBE(long_after);
    fake_pmu_schedule(false);
    NANOLAP_PROBE(off);
    fake_pmu_schedule(true);
    NANOLAP_END(back);
    NANOLAP_BEGIN(again);
    fake_pmu_schedule(false);
    fake_pmu_work(WORK);
    fake_pmu_schedule(true);
    NANOLAP_END(was_off);
    transact(NULL);
}

static void lifetimes(void)
{
    const int lowest = dup(0);
    close(lowest);
    for (int i = 0; i < THREADS; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, transact, NULL);
        pthread_join(thread, NULL);
    }
    transact(NULL);
    int status = dup(0) != lowest || fake_pmu_events() > 100;
    closefrom(3);
    if (status || !fork()) {
        transact(NULL);
        exit(status);
    }
    wait(&status);
    transact(NULL);
    exit(status != 0);
}

static void turns(void)
{
    for (int i = 0; i < 150; i++) {
        NANOLAP_TXN_SCOPE(outer);
        transact(NULL);
        usleep(1000);
        transact(NULL);
    }
}

static void producer(void)
{
    for (int i = 0; i < 150; i++) {
        NANOLAP_BEGIN(made);
        fake_pmu_work(WORK);
        NANOLAP_SUSPEND(queued, i);
        usleep(1000);
    }
    for (int i = 0; i < 150; i++) {
        NANOLAP_RESUME(taken, i);
        NANOLAP_END(done);
    }
}

static volatile sig_atomic_t is_stopping;

static void ticked(int number)
{
    NANOLAP_PROBE(tick); // NOLINT(bugprone-signal-handler)
    is_stopping |= number == SIGTERM;
}

static void *spin(void *unused)
{
    while (!is_stopping)
        transact(NULL);
    return unused;
}

static void live(void)
{
    pthread_t thread;
    signal(SIGALRM, ticked);
    signal(SIGTERM, ticked);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL);
    pthread_create(&thread, NULL, spin, NULL);
    spin(NULL);
    pthread_join(thread, NULL);
    printf("%d events are open\n", fake_pmu_events());
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } modes[] = {{"trials", trials},
                 {"lifetimes", lifetimes},
                 {"turns", turns},
                 {"producer", producer},
                 {"live", live}};
    for (size_t i = 0; i < sizeof(modes) / sizeof(*modes); i++)
        if (argc > 1 && strcmp(argv[1], modes[i].name) == 0)
            modes[i].run();
    return 0;
}
