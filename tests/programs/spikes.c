/* spikes COUNT [PAUSE_US]: runs numbered transactions, in bursts of 100 with a pause after each.
 * Each 1,000th sleeps for 3 ms. It stops early once the file "stop" exists. */
#include <nanolap.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void handle(long number)
{
    static const char *const commands[] = {"GET", "SET", "a\"b\\c\nd\xff"};
    NANOLAP_BEGIN(received);
    NANOLAP_DATA(decoded, number);
    NANOLAP_TAG(command, commands[number % 3], strlen(commands[number % 3]));
    NANOLAP_SUSPEND(queued, number);
    NANOLAP_RESUME(dequeued, number);
    {
        NANOLAP_SCOPE(work);
        if (number % 1000 == 999)
            usleep(3000);
    }
    NANOLAP_END(sent);
}

int main(int argc, char **argv)
{
    const long count = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
    const useconds_t pause_us = argc > 2 ? (useconds_t)strtol(argv[2], NULL, 10) : 500;
    for (long number = 0; number < count; number++) {
        handle(number);
        if (number % 100 == 99 && (access("stop", F_OK) == 0 || usleep(pause_us) != 0))
            break;
    }
    return 0;
}
