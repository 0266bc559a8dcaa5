/* Tracy as a peer for cost.c, which is then built as C++. A thread stands in for its server and
 * discards what it is sent, so Tracy pays for its client alone. */
#pragma once

#include <arpa/inet.h>

#define TRACY_ENABLE
#include <common/TracyProtocol.hpp>
#include <thread>
#include <tracy/Tracy.hpp>

#define PAIR ZoneScopedN("pair")
#define DATA_PAIR          \
    TracyPlot("third", i); \
    TracyPlot("fourth", i * 7919 % 1000)
#define PEER_START sink_start()

static int sink_connect()
{
    sockaddr_in address = {};
    address.sin_family = AF_INET;
    address.sin_port = htons(8086);
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    for (int attempt = 0; attempt < 500; attempt++, usleep(10000)) {
        const int fd = socket(AF_INET, SOCK_STREAM, 0);
        if (connect(fd, reinterpret_cast<sockaddr *>(&address), sizeof(address)) == 0)
            return fd;
        close(fd);
    }
    return -1;
}

static void sink_start()
{
    const int fd = sink_connect();
    const uint32_t version = tracy::ProtocolVersion;
    uint8_t answer = 0;
    if (write(fd, tracy::HandshakeShibboleth, tracy::HandshakeShibbolethSize) < 0 ||
        write(fd, &version, sizeof(version)) < 0 || read(fd, &answer, 1) != 1 ||
        answer != tracy::HandshakeWelcome) {
        fputs("cannot connect to Tracy's client\n", stderr);
        _exit(1);
    }
    std::thread([fd] {
        static char discarded[1 << 20];
        while (read(fd, discarded, sizeof(discarded)) > 0) {
        }
    }).detach();
}
