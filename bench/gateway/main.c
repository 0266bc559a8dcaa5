/* A FIX order gateway under load from its own made-up traders. */
#include <getopt.h>
#include <inttypes.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <time.h>

#include "client.h"
#include "gateway.h"

enum {
    SPINS_BEFORE_YIELD = 2000, /* so that it also runs on one core */
    MESSAGES_PER_CLOCK_READ = 256,
    ROUND_MESSAGES = 10000,
};

static const char usage[] =
    "usage: gateway [--seconds S] [--messages N] [--replies FILE] [--rounds]\n"
    "  --seconds S     stop after this long (1.5, unless --messages is given)\n"
    "  --messages N    stop after this many\n"
    "  --replies FILE  write the FIX replies here (/dev/null)\n"
    "  --rounds        repeat one batch on one thread, and print the best round's nanoseconds a\n"
    "                  message: steady enough to compare two builds\n";

struct options {
    double seconds, messages; /* 0 for no limit */
    const char *replies;
    bool rounds;
};

static struct gateway gateway;
static atomic_bool closing;

static double now_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void idle(unsigned *spins)
{
    if (++*spins % SPINS_BEFORE_YIELD == 0)
        sched_yield();
}

static void *matcher_run(void *unused)
{
    pthread_setname_np(pthread_self(), "matcher");
    while (!atomic_load(&closing))
        for (unsigned spins = 0; !gateway_serve(&gateway) && !atomic_load(&closing);)
            idle(&spins);
    return unused;
}

static void queue_await_empty(void)
{
    for (unsigned spins = 0; queue_length(&gateway.queue);)
        idle(&spins);
}

/* The traders send once the last request has been taken up, so that the queue stays short. */
static int pipeline_run(const struct options *options, FILE *wire)
{
    struct client client;
    client_init(&client);
    gateway_open(&gateway, wire);
    pthread_t matcher;
    if (pthread_create(&matcher, NULL, matcher_run, NULL) != 0)
        return fputs("gateway: cannot start a thread\n", stderr), 1;
    const double start = now_seconds();
    uint64_t sent = 0;
    for (; !options->messages || (double)sent < options->messages; sent++) {
        if (options->seconds && sent % MESSAGES_PER_CLOCK_READ == 0 &&
            now_seconds() - start >= options->seconds)
            break;
        char message[FIX_BYTES_MAX];
        const size_t bytes = client_next(&client, message);
        queue_await_empty();
        gateway_receive(&gateway, message, bytes);
    }
    queue_await_empty();
    atomic_store(&closing, true);
    pthread_join(matcher, NULL);
    const double seconds = now_seconds() - start;
    gateway_close(&gateway);
    printf("gateway: %" PRIu64 " messages in %.2f s, %.0f a second; %" PRIu64 " replies, %" PRIu64
           " shares traded\n",
           sent, seconds, (double)sent / seconds,
           gateway.reports.session.sequence + gateway.rejects.session.sequence,
           gateway.reports.traded_quantity);
    return 0;
}

/* The messages are written beforehand, so that all of the time is the probed code's. */
static int rounds_run(const struct options *options, FILE *wire)
{
    static char messages[(size_t)ROUND_MESSAGES * FIX_BYTES_MAX];
    static size_t starts[ROUND_MESSAGES + 1];
    struct client client;
    client_init(&client);
    for (size_t i = 0; i < ROUND_MESSAGES; i++)
        starts[i + 1] = starts[i] + client_next(&client, messages + starts[i]);
    const double stop = now_seconds() + options->seconds;
    double best = 0;
    do {
        gateway_open(&gateway, wire);
        const double start = now_seconds();
        for (size_t i = 0; i < ROUND_MESSAGES; i++) {
            gateway_receive(&gateway, messages + starts[i], starts[i + 1] - starts[i]);
            gateway_serve(&gateway);
        }
        const double seconds = now_seconds() - start;
        best = best && best < seconds ? best : seconds;
        gateway_close(&gateway);
    } while (now_seconds() < stop);
    printf("%.3f\n", 1e9 * best / ROUND_MESSAGES);
    return 0;
}

static bool positive_read(const char *text, double *number)
{
    char *rest;
    *number = strtod(text, &rest);
    return !*rest && *number > 0;
}

static bool options_read(int argc, char **argv, struct options *options)
{
    static const struct option known[] = {
        {"seconds", required_argument, NULL, 's'}, {"messages", required_argument, NULL, 'm'},
        {"replies", required_argument, NULL, 'o'}, {"rounds", no_argument, NULL, 'r'},
        {"help", no_argument, NULL, '?'},          {0}};
    *options = (struct options){.replies = "/dev/null"};
    for (int code; (code = getopt_long(argc, argv, "", known, NULL)) != -1;) {
        if (code == 'o')
            options->replies = optarg;
        else if (code == 'r')
            options->rounds = true;
        else if (code == '?' ||
                 !positive_read(optarg, code == 's' ? &options->seconds : &options->messages))
            return false;
    }
    if (!options->seconds && !options->messages)
        options->seconds = 1.5;
    return optind == argc;
}

int main(int argc, char **argv)
{
    struct options options;
    if (!options_read(argc, argv, &options))
        return fputs(usage, stderr), 2;
    FILE *wire = fopen(options.replies, "we");
    if (!wire)
        return perror(options.replies), 1;
    const int status = (options.rounds ? rounds_run : pipeline_run)(&options, wire);
    const bool failed = ferror(wire);
    if (fclose(wire) != 0 || failed)
        return perror(options.replies), 1;
    return status;
}
