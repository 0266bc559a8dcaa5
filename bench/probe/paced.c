/* paced MILLIONS SECONDS [handoff]: fires this many million events a second, in transactions of
 * eight points on two routes. About one a second is slow. A new thread takes over every second. */
#include <nanolap.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { POINTS = 8, BURSTS = 1000 /* a second */, SLOW_NS = 2000000 };

static uint64_t burst_size, number;
static bool hands_off;
static struct timespec due;

static void transact(bool is_slow)
{
    NANOLAP_BEGIN(received);
    NANOLAP_DATA(decoded, number++);
    NANOLAP_PROBE(checked);
    if (hands_off) {
        NANOLAP_SUSPEND(queued, number);
        NANOLAP_RESUME(dequeued, number);
    } else {
        NANOLAP_PROBE(found);
        NANOLAP_PROBE(locked);
    }
    if (number % 4)
        NANOLAP_PROBE(booked);
    else
        NANOLAP_PROBE(matched);
    if (is_slow)
        nanosleep(&(struct timespec){0, SLOW_NS}, NULL);
    NANOLAP_PROBE(encoded);
    NANOLAP_END(sent);
}

static void *run_second(void *unused)
{
    for (int burst = 0; burst < BURSTS; burst++) {
        for (uint64_t i = 0; i < burst_size; i++)
            transact(burst == BURSTS / 2 && !i);
        due.tv_nsec += 1000000000 / BURSTS;
        due.tv_sec += due.tv_nsec / 1000000000;
        due.tv_nsec %= 1000000000;
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL);
    }
    return unused;
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return fputs("usage: paced MILLIONS SECONDS [handoff]\n", stderr), 2;
    burst_size = (uint64_t)(strtod(argv[1], NULL) * 1e6 / BURSTS / POINTS);
    hands_off = argc > 3;
    clock_gettime(CLOCK_MONOTONIC, &due);
    for (long left = strtol(argv[2], NULL, 10); left > 0; left--) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, run_second, NULL) != 0 || pthread_join(thread, NULL) != 0)
            return 1;
    }
    return 0;
}
