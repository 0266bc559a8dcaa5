/* What is wrong with this machine's set-up, and how to mend it. */
#pragma once

#include <limits.h>
#include <stdbool.h>

#include "base/error.h"

/* What only trying can show. Each status is 0 or -errno. */
struct trials {
    bool clock_kept_pace;
    double resolution_ns;
    int proc_mem, mprotect; /* the two ways to change code */
    int os_events, counters, runtime;
    struct error os_events_error, counters_error, runtime_error;
    char runtime_path[PATH_MAX];
};

enum health {
    HEALTH_OK,
    HEALTH_UNKNOWN,
    HEALTH_ADVICE,  /* times would be steadier, or explained better */
    HEALTH_WARNING, /* times may be wrong, or a part of nanolap is out of use */
    HEALTH_PROBLEM, /* recording fails */
};

struct diagnosis {
    const char *check;
    enum health health;
    char finding[1024];
    const char *remedy; /* NULL only if all is well */
};

enum { CHECK_COUNT = 8 };

/* All but the runtime's. It takes about 8 ms. */
void trials_run(struct trials *trials);
/* `root` is the folder that holds proc and sys: "" for this machine's. */
void doctor_examine(const char *root, const struct trials *trials,
                    struct diagnosis diagnoses[CHECK_COUNT]);

void doctor_print_text(const struct diagnosis diagnoses[CHECK_COUNT]);
void doctor_print_json(const struct diagnosis diagnoses[CHECK_COUNT]);
