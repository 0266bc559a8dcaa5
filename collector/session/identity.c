#include "session/identity.h"

#include <dirent.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "runtime/control.h"
#include "runtime/system.h"

uint32_t identity_own_id(uint32_t pid, uint32_t tid)
{
    char status[8192];
    system_read(status, sizeof(status), "/proc/%u/task/%u/status", pid, tid);
    char *line = strstr(status, "\nNSpid:");
    if (!line)
        return *status ? tid : 0;
    *strchrnul(line + 1, '\n') = 0;
    const char *last = strrchr(line, '\t');
    return last ? (uint32_t)strtoul(last, NULL, 10) : 0;
}

static int by_distance(const void *a, const void *b, void *guess)
{
    const int64_t to = *(const uint32_t *)guess;
    const int64_t first = llabs(*(const uint32_t *)a - to),
                  second = llabs(*(const uint32_t *)b - to);
    return (first > second) - (first < second);
}

/* Among processes if `pid` is 0, else among its threads. Each candidate costs a file's reading, so
 * those nearest to the guess go first. */
static uint32_t find(uint32_t pid, uint64_t pid_namespace, uint32_t own_id, uint32_t guess)
{
    char name[32];
    snprintf(name, sizeof(name), pid ? "/proc/%u/task" : "/proc", pid);
    DIR *folder = opendir(name);
    if (!folder)
        return 0;
    ARRAY(uint32_t) ids = {0};
    for (const struct dirent *entry; (entry = readdir(folder));) {
        const uint32_t id = (uint32_t)strtoul(entry->d_name, NULL, 10);
        if (id && !ARRAY_PUSH(ids, id))
            break;
    }
    closedir(folder);
    if (ids.count)
        qsort_r(ids.items, ids.count, sizeof(*ids.items), by_distance, &guess);
    uint32_t found = 0;
    for (size_t i = 0; i < ids.count && !found; i++) {
        const uint32_t id = ids.items[i];
        snprintf(name, sizeof(name), "%u", id);
        if ((pid || control_namespace(name) == pid_namespace) &&
            identity_own_id(pid ? pid : id, id) == own_id)
            found = id;
    }
    free(ids.items);
    return found;
}

uint32_t identity_find_process(uint64_t pid_namespace, uint32_t own_pid)
{
    return find(0, pid_namespace, own_pid, UINT32_MAX);
}

uint32_t identity_find_thread(uint32_t pid, uint32_t own_tid, uint32_t guess)
{
    return find(pid, 0, own_tid, guess);
}

bool identity_exists(uint32_t pid, uint32_t tid)
{
    if ((pid_t)pid <= 0 || (pid_t)tid < 0)
        return false;
    return (tid ? tgkill((pid_t)pid, (pid_t)tid, 0) : kill((pid_t)pid, 0)) == 0 || errno != ESRCH;
}
