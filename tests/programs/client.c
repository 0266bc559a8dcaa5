/* client PID (toggle COUNT PATTERN | stall | junk): speaks the control protocol to a test's own
 * host. `toggle` prints the median time of one, in microseconds. The others end with the file
 * "stop". */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "runtime/clock.h"
#include "runtime/control.c" /* NOLINT(bugprone-suspicious-include): this is built alone */

static struct control_packet packet;

static int dial(const char *pid)
{
    struct sockaddr_un address;
    const socklen_t bytes =
        control_address(control_namespace("self"), (uint32_t)strtoul(pid, NULL, 10), &address);
    const int fd = socket(AF_UNIX, SOCK_SEQPACKET, 0);
    if (connect(fd, (const void *)&address, bytes) != 0)
        exit(2);
    return fd;
}

static int by_size(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

static int toggle(int fd, size_t count, const char *pattern)
{
    int64_t *ns = calloc(count, sizeof(*ns));
    for (size_t i = 0; i < count; i++) {
        const int64_t start = clock_ns(CLOCK_MONOTONIC);
        int none;
        packet.code = i % 2 ? CONTROL_ENABLE : CONTROL_DISABLE;
        packet.size = (uint32_t)strlen(pattern) + 1;
        memcpy(packet.bytes, pattern, packet.size);
        if (control_send(fd, &packet, -1) < 0 || control_receive(fd, &packet, &none) < 0 ||
            packet.code <= 0)
            exit(3);
        ns[i] = clock_ns(CLOCK_MONOTONIC) - start;
    }
    qsort(ns, count, sizeof(*ns), by_size);
    const int64_t median = ns[count / 2];
    printf("%.1f\n", (double)median / 1000);
    free(ns);
    return 0;
}

/* More clients than the host has places: some say nothing, and some ask and never read. */
static void stall(const char *pid)
{
    for (int i = 0; i < 50; i++) {
        const int fd = dial(pid);
        packet = (struct control_packet){CONTROL_VERSION, CONTROL_LIST};
        for (int asked = 0; i % 2 && asked < 1000; asked++)
            send(fd, &packet, HEAD_BYTES, MSG_DONTWAIT | MSG_NOSIGNAL);
    }
}

static void junk(const char *pid)
{
    unsigned seed = 1;
    for (int i = 0; i < 500; i++) {
        const int fd = dial(pid);
        for (size_t at = 0; at < 200; at++)
            ((char *)&packet)[at] = (char)rand_r(&seed);
        if (i % 2) { /* well formed, but senseless */
            packet.code = rand_r(&seed) % 8;
            packet.size = (uint32_t)rand_r(&seed) % 100;
            control_send(fd, &packet, packet.code == CONTROL_ATTACH ? STDIN_FILENO : -1);
        } else {
            send(fd, &packet, (size_t)rand_r(&seed) % 200, MSG_NOSIGNAL);
        }
        close(fd);
    }
}

int main(int argc, char **argv)
{
    if (argc == 5)
        return toggle(dial(argv[1]), strtoul(argv[3], NULL, 10), argv[4]);
    if (argc != 3)
        return 2;
    (strcmp(argv[2], "stall") == 0 ? stall : junk)(argv[1]);
    puts("done");
    fclose(stdout);
    for (int turn = 0; turn < 10000 && access("stop", F_OK) != 0; turn++)
        usleep(5000);
    return 0;
}
