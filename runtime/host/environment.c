#include "runtime/host/environment.h"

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
static bool is_read, wants_listener;

void environment_read(void)
{
    if (is_read)
        return;
    is_read = true;
    const char *name = secure_getenv(POOL_VARIABLE), *path = secure_getenv(SOCKET_VARIABLE);
    strncat(pool_name, name ? name : "", sizeof(pool_name) - 1);
    wants_listener = secure_getenv(LISTEN_VARIABLE) != NULL;
    doors_set_path(path);
}

bool environment_wants_listener(void)
{
    return wants_listener;
}

static bool is_pool(const struct stat *about, uint64_t inode)
{
    return S_ISREG(about->st_mode) && about->st_ino == inode && about->st_nlink == 0;
}

/* A wrapper may have closed the inherited descriptor, or put something else there. */
static void attach_file(int fd, long recorder, uint64_t inode)
{
    struct stat about;
    if (fstat(fd, &about) == 0 && is_pool(&about, inode)) {
        switchboard_attach((struct pool_source){.fd = fd});
        return;
    }
    char path[64];
    snprintf(path, sizeof(path), "/proc/%ld/fd/%d", recorder, fd);
    fd = stat(path, &about) == 0 && is_pool(&about, inode) ? open(path, O_RDWR | O_CLOEXEC) : -1;
    if (fd < 0)
        return;
    switchboard_attach((struct pool_source){.fd = fd});
    close(fd);
}

bool environment_attach(void)
{
    char *at = pool_name;
    if (strncmp(at, "shm:", 4) == 0) {
        switchboard_attach((struct pool_source){-1, (int)strtol(at + 4, NULL, 10)});
    } else if (*at) {
        const int fd = (int)strtol(at, &at, 10);
        const long recorder = strtol(at + (*at == ':'), &at, 10);
        attach_file(fd, recorder, strtoull(at + (*at == ':'), NULL, 10));
    }
    return switchboard_review() != NULL;
}
