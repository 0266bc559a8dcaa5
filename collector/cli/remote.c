#include "cli/remote.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "runtime/control.h"
#include "runtime/system.h"
#include "session/identity.h"

enum { STARTUP_NS = 1000000000, RETRY_US = 1000, REPLY_SECONDS = 5, SNAPSHOT_SECONDS = 20 };

const struct option_spec remote_options[] = {
    {"pid", 'p', "PID", "a live process that was started by 'run' or 'record', or that listens"},
    {"socket", 0, "PATH", "reach it at the path that was in its NANOLAP_SOCKET"},
    {0},
};

static struct control_packet packet;

/* Abstract addresses belong to a network namespace. Only root can enter another. */
static int socket_beside(pid_t pid)
{
    char path[64];
    snprintf(path, sizeof(path), "/proc/%d/ns/net", pid);
    const int ours = open("/proc/thread-self/ns/net", O_RDONLY | O_CLOEXEC);
    const int theirs = open(path, O_RDONLY | O_CLOEXEC);
    const bool entered = ours >= 0 && theirs >= 0 && setns(ours, CLONE_NEWNET) == 0 &&
                         setns(theirs, CLONE_NEWNET) == 0;
    const int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (entered)
        setns(ours, CLONE_NEWNET);
    if (ours >= 0)
        close(ours);
    if (theirs >= 0)
        close(theirs);
    return fd;
}

/* Anyone can take an abstract address, so the other end must be the process that was asked for. */
static int dial(pid_t pid, const struct sockaddr_un *address, socklen_t bytes)
{
    const int fd = socket_beside(pid);
    if (fd < 0)
        return -errno;
    const struct timeval patience = {.tv_sec = REPLY_SECONDS};
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience));
    struct ucred peer = {0};
    const int status =
        connect(fd, (const void *)address, bytes) != 0 ||
                getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof(peer)}) != 0
            ? -errno
        : peer.pid != pid ? -ECONNREFUSED
                          : fd;
    if (status < 0)
        close(fd);
    return status;
}

static int dial_path(pid_t pid, const char *root, const char *path, uint32_t own_pid)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof(address.sun_path), "%s%s", root, path);
    const int fd = dial(pid, &address, sizeof(address));
    if (fd != -ECONNREFUSED && fd != -ENOENT)
        return fd;
    snprintf(address.sun_path, sizeof(address.sun_path), "%s%s.%u", root, path, own_pid);
    return dial(pid, &address, sizeof(address));
}

/* The path in the process's own environment, in its own view of the files. */
static int dial_named(pid_t pid, uint32_t own_pid)
{
    char place[64], *entry = NULL;
    snprintf(place, sizeof(place), "/proc/%d/environ", pid);
    FILE *environment = fopen(place, "re");
    int fd = -ECONNREFUSED;
    for (size_t size = 0; fd < 0 && environment && getdelim(&entry, &size, 0, environment) > 0;) {
        if (strncmp(entry, SOCKET_VARIABLE "=", sizeof(SOCKET_VARIABLE)) != 0)
            continue;
        const char *path = entry + sizeof(SOCKET_VARIABLE);
        snprintf(place, sizeof(place), *path == '/' ? "/proc/%d/root" : "/proc/%d/cwd/", pid);
        fd = dial_path(pid, place, path, own_pid);
    }
    if (environment)
        fclose(environment);
    free(entry);
    return fd;
}

static int dial_process(const struct remote *remote)
{
    const pid_t pid = remote->pid;
    const uint32_t own_pid = identity_own_id((uint32_t)pid, (uint32_t)pid);
    if (remote->socket_path)
        return dial_path(pid, "", remote->socket_path, own_pid);
    char name[16];
    snprintf(name, sizeof(name), "%d", pid);
    /* A process that has changed its user hides its namespace; one without /proc does not know it.
     */
    const uint64_t namespaces[] = {control_namespace(name), control_namespace("self"), 0};
    for (size_t i = 0; i < COUNT_OF(namespaces); i++) {
        struct sockaddr_un address;
        const int fd = dial(pid, &address, control_address(namespaces[i], own_pid, &address));
        if (fd != -ECONNREFUSED)
            return fd;
    }
    return dial_named(pid, own_pid);
}

bool remote_has_exited(const struct remote *remote)
{
    const pid_t pid = remote->pid;
    char status[8192];
    system_read(status, sizeof(status), "/proc/%d/status", pid);
    return !identity_exists((uint32_t)pid, 0) ||
           (strstr(status, "State:\tZ") && strstr(status, "Threads:\t1\n"));
}

/* Reports and `top -H` show thread ids, which look like pids. */
static long process_of(pid_t id)
{
    static const char label[] = "\nTgid:";
    char status[512];
    system_read(status, sizeof(status), "/proc/%d/status", id);
    const char *field = strstr(status, label);
    return field ? strtol(field + strlen(label), NULL, 10) : id;
}

static int silent(pid_t pid, struct error *error)
{
    return error_set(error, ETIMEDOUT, "process %d did not answer in %d s. Is it stopped?", pid,
                     REPLY_SECONDS);
}

static int not_listening(pid_t pid, struct error *error)
{
    char name[32] = "", children[32] = "";
    system_read(name, sizeof(name), "/proc/%d/comm", pid);
    if (strcmp(name, "nanolap") != 0)
        return error_set(error, ECONNREFUSED,
                         "process %d is not listening. It must have probes, and be started "
                         "with 'nanolap run -- COMMAND' or call nanolap_listen().",
                         pid);
    system_read(children, sizeof(children), "/proc/%d/task/%d/children", pid, pid);
    children[strcspn(children, " ")] = 0;
    return error_set(error, ECONNREFUSED,
                     "process %d is nanolap itself. Name the process that it records%s%s.", pid,
                     *children ? ", as in -p " : "", children);
}

