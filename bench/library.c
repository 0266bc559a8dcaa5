/* Times each call of nanolap_session.h. Prints a name and a figure on each line, between tabs. */
#include <nanolap.h>
#include <nanolap_session.h>

#include "bench/probe/timing.h"

enum { ROUNDS = 41, FAST_CALLS = 1000, BURST = 1000000 };

static int64_t delivered;

static void need(int status)
{
    if (status == 0)
        return;
    fprintf(stderr, "library: %s\n", nanolap_error());
    exit(2);
}

static double now_us(void)
{
    return (double)clock_ns(CLOCK_MONOTONIC) / 1e3;
}

#define ELAPSED_US(...)                   \
    ({                                    \
        const double began_us = now_us(); \
        __VA_ARGS__;                      \
        now_us() - began_us;              \
    })

/* The median of `call`, each time after `before`. */
#define TIME(name, before, call)                             \
    do {                                                     \
        double us[ROUNDS];                                   \
        for (int round = 0; round < ROUNDS; round++) {       \
            before;                                          \
            us[round] = ELAPSED_US(need(call));              \
        }                                                    \
        printf("%s\t%f\n", name, quantile(us, ROUNDS, 0.5)); \
    } while (0)

static void transact(int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        NANOLAP_BEGIN(received);
        NANOLAP_DATA(decoded, i);
        NANOLAP_PROBE(checked);
        NANOLAP_END(sent);
    }
}

static void count(const struct nanolap_timeline *timeline, void *unused)
{
    (void)unused;
    delivered += (int64_t)timeline->point_count;
}

/* A thousand calls take as many microseconds as one takes nanoseconds. */
#define THOUSAND(call)                       \
    ({                                       \
        for (int i = 0; i < FAST_CALLS; i++) \
            (void)(call);                    \
        0;                                   \
    })

static void time_readers(const struct nanolap_timeline *timeline, void *unused)
{
    (void)unused;
    int64_t delta;
    struct nanolap_os_state state;
    TIME("counter", , THOUSAND(nanolap_counter(timeline, "page-faults", 0, 3, &delta)));
    TIME("os_state", , THOUSAND(nanolap_os_state(timeline, 0, 3, &state)));
}

static int64_t others_cpu_ns(void)
{
    return clock_ns(CLOCK_PROCESS_CPUTIME_ID) - clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

static void time_recording(void)
{
    const struct nanolap_options options = {.path = "library.lap", .callback = count};
    TIME("start", nanolap_stop(), nanolap_start(&options));
    TIME("stop", (nanolap_start(&options), transact(100)), nanolap_stop());
    need(nanolap_start(&options));
    TIME("flush", transact(100), nanolap_flush());
    TIME("statistics", , nanolap_statistics(&(struct nanolap_statistics){.size = 32}));
    TIME("enable", need(nanolap_disable("checked")), nanolap_enable("checked"));
    TIME("disable", need(nanolap_enable("checked")), nanolap_disable("checked"));
    TIME("prepare_thread", , THOUSAND(nanolap_prepare_thread()));
    TIME("error", , THOUSAND(nanolap_error()));
    need(nanolap_enable("checked"));
    double rates[5];
    for (size_t i = 0; i < 5; i++) {
        delivered = 0;
        const int64_t before_ns = others_cpu_ns();
        transact(BURST);
        need(nanolap_flush());
        rates[i] = 1e3 * (double)delivered / (double)(others_cpu_ns() - before_ns);
    }
    printf("rate\t%f\n", quantile(rates, 5, 0.5));
    need(nanolap_stop());
}

int main(void)
{
    time_recording();
    need(nanolap_start(&(struct nanolap_options){.keep = "total > 1s"}));
    TIME("snapshot", transact(100), nanolap_snapshot());
    need(nanolap_stop());
    need(nanolap_start(
        &(struct nanolap_options){.callback = time_readers, .counters = "page-faults"}));
    need(nanolap_prepare_thread() ?: nanolap_flush() ?: nanolap_flush());
    transact(1);
    need(nanolap_stop());
    printf("listen\t%f\n", ELAPSED_US(need(nanolap_listen())));
}
