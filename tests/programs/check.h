/* For programs that are tests in themselves: each runs the case that its first argument names. */
#pragma once

#include <nanolap.h>
#include <nanolap_session.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static inline void check_at(bool holds, const char *text, int line)
{
    if (holds)
        return;
    fprintf(stderr, "line %d: %s is false; last error: %s\n", line, text, nanolap_error());
    _exit(1);
}

#define CHECK(...) check_at((__VA_ARGS__), #__VA_ARGS__, __LINE__)
#define START(...) \
    nanolap_start(&(struct nanolap_options){sizeof(struct nanolap_options), __VA_ARGS__})

struct test_case {
    const char *name;
    void (*run)(void);
};

#define CASE(name)  \
    {               \
#name, name \
    }

/* The list ends with zeros. */
static inline int run_case(const struct test_case *cases, const char *name)
{
    alarm(120);
    while (cases->name && strcmp(cases->name, name) != 0)
        cases++;
    if (cases->run)
        cases->run();
    return !cases->run;
}

static inline void transact(int64_t first, int64_t count)
{
    for (int64_t i = first; i < first + count; i++) {
        NANOLAP_BEGIN(received);
        NANOLAP_DATA(decoded, i);
        NANOLAP_END(sent);
    }
}

static inline struct nanolap_statistics statistics(void)
{
    struct nanolap_statistics counted = {.size = sizeof(counted)};
    CHECK(nanolap_statistics(&counted) == 0);
    return counted;
}

static inline void count_timeline(const struct nanolap_timeline *timeline, void *count)
{
    (void)timeline;
    ++*(_Atomic int64_t *)count;
}

static inline void reap(pid_t child)
{
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}
