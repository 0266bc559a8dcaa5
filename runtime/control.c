#include "runtime/control.h"

#include <errno.h>
#include <inttypes.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { HEAD_BYTES = offsetof(struct control_packet, bytes) };

union descriptor_room {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
};

uint64_t control_namespace(const char *process)
{
    char path[64];
    struct stat about;
    snprintf(path, sizeof(path), "/proc/%.32s/ns/pid", process);
    return stat(path, &about) == 0 ? about.st_ino : 0;
}

static socklen_t abstract_address(const char *name, struct sockaddr_un *address)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    return offsetof(struct sockaddr_un, sun_path) + 1 +
           (size_t)snprintf(address->sun_path + 1, sizeof(address->sun_path) - 1, "nanolap/%.64s",
                            name);
}

socklen_t control_address(uint64_t pid_namespace, uint32_t pid, struct sockaddr_un *address)
{
    char name[32];
    snprintf(name, sizeof(name), "%" PRIu64 "/%" PRIu32, pid_namespace, pid);
    return abstract_address(name, address);
}

socklen_t control_absence_address(const char *pool_name, struct sockaddr_un *address)
{
    return abstract_address(pool_name, address);
}

int control_send(int socket, struct control_packet *packet, int fd)
{
    packet->version = CONTROL_VERSION;
    union descriptor_room room = {.bytes = {0}};
    struct msghdr message = {.msg_iov = &(struct iovec){packet, HEAD_BYTES + packet->size},
                             .msg_iovlen = 1};
    if (fd >= 0) {
        room.header = (struct cmsghdr){
            .cmsg_len = CMSG_LEN(sizeof(fd)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
        memcpy(CMSG_DATA(&room.header), &fd, sizeof(fd));
        message.msg_control = &room;
        message.msg_controllen = sizeof(room);
    }
    return TEMP_FAILURE_RETRY(sendmsg(socket, &message, MSG_NOSIGNAL)) < 0 ? -errno : 0;
}

int control_receive(int socket, struct control_packet *packet, int *fd)
{
    union descriptor_room room = {.bytes = {0}};
    /* With no padding, the kernel has room for one descriptor, and closes any more. */
    struct msghdr message = {.msg_iov = &(struct iovec){packet, sizeof(*packet)},
                             .msg_iovlen = 1,
                             .msg_control = &room,
                             .msg_controllen = CMSG_LEN(sizeof(*fd))};
    *fd = -1;
    const ssize_t size = TEMP_FAILURE_RETRY(recvmsg(socket, &message, MSG_CMSG_CLOEXEC));
    if (size < 0)
        return -errno;
    if (room.header.cmsg_len == CMSG_LEN(sizeof(*fd)) && room.header.cmsg_type == SCM_RIGHTS)
        memcpy(fd, CMSG_DATA(&room.header), sizeof(*fd));
    if (size >= HEAD_BYTES && !(message.msg_flags & MSG_TRUNC) &&
        packet->version == CONTROL_VERSION && packet->size == size - HEAD_BYTES)
        return 0;
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
    return size ? -EPROTO : -ECONNRESET;
}
