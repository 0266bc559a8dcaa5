#include "runtime/host/environment.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/control.h"
#include "runtime/host/doors.h"
#include "runtime/host/switchboard.h"

static char pool_name[64];
static bool is_read;
static enum { LISTEN_IF_RECORDED, LISTEN_ALWAYS, LISTEN_NEVER } listening;

/* TSan stops checking the forked child of a process with two threads, and kills it if it starts
 * one. So its hosts get ours only if they ask. */
extern void __tsan_init(void) __attribute__((weak));

void environment_read(void)
{
    if (is_read)
        return;
    is_read = true;
    const char *name = secure_getenv(POOL_VARIABLE), *path = secure_getenv(SOCKET_VARIABLE);
    snprintf(pool_name, sizeof(pool_name), "%s", name ? name : "");
    const char *wish = secure_getenv(LISTEN_VARIABLE);
    if (wish || __tsan_init)
        listening = wish && strcmp(wish, "0") != 0 ? LISTEN_ALWAYS : LISTEN_NEVER;
    doors_set_path(path);
}

bool environment_wants_listener(bool is_recorded)
{
    return listening == LISTEN_IF_RECORDED ? is_recorded : listening == LISTEN_ALWAYS;
}

static bool is_pool(const struct stat *about, uint64_t inode)
{
    return S_ISREG(about->st_mode) && about->st_ino == inode && about->st_nlink == 0;
}

/* A wrapper may have closed the inherited descriptor, or put something else there. */
static int attach_file(int fd, long recorder, uint64_t inode)
{
    struct stat about;
    if (fstat(fd, &about) == 0 && is_pool(&about, inode))
        return switchboard_attach((struct pool_source){.fd = fd});
    char path[64];
    snprintf(path, sizeof(path), "/proc/%ld/fd/%d", recorder, fd);
    errno = ENOENT;
    fd = stat(path, &about) == 0 && is_pool(&about, inode) ? open(path, O_RDWR | O_CLOEXEC) : -1;
    if (fd < 0)
        return -errno;
    const int status = switchboard_attach((struct pool_source){.fd = fd});
    close(fd);
    return status;
}

static int attach_named(void)
{
    char *at = pool_name;
    if (strncmp(at, "shm:", 4) == 0)
        return switchboard_attach((struct pool_source){-1, (int)strtol(at + 4, NULL, 10)});
    const int fd = (int)strtol(at, &at, 10);
    const long recorder = strtol(at + (*at == ':'), &at, 10);
    return attach_file(fd, recorder, strtoull(at + (*at == ':'), NULL, 10));
}

static void report_absence(int code)
{
    struct control_absence absence = {.code = code};
    strncat(absence.name, program_invocation_short_name, sizeof(absence.name) - 1);
    struct sockaddr_un address;
    const socklen_t bytes = control_absence_address(pool_name, &address);
    const int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0)
        return;
    sendto(fd, &absence, sizeof(absence), MSG_NOSIGNAL, (const void *)&address, bytes);
    close(fd);
}

bool environment_attach(void)
{
    const int status = *pool_name ? attach_named() : 0;
    const bool is_attached = switchboard_review() != NULL;
    if (!is_attached && status < 0 && status != -ESRCH) /* which means that it is over */
        report_absence(-status);
    return is_attached;
}
