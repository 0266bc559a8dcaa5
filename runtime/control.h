/* The control protocol: one packet each way on a Unix socket, between a command and a host. */
#pragma once

#include <stdint.h>
#include <sys/socket.h>
#include <sys/un.h>

/* If set, a host with probes listens even when it is not being recorded. If 0, it never does, and
 * so has no thread of ours. */
#define LISTEN_VARIABLE "NANOLAP_LISTEN"
/* A path to listen on as well. If a live process has it, PATH.PID is used. */
#define SOCKET_VARIABLE "NANOLAP_SOCKET"

enum {
    SOCKET_PATH_MAX = 96 /* leaves room for .PID */,
    CONTROL_VERSION = 0x6e6c0001,
    CONTROL_BYTES_MAX = 60 << 10
};

enum control_verb {
    CONTROL_LIST = 1, /* the reply holds packed probes from place `number` on; it gives the next */
    CONTROL_ENABLE,   /* the bytes are patterns; the reply gives how many probes match */
    CONTROL_DISABLE,
    CONTROL_ATTACH, /* comes with the pool's descriptor, or `number` is its System V id */
    CONTROL_DETACH,
    CONTROL_SNAPSHOT,      /* asks the recorder for one; the reply's `number` is its ticket */
    CONTROL_SNAPSHOT_DONE, /* the reply is 1 once that of ticket `number` is written */
};

struct control_packet {
    uint32_t version;
    int32_t code; /* a request's enum control_verb; a reply's result or -errno */
    uint32_t number;
    uint32_t size; /* of what is used of `bytes` */
    uint8_t bytes[CONTROL_BYTES_MAX];
};

/* A datagram to `record`, from a process that cannot join. */
struct control_absence {
    int32_t code; /* an errno */
    char name[60];
};

/* The inode of a process's PID namespace, or 0. `process` is a name in /proc. */
uint64_t control_namespace(const char *process);
/* The abstract address of a process, by the pid that it has in its own namespace. */
socklen_t control_address(uint64_t pid_namespace, uint32_t pid, struct sockaddr_un *address);
/* The abstract address for absences from the pool that the environment gives this name. */
socklen_t control_absence_address(const char *pool_name, struct sockaddr_un *address);
/* `fd` may be -1. Neither waits on a non-blocking socket. */
int control_send(int socket, struct control_packet *packet, int fd);
/* -EPROTO for a malformed packet. `*fd` is -1 unless one came with it. */
int control_receive(int socket, struct control_packet *packet, int *fd);
