/* What `record` and `run` do before they start a command. */
#pragma once

#include <limits.h>

#include "formats/probe_list.h"

/* What can be told from the command's file. A script has none of it. */
struct launch {
    char path[PATH_MAX];
    struct probe_list probes; /* its own, and its libraries' */
    bool is_whole;            /* it loads and runs nothing else, so it can have no more probes */
    bool is_static, has_jemalloc;
    bool new_avoids_malloc; /* C++ with an allocator that has its own operator new */
};

/* Finds the command on the PATH and looks at it. Fails if it is missing, or if it has probes that
 * the runtime could not reach. */
int launch_inspect(struct launch *launch, const char *command, struct error *error);
void launch_free(struct launch *launch);
/* Fails with the likeliest reason why a run of the command brought no probe. */
int launch_explain_silence(const struct launch *launch, char *const *argv, struct error *error);

#define RUNTIME_LIBRARY "libnanolap.so." NANOLAP_SOVERSION

int launch_find_library(const char *library, char path[PATH_MAX], struct error *error);
/* Puts a library of ours in the environment's LD_PRELOAD. */
int launch_preload(const char *library, struct error *error);
int launch_preload_runtime(const struct launch *launch, struct error *error);
/* Returns only if it fails. */
int launch_exec(const struct launch *launch, char *const *argv);
/* Says why the command could not be run. */
int launch_failed(const char *command, int code, struct error *error);