int remote_open(struct remote *remote, const struct arguments *arguments, struct error *error)
{
    int64_t pid = 0;
    const int status = option_integer(arguments, "pid", 1, INT_MAX, &pid, error);
    *remote = (struct remote){-1, (pid_t)pid, option_text(arguments, "socket", NULL)};
    if (status < 0 || !pid)
        return status < 0 ? status : error_set(error, EINVAL, "name a process with -p PID");
    const long process = process_of(remote->pid);
    if (process != pid)
        return error_set(error, EINVAL, "%d is a thread of process %ld: use -p %ld", remote->pid,
                         process, process);
    const int64_t until_ns = clock_ns(CLOCK_MONOTONIC) + STARTUP_NS;
    while ((remote->fd = dial_process(remote)) < 0) {
        if (remote_has_exited(remote))
            return error_set(error, ESRCH, "there is no process %d", remote->pid);
        if (remote->fd == -EAGAIN)
            return silent(remote->pid, error);
        if (remote->fd != -ECONNREFUSED && remote->fd != -ENOENT)
            return error_set(error, -remote->fd, "cannot reach process %d: %s", remote->pid,
                             strerror(-remote->fd));
        if (clock_ns(CLOCK_MONOTONIC) > until_ns)
            return not_listening(remote->pid, error);
        usleep(RETRY_US);
    }
    return 0;
}

void remote_close(struct remote *remote)
{
    if (remote->fd >= 0)
        close(remote->fd);
    remote->fd = -1;
}

static int explain(const struct remote *remote, int status, struct error *error)
{
    const pid_t pid = remote->pid;
    switch (-status) {
    case EAGAIN:
        return silent(pid, error);
    case EPIPE:
    case ECONNRESET:
        if (remote_has_exited(remote))
            return error_set(error, ESRCH, "process %d has exited", pid);
        return error_set(error, EACCES,
                         "process %d refused the connection. Only its own user and root may "
                         "control it.",
                         pid);
    case EBUSY:
        return error_set(error, EBUSY, "process %d is already being recorded", pid);
    case EPERM:
        return error_set(error, EPERM, "cannot toggle probes in process %d: " PATCH_REFUSED, pid);
    case ENODATA:
        return error_set(error, ENODATA,
                         "process %d is not being recorded. A snapshot is taken by 'nanolap record "
                         "--keep EXPR -p %d'.",
                         pid, pid);
    case ENOMEDIUM:
        return error_set(error, ENOMEDIUM,
                         "process %d is not under a flight recorder, which 'record --keep' starts",
                         pid);
    case EPROTO:
        return error_set(error, EPROTO, "process %d runs another version of nanolap", pid);
    default:
        return error_set(error, -status, "process %d could not do it: %s", pid, strerror(-status));
    }
}

/* Sends `packet`, and leaves the reply in it. */
static int ask(struct remote *remote, enum control_verb verb, int fd, struct error *error)
{
    packet.code = verb;
    int status = control_send(remote->fd, &packet, fd);
    if (status == 0)
        status = control_receive(remote->fd, &packet, &fd);
    if (status == 0 && fd >= 0)
        close(fd);
    status = status < 0 ? status : packet.code;
    return status < 0 ? explain(remote, status, error) : status;
}

int remote_list(struct remote *remote, struct probe_list *list, struct error *error)
{
    packet.number = 0;
    for (uint32_t asked = 0; !asked || packet.number >= asked;) {
        asked = packet.number + 1;
        packet.size = 0;
        const int status = ask(remote, CONTROL_LIST, -1, error);
        if (status < 0)
            return status;
        struct probe probe;
        for (size_t at = 0, used;
             (used = probe_unpack(packet.bytes + at, packet.size - at, &probe)); at += used)
            probe_list_add(list, &probe, probe.enabled ? STATE_ON : STATE_OFF);
    }
    probe_list_sort(list);
    return 0;
}

int remote_toggle(struct remote *remote, const char *patterns, size_t bytes, bool enable,
                  struct error *error)
{
    if (bytes > CONTROL_BYTES_MAX)
        return error_set(error, E2BIG, "the patterns take more than %d KiB; use wider ones",
                         CONTROL_BYTES_MAX >> 10);
    memcpy(packet.bytes, patterns, bytes);
    packet.size = (uint32_t)bytes;
    return ask(remote, enable ? CONTROL_ENABLE : CONTROL_DISABLE, -1, error);
}

int remote_attach(struct remote *remote, struct pool_source source, struct error *error)
{
    packet.size = 0;
    packet.number = (uint32_t)source.shm_id;
    return ask(remote, CONTROL_ATTACH, source.fd, error);
}

int remote_detach(struct remote *remote, struct error *error)
{
    packet.size = 0;
    return ask(remote, CONTROL_DETACH, -1, error);
}

int remote_snapshot(struct remote *remote, struct error *error)
{
    const int64_t until_ns = clock_ns(CLOCK_MONOTONIC) + SNAPSHOT_SECONDS * INT64_C(1000000000);
    packet.size = 0;
    int status = ask(remote, CONTROL_SNAPSHOT, -1, error);
    while (status == 0 && clock_ns(CLOCK_MONOTONIC) < until_ns) {
        usleep(10 * RETRY_US);
        status = ask(remote, CONTROL_SNAPSHOT_DONE, -1, error);
    }
    return status ? MIN(status, 0)
                  : error_set(error, ETIMEDOUT,
                              "the recorder of process %d took no snapshot in %d s. Is it stopped?",
                              remote->pid, SNAPSHOT_SECONDS);
}
