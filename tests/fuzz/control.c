/* The runtime's answer to any packet. It must reply soundly or hang up, keep no descriptor, and
 * leave the probes fit to fire. The first byte says what is mended, and what comes with it. */
#include <errno.h>
#include <fcntl.h>

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "runtime/control.h"
#include "runtime/host/requests.h"
#include "runtime/host/switchboard.h"
#include "runtime/macros.h"

#define NANOLAP_RUNTIME_ /* which is linked in, and finds the probes by itself */
#include <nanolap.h>

enum { MEND = 1, WITH_POOL = 2, SEALED = 4, SCRIBBLED = 8 };

/* The id is garbage, so the machine's real segments are kept out of it (mk/proofs.mk). */
int __wrap_shmctl(int id, int command, void *about)
{
    (void)id, (void)command, (void)about;
    errno = EINVAL;
    return -1;
}

static int pool_new(uint8_t choices, const uint8_t *garbage, size_t size)
{
    const int fd = memfd_create("pool", MFD_ALLOW_SEALING);
    const size_t bytes = pool_bytes(POOL_BUFFER_MIN);
    if (ftruncate(fd, (off_t)bytes) || (choices & SEALED && fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK)))
        abort();
    struct pool pool;
    pool_view(&pool, mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0), POOL_BUFFER_MIN);
    pool_format(&pool, &(struct pool_settings){0});
    pool.header->collector = 1;
    for (size_t i = 0; choices & SCRIBBLED && i < MIN(size, sizeof(*pool.header)); i++)
        ((uint8_t *)pool.header)[i] ^= garbage[i];
    munmap(pool.header, bytes);
    return fd;
}

static void send_request(int socket, uint8_t choices, const uint8_t *data, size_t size)
{
    static struct control_packet packet;
    const size_t head = offsetof(struct control_packet, bytes);
    if (!(choices & MEND) || size < head || size > sizeof(packet)) {
        send(socket, data, size, 0);
        return;
    }
    memcpy(&packet, data, size);
    packet.code = (uint8_t)packet.code % 8;
    packet.size = (uint32_t)(size - head);
    const int fd = choices & WITH_POOL ? pool_new(choices, packet.bytes, packet.size) : -1;
    control_send(socket, &packet, fd);
    if (fd >= 0)
        close(fd);
}

static void check_reply(int socket)
{
    static struct control_packet reply;
    int fd;
    if (control_receive(socket, &reply, &fd) < 0 || fd >= 0)
        abort();
    struct probe probe;
    for (size_t at = 0, bytes; at < reply.size; at += bytes)
        if (!(bytes = probe_unpack(reply.bytes + at, reply.size - at, &probe)))
            abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int ends[2];
    if (!size || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK, 0, ends))
        return 0;
    const int lowest_free = dup(ends[0]);
    close(lowest_free);
    send_request(ends[0], data[0], data + 1, size - 1);
    if (requests_answer(ends[1]) == 0)
        check_reply(ends[0]);
    if (fcntl(lowest_free, F_GETFD) >= 0)
        abort();
    {
        NANOLAP_TXN_SCOPE(answered);
        NANOLAP_TAG(request, data, size);
        NANOLAP_SUSPEND(left, size);
    }
    switchboard_detach();
    close(ends[0]);
    close(ends[1]);
    return 0;
}
