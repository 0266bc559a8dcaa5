/* Processes and threads as the kernel shows them to us, which may be from another PID namespace. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The id in its own namespace of the process or thread at /proc/PID/task/TID, or 0. */
uint32_t identity_own_id(uint32_t pid, uint32_t tid);
/* These two go the other way, and return 0 if it is not found. */
uint32_t identity_find_process(uint64_t pid_namespace, uint32_t own_pid);
uint32_t identity_find_thread(uint32_t pid, uint32_t own_tid, uint32_t guess);

/* False only if it is certain that it has ended. A `tid` of 0 asks about the process. */
bool identity_exists(uint32_t pid, uint32_t tid);
