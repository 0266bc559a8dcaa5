/* What every public call does on its way in and out. */
#pragma once

#include "base/error.h"
#include "runtime/host/runtime.h"

struct call {
    struct error error;
    int host_errno, cancel_state;
};

void call_begin(struct call *call);
/* Keeps the message of a failure for nanolap_error(), and returns `status`. */
int call_end(struct call *call, int status);

int call_runtime(const struct runtime **runtime, struct error *error);
/* Describes a failure to switch probes. */
int call_patch_failed(int status, struct error *error);
