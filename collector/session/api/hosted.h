/* A session inside its own host, and its file. These are jobs for the keeper. */
#pragma once

#include "nanolap_session.h"
#include "runtime/host/runtime.h"
#include "session/api/keeper.h"
#include "session/flight.h"
#include "session/session.h"

struct hosted_plan {
    const struct runtime *runtime;
    struct session_options options; /* but for the output */
    const char *path;               /* or NULL */
    struct flight_options flight;   /* but for the file */
};

extern const struct keeper_duties hosted_duties;

int hosted_start(void *plan, struct error *error);
int hosted_flush(void *unused, struct error *error);
/* These two fill in a struct nanolap_statistics, but for its transactions. */
int hosted_count(void *statistics, struct error *error);
int hosted_stop(void *statistics, struct error *error);

/* Fails if the process is attached to a recording. */
int hosted_check_idle(const struct runtime *runtime, struct error *error);
/* In the child of a fork. */
void hosted_forget(void);
