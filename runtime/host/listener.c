/* The thread has a descriptor table of its own. So a host that closes every descriptor does not
 * stop it, it can never write to one that the host has reused, and no child inherits its sockets.
 */
#include "runtime/host/listener.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "runtime/control.h"
#include "runtime/host/doors.h"
#include "runtime/host/requests.h"
#include "runtime/host/switchboard.h"
#include "runtime/system.h"
#include "runtime/unchecked.h"

enum {
    CLIENTS_MAX = 32,
    REVIEW_MS = 100,
    WARM_MS = 1,
    WARM_DONE = INT32_MAX,
    STARTING = 1,
};

static pthread_t thread;
static _Atomic pid_t runs_in; /* a raw fork copies this, but not the thread */
static _Atomic bool is_stopping;
static _Atomic int door_status;

static void client_drop(struct pollfd *clients, size_t at)
{
    close(clients[at].fd);
    memmove(&clients[at], &clients[at + 1], (CLIENTS_MAX - 1 - at) * sizeof(*clients));
    clients[CLIENTS_MAX - 1] = (struct pollfd){.fd = -1};
}

/* Clients that say nothing cannot use up the places: the oldest makes room. */
static void client_admit(struct pollfd *clients, int door)
{
    const int fd = doors_accept(door);
    if (fd < 0)
        return;
    if (clients[CLIENTS_MAX - 1].fd >= 0)
        client_drop(clients, 0);
    while (clients->fd >= 0)
        clients++;
    *clients = (struct pollfd){.fd = fd, .events = POLLIN};
}

/* Returns how long to sleep. */
static int tend_pool(const struct pool **known, uint32_t *warm_step)
{
    const struct pool *pool = switchboard_review();
    if (pool != *known)
        *warm_step = 0;
    *known = pool;
    if (!pool)
        return -1;
    if (*warm_step == WARM_DONE)
        return REVIEW_MS;
    *warm_step = pool_warm(pool, *warm_step) ? *warm_step + 1 : WARM_DONE;
    return WARM_MS;
}

static void *serve(void *unused)
{
    THREAD_UNCHECKED;
    prctl(PR_SET_NAME, "nanolap");
    struct pollfd watched[DOOR_COUNT + CLIENTS_MAX], *const clients = watched + DOOR_COUNT;
    for (size_t i = 0; i < DOOR_COUNT + CLIENTS_MAX; i++)
        watched[i] = (struct pollfd){.fd = -1};
    const int status = system_own_descriptors();
    door_status = status < 0 ? status : doors_open(watched);
    const struct pool *pool = NULL;
    for (uint32_t warm_step = 0; !is_stopping;) {
        const int timeout_ms = tend_pool(&pool, &warm_step);
        if (timeout_ms < 0 && door_status < 0)
            break;
        size_t count = 0;
        while (count < CLIENTS_MAX && clients[count].fd >= 0)
            count++;
        if (poll(watched, DOOR_COUNT + count, timeout_ms) < 0 && errno != EINTR)
            break;
        while (count--)
            if (clients[count].revents && requests_answer(clients[count].fd) < 0)
                client_drop(clients, count);
        for (size_t i = 0; i < DOOR_COUNT; i++)
            if (watched[i].revents)
                client_admit(clients, watched[i].fd);
    }
    return unused;
}

int listener_start(void)
{
    if (is_stopping) /* nothing would end it */
        return -ESRCH;
    if (atomic_exchange(&runs_in, getpid()) == getpid())
        return 0;
    door_status = STARTING;
    static pthread_attr_t attributes;
    static bool is_prepared;
    if (!is_prepared)
        system_prepare_thread(&attributes);
    is_prepared = true;
    const int status = system_start_prepared(&thread, &attributes, CPU_ANY, serve, NULL);
    if (status < 0) {
        door_status = status;
        runs_in = 0;
    }
    return status;
}

int listener_wait(void)
{
    while (door_status == STARTING)
        usleep(100);
    return door_status;
}

void listener_stop(void)
{
    if (atomic_exchange(&is_stopping, true) || runs_in != getpid())
        return;
    if (listener_wait() < 0 || doors_knock() == 0 || switchboard_review())
        pthread_join(thread, NULL);
}

void listener_forked(void)
{
    is_stopping = false;
    if (atomic_exchange(&runs_in, 0))
        listener_start();
}
