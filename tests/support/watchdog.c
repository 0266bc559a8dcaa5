#include "tests/support/watchdog.h"

#include <criterion/criterion.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *volatile doing;
static void (*volatile at_end)(void);
static unsigned limit_seconds;

void watchdog_doing(const char *text)
{
    doing = text;
}

void watchdog_at_end(void (*clean_up)(void))
{
    at_end = clean_up;
}

/* The test may be stuck holding any lock, but glibc's snprintf() and strtol() take none here.
 * NOLINTBEGIN(bugprone-signal-handler) */

/* One of the main thread's, which starts the commands and is given the orphans; or 0. */
static pid_t first_child(void)
{
    char path[64], list[16] = "";
    snprintf(path, sizeof(path), "/proc/self/task/%d/children", getpid());
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return 0;
    const ssize_t size = read(file, list, sizeof(list) - 1);
    close(file);
    return size > 0 ? (pid_t)strtol(list, NULL, 10) : 0;
}

/* The children of each child that dies become ours, so this reaches daemons too. */
static void end_test(void)
{
    for (pid_t child; (child = first_child()) > 0 && kill(child, SIGKILL) == 0;)
        waitpid(child, NULL, 0);
    if (at_end)
        at_end();
}

static void time_out(int number)
{
    (void)number;
    char text[4096];
    const struct criterion_test *test = criterion_current_test;
    snprintf(text, sizeof(text), "%s::%s timed out after %u s, in: %.3000s\n",
             test ? test->category : "", test ? test->name : "", limit_seconds,
             doing ? doing : "its own code");
    (void)!write(STDERR_FILENO, text, strlen(text));
    end_test();
    raise(SIGKILL);
}
/* NOLINTEND(bugprone-signal-handler) */

/* Each test has a process of its own, which Criterion marks with BXFI_MAP. */
__attribute__((constructor(101))) static void watchdog_start(void)
{
    const char *seconds = getenv("NANOLAP_TEST_SECONDS");
    if (!getenv("BXFI_MAP"))
        return;
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    atexit(end_test);
    limit_seconds = seconds ? (unsigned)strtoul(seconds, NULL, 10) : 0;
    signal(SIGALRM, time_out);
    alarm(limit_seconds);
}
