#include "runtime/host/doors.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/control.h"

enum { BACKLOG = 64 };

static struct sockaddr_un abstract, named = {.sun_family = AF_UNIX};
static socklen_t abstract_bytes;
static char wanted_path[SOCKET_PATH_MAX + 1];
static _Atomic pid_t path_owner;

void doors_set_path(const char *path)
{
    if (path && strlen(path) < sizeof(wanted_path))
        memcpy(wanted_path, path, strlen(path) + 1);
}

static int socket_new(void)
{
    return socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
}

static int knock(const struct sockaddr_un *address, socklen_t bytes)
{
    const int fd = socket_new();
    const int status = fd >= 0 && connect(fd, (const void *)address, bytes) == 0 ? 0 : -errno;
    if (fd >= 0)
        close(fd);
    return status;
}

static int open_at(const struct sockaddr_un *address, socklen_t bytes)
{
    const int fd = socket_new();
    if (fd >= 0 && bind(fd, (const void *)address, bytes) == 0 && listen(fd, BACKLOG) == 0)
        return fd;
    const int status = -errno;
    if (fd >= 0)
        close(fd);
    return status;
}

/* A socket that a dead process left is replaced. Nothing else is. */
static int open_named(bool with_pid)
{
    struct stat about;
    snprintf(named.sun_path, sizeof(named.sun_path), with_pid ? "%s.%d" : "%s", wanted_path,
             getpid());
    if (lstat(named.sun_path, &about) == 0 && S_ISSOCK(about.st_mode) &&
        knock(&named, sizeof(named)) == -ECONNREFUSED)
        unlink(named.sun_path);
    const int fd = open_at(&named, sizeof(named));
    path_owner = fd >= 0 ? getpid() : 0;
    return fd;
}

int doors_open(struct pollfd doors[DOOR_COUNT])
{
    abstract_bytes = control_address(control_namespace("self"), (uint32_t)getpid(), &abstract);
    const int first = open_at(&abstract, abstract_bytes);
    int second = *wanted_path ? open_named(false) : -ENOENT;
    if (second == -EADDRINUSE)
        second = open_named(true);
    doors[0] = (struct pollfd){.fd = first, .events = POLLIN};
    doors[1] = (struct pollfd){.fd = second, .events = POLLIN};
    return first < 0 && second < 0 ? first : 0;
}

int doors_accept(int door)
{
    const int fd = accept4(door, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (fd < 0)
        return -1;
    struct ucred peer;
    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof(peer)}) == 0 &&
        (peer.uid == 0 || peer.uid == geteuid()))
        return fd;
    close(fd);
    return -1;
}

int doors_knock(void)
{
    return knock(&abstract, abstract_bytes);
}

void doors_remove(void)
{
    if (path_owner == getpid())
        unlink(named.sun_path);
}
