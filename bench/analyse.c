/* Times a command that analyses a trace, with its output thrown away:
 *
 *     analyse EVENTS COMMAND...
 *
 * and prints, from the median of three runs, the elapsed nanoseconds an event, the same in bare
 * clock reads, the peak memory in MiB, and the CPU time of all threads in nanoseconds an event. */
#include <fcntl.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { RUNS = 3 };

struct run {
    double elapsed_ns, cpu_ns, mib;
};

static double now_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static double clock_read_ns(void)
{
    enum { READS = 1 << 20 };
    const double start = now_ns(CLOCK_PROCESS_CPUTIME_ID);
    for (int i = 0; i < READS; i++) {
#if defined(__x86_64__)
        __asm__ volatile("rdtsc" ::: "rax", "rdx");
#else
        __asm__ volatile("mrs x9, cntvct_el0" ::: "x9");
#endif
    }
    return (now_ns(CLOCK_PROCESS_CPUTIME_ID) - start) / READS;
}

static double timeval_ns(struct timeval time)
{
    return (double)time.tv_sec * 1e9 + (double)time.tv_usec * 1e3;
}

static bool run_once(char **command, struct run *run)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    const double start = now_ns(CLOCK_MONOTONIC);
    pid_t child;
    int status = posix_spawnp(&child, *command, &actions, NULL, command, environ);
    posix_spawn_file_actions_destroy(&actions);
    struct rusage usage;
    if (status || wait4(child, &status, 0, &usage) < 0 || status)
        return false;
    *run = (struct run){now_ns(CLOCK_MONOTONIC) - start,
                        timeval_ns(usage.ru_utime) + timeval_ns(usage.ru_stime),
                        (double)usage.ru_maxrss / 1024};
    return true;
}

static int by_time(const void *a, const void *b)
{
    const struct run *left = a, *right = b;
    return (left->elapsed_ns > right->elapsed_ns) - (left->elapsed_ns < right->elapsed_ns);
}

int main(int argc, char **argv)
{
    const double events = argc > 2 ? strtod(argv[1], NULL) : 0, read_ns = clock_read_ns();
    if (!(events > 0))
        return fputs("usage: analyse EVENTS COMMAND...\n", stderr), 2;
    struct run runs[RUNS];
    for (size_t i = 0; i < RUNS; i++)
        if (!run_once(argv + 2, &runs[i]))
            return fprintf(stderr, "analyse: %s failed\n", argv[2]), 2;
    qsort(runs, RUNS, sizeof(*runs), by_time);
    const struct run *median = &runs[RUNS / 2];
    const double ns = median->elapsed_ns / events;
    printf("%.2f %.2f %.1f %.2f\n", ns, 2 * ns / (read_ns + clock_read_ns()), median->mib,
           median->cpu_ns / events);
    return 0;
}
