#include "session/identity.h"

#include <dirent.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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

/* Among processes if `pid` is 0, else among its threads. */
static uint32_t find(uint32_t pid, uint64_t pid_namespace, uint32_t own_id)
{
    char path[32];
    snprintf(path, sizeof(path), pid ? "/proc/%u/task" : "/proc", pid);
    DIR *folder = opendir(path);
    uint32_t found = 0;
    for (const struct dirent *entry; folder && !found && (entry = readdir(folder));) {
        const uint32_t id = (uint32_t)strtoul(entry->d_name, NULL, 10);
        if (id && (pid || control_namespace(entry->d_name) == pid_namespace) &&
            identity_own_id(pid ? pid : id, id) == own_id)
            found = id;
    }
    if (folder)
        closedir(folder);
    return found;
}

uint32_t identity_find_process(uint64_t pid_namespace, uint32_t own_pid)
{
    return find(0, pid_namespace, own_pid);
}

uint32_t identity_find_thread(uint32_t pid, uint32_t own_tid)
{
    return find(pid, 0, own_tid);
}

bool identity_exists(uint32_t pid, uint32_t tid)
{
    if ((pid_t)pid <= 0 || (pid_t)tid < 0)
        return false;
    return (tid ? tgkill((pid_t)pid, (pid_t)tid, 0) : kill((pid_t)pid, 0)) == 0 || errno != ESRCH;
}
