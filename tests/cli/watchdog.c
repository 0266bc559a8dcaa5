/* The tests' own guard, seen by running one of them in a second runner. */
#include "tests/support/shell.h"

#include <unistd.h>

/* Under the test below it leaves a daemon, and then ends as $WATCHED says. */
Test(watchdog, subject)
{
    if (getenv("WATCHED"))
        sh("setsid -f sh -c 'echo $$ $PWD > \"$LEFT\"; exec sleep 600'; "
           "until [ -s \"$LEFT\" ]; do sleep 0.01; done; $WATCHED");
    cr_assert(getenv("NANOLAP_TEST_SECONDS"), "make must set the limit");
}

static struct result watch(const char *command, int seconds)
{
    const struct result result = sh("LEFT=$PWD/left WATCHED='%s' NANOLAP_TEST_SECONDS=%d "
                                    "/proc/%d/exe --filter watchdog/subject",
                                    command, seconds, getpid());
    sh_ok("read pid folder < left && [ ! -e /proc/$pid ] && [ ! -e $folder ]");
    return result;
}

Test(watchdog, a_hung_test_fails_by_name_and_leaves_nothing)
{
    const struct result result = watch("sleep 600", 3);
    cr_assert_eq(result.status, 1);
    assert_contains(result.err, "watchdog::subject timed out after 3 s, in: setsid");
}

Test(watchdog, a_test_that_ends_leaves_nothing)
{
    cr_assert_eq(watch("true", 60).status, 0);
}
