/* From a caller's options, of any release, to a plan for a session. */
#pragma once

#include "metrics/plan.h"
#include "session/api/hosted.h"
#include "session/patterns.h"

struct settings {
    struct nanolap_options given;
    struct hosted_plan plan;
    struct patterns patterns;
    struct counter_plan counters;
    struct session_fact command;
    int cpu; /* or CPU_ANY */
};

/* `given` may be NULL. Whatever the result, call settings_free(). */
int settings_read(struct settings *settings, const struct nanolap_options *given,
                  struct error *error);
void settings_free(struct settings *settings);
