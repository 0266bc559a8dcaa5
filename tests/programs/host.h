/* For the programs that play awkward hosts. Each prints its results, which must be the same with
 * and without a recording, and says on standard error how many events it fired. */
#pragma once

#include <errno.h>
#include <nanolap.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { EVENTS_PER_TRANSACTION = 3, EXIT_BROKEN = 99 };

#define REQUIRE(condition) ((condition) ? (void)0 : give_up(#condition))

__attribute__((noreturn)) static inline void give_up(const char *what)
{
    dprintf(STDERR_FILENO, "failed: %s (%s)\n", what, strerror(errno));
    _exit(EXIT_BROKEN);
}

static inline void tell(const char *what, long count)
{
    dprintf(STDERR_FILENO, "%s %ld\n", what, count);
}

static inline void transact(long value)
{
    NANOLAP_BEGIN(start);
    NANOLAP_DATA(step, value);
    NANOLAP_END(done);
}

static inline void work(long transactions)
{
    unsigned long digest = 0;
    for (long i = 0; i < transactions; i++) {
        transact(i);
        digest = digest * 31 + (unsigned long)i;
    }
    printf("digest %lx\n", digest);
    tell("fired", transactions * EVENTS_PER_TRANSACTION);
}

/* The number after `key` in a file such as /proc/self/status, or -1. */
static inline long status_number(const char *path, const char *key)
{
    FILE *file = fopen(path, "r");
    long number = -1;
    for (char line[256]; file && fgets(line, sizeof(line), file);)
        if (strncmp(line, key, strlen(key)) == 0)
            number = strtol(line + strlen(key), NULL, 10);
    if (file)
        fclose(file);
    return number;
}

/* The pid of the `nanolap record` that started this program, or 0. */
static inline pid_t recorder(void)
{
    return getenv("NANOLAP_POOL") ? getppid() : 0;
}
