/* storm N  N transactions, while two nesting handlers fire probes too, 50,000 times a second in all
 * jump N   transactions until a handler has left them by siglongjmp N times
 * own N    takes N signals by sigwait, which a thread that did not block them would take instead
 * doom N   transactions until a SIGKILL after N ns; the file `progress` holds how many were whole
 */
#include <fcntl.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <time.h>

#include "host.h"

enum { PERIOD_NS = 40000, JUMP_PERIOD_NS = 100000, RECOVERY_US = 300000, BILLION = 1000000000 };

static atomic_long handled;
static sigjmp_buf escape;

static timer_t start_timer(int number, long first_ns, long period_ns)
{
    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = number};
    const struct itimerspec times = {{0, period_ns}, {first_ns / BILLION, first_ns % BILLION}};
    REQUIRE(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0 &&
            timer_settime(timer, 0, &times, NULL) == 0);
    return timer;
}

static void interrupt(int number)
{
    NANOLAP_DATA2(interrupted, number, -number);
    NANOLAP_PROBE(leaving);
    handled++;
}

static void storm(long transactions)
{
    signal(SIGUSR1, interrupt);
    signal(SIGUSR2, interrupt);
    timer_t first = start_timer(SIGUSR1, 1, PERIOD_NS);
    timer_t second = start_timer(SIGUSR2, 1, PERIOD_NS + 7);
    work(transactions);
    timer_delete(first);
    timer_delete(second);
    tell("fired", 2 * handled);
    tell("signals", handled);
}

static void leave(int number)
{
    NANOLAP_DATA(jumping, number);
    handled++;
    siglongjmp(escape, 1); /* NOLINT(bugprone-signal-handler) */
}

/* A probe that was left part of the way through has not fired, so the count is a range. */
static void jump(long jumps)
{
    static volatile long whole;
    static timer_t timer;
    signal(SIGALRM, leave);
    if (!sigsetjmp(escape, 1))
        timer = start_timer(SIGALRM, JUMP_PERIOD_NS, JUMP_PERIOD_NS);
    while (handled < jumps) {
        NANOLAP_DATA(spinning, whole);
        whole++;
    }
    signal(SIGALRM, SIG_IGN);
    timer_delete(timer);
    tell("whole", whole);
    tell("jumps", handled);
    usleep(RECOVERY_US);
    work(jumps);
}

static void own(long signals)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    const int numbers[] = {SIGTERM, SIGINT, SIGHUP, SIGUSR1, SIGPROF, SIGPIPE, SIGRTMIN};
    for (long i = 0; i < signals; i++) {
        int taken;
        REQUIRE(kill(getpid(), numbers[i % (sizeof(numbers) / sizeof(*numbers))]) == 0);
        usleep(100);
        REQUIRE(sigwait(&all, &taken) == 0);
        printf("took %d\n", taken);
    }
    work(signals);
}

static void doom(long after_ns)
{
    const int fd = open("progress", O_RDWR | O_CREAT | O_TRUNC, 0600);
    REQUIRE(fd >= 0 && ftruncate(fd, sizeof(long)) == 0);
    volatile long *whole = mmap(NULL, sizeof(long), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    REQUIRE(whole != MAP_FAILED);
    *whole = 0;
    start_timer(SIGKILL, after_ns + 1, 0);
    for (;; ++*whole)
        transact(*whole);
}

int main(int argc, char **argv)
{
    REQUIRE(argc == 3);
    void (*const mode)(long) = strcmp(argv[1], "storm") == 0  ? storm
                               : strcmp(argv[1], "jump") == 0 ? jump
                               : strcmp(argv[1], "own") == 0  ? own
                                                              : doom;
    mode(strtol(argv[2], NULL, 10));
    return 0;
}
