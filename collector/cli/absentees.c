#include "cli/absentees.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "report/term.h"
#include "runtime/control.h"

int absentees_listen(const char *pool_name)
{
    struct sockaddr_un address;
    const socklen_t bytes = control_absence_address(pool_name, &address);
    const int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0 || bind(fd, (const void *)&address, bytes) == 0)
        return fd;
    close(fd);
    return -1;
}

static const char *remedy(int code)
{
    return code == ENOMEM   ? "Raise its limit on address space, or lower --buffer."
           : code == EPROTO ? "It is linked with another release of libnanolap."
                            : "A wrapper that changes user or namespace must keep the descriptors "
                              "that it inherits: put 'nanolap record' after the wrapper.";
}

int absentees_review(int fd, struct error *error)
{
    struct control_absence first;
    if (recv(fd, &first, sizeof(first), 0) != sizeof(first))
        return 0;
    first.name[sizeof(first.name) - 1] = 0;
    const bool has_more = recv(fd, NULL, 0, 0) >= 0;
    return error_set(error, EACCES, "%s%s could not map the rings, and went unrecorded: %s. %s",
                     term_text(first.name, TERM_COLUMNS).text, has_more ? " and others" : "",
                     strerror(first.code), remedy(first.code));
}
