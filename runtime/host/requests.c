#include "runtime/host/requests.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "runtime/control.h"
#include "runtime/host/switchboard.h"
#include "runtime/host/table.h"

/* The reply's number is 0 after the last. */
static int list(struct control_packet *packet)
{
    const uint32_t first = packet->number;
    uint32_t place = 0;
    packet->number = 0;
    if (!first)
        switchboard_refresh();
    TABLE_EACH (entry) {
        if (place++ < first || !entry->is_loaded)
            continue;
        if (packet->size > CONTROL_BYTES_MAX - PROBE_PACKED_MAX) {
            packet->number = place - 1;
            return 0;
        }
        struct probe probe = entry->probe;
        probe.enabled = entry->is_on;
        packet->size += (uint32_t)probe_pack(&probe, packet->bytes + packet->size);
    }
    return 0;
}

static int attach(const struct control_packet *packet, int fd)
{
    /* A file that could shrink would let a client raise SIGBUS here. */
    const int seals = fd < 0 ? F_SEAL_SHRINK : fcntl(fd, F_GET_SEALS);
    if (seals < 0 || !(seals & F_SEAL_SHRINK))
        return -EPROTO;
    const int status = switchboard_attach((struct pool_source){fd, (int)packet->number});
    if (status == -EPERM)
        switchboard_detach();
    return status;
}

static int snapshot(struct control_packet *packet)
{
    const struct pool *pool = switchboard_review();
    if (!pool || !pool->header->takes_snapshots)
        return pool ? -ENOMEDIUM : -ENODATA;
    if (packet->code == CONTROL_SNAPSHOT)
        packet->number = ++pool->header->snapshots_asked;
    return (int32_t)(pool->header->snapshots_done - packet->number) >= 0;
}

static int perform(struct control_packet *packet, int fd)
{
    const uint32_t size = packet->size;
    packet->size = 0;
    switch (packet->code) {
    case CONTROL_LIST:
        return list(packet);
    case CONTROL_ENABLE:
    case CONTROL_DISABLE:
        return switchboard_toggle((char *)packet->bytes, size, packet->code == CONTROL_ENABLE);
    case CONTROL_ATTACH:
        return attach(packet, fd);
    case CONTROL_DETACH:
        return switchboard_detach();
    case CONTROL_SNAPSHOT:
    case CONTROL_SNAPSHOT_DONE:
        return snapshot(packet);
    default:
        return -EOPNOTSUPP;
    }
}

int requests_answer(int socket)
{
    static struct control_packet packet;
    int fd;
    const int status = control_receive(socket, &packet, &fd);
    if (status < 0)
        return status == -EAGAIN ? 0 : status;
    packet.code = perform(&packet, fd);
    if (fd >= 0)
        close(fd);
    return control_send(socket, &packet, -1);
}
