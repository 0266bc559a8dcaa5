#include "base/relay.h"

#include <sched.h>

static void *relay_work(void *context)
{
    struct relay *relay = context;
    pthread_mutex_lock(&relay->lock);
    while (relay->waiting || !relay->is_closing) {
        if (!relay->waiting) {
            pthread_cond_wait(&relay->changed, &relay->lock);
            continue;
        }
        const size_t slot = (relay->slot + RELAY_SLOTS - relay->waiting) % RELAY_SLOTS;
        int status = relay->status;
        pthread_mutex_unlock(&relay->lock);
        status = status ? status : relay->run(relay->context, slot);
        pthread_mutex_lock(&relay->lock);
        relay->status = status;
        relay->waiting--;
        pthread_cond_signal(&relay->changed);
    }
    pthread_mutex_unlock(&relay->lock);
    return NULL;
}

bool relay_has_core(void)
{
    cpu_set_t cpus;
    return sched_getaffinity(0, sizeof(cpus), &cpus) < 0 || CPU_COUNT(&cpus) > 1;
}

static bool relay_start(struct relay *relay)
{
    relay->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    relay->changed = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    relay->is_closing = false;
    return relay->has_thread = pthread_create(&relay->thread, NULL, relay_work, relay) == 0;
}

int relay_pass(struct relay *relay)
{
    if (!relay->has_thread && !relay_start(relay))
        return relay->status ? relay->status
                             : (relay->status = relay->run(relay->context, relay->slot));
    pthread_mutex_lock(&relay->lock);
    relay->slot = (relay->slot + 1) % RELAY_SLOTS;
    relay->waiting++;
    pthread_cond_signal(&relay->changed);
    while (relay->waiting == RELAY_SLOTS)
        pthread_cond_wait(&relay->changed, &relay->lock);
    const int status = relay->status;
    pthread_mutex_unlock(&relay->lock);
    return status;
}

int relay_wait(struct relay *relay)
{
    if (relay->has_thread) {
        pthread_mutex_lock(&relay->lock);
        relay->is_closing = true;
        pthread_cond_signal(&relay->changed);
        pthread_mutex_unlock(&relay->lock);
        pthread_join(relay->thread, NULL);
        relay->has_thread = false;
    }
    return relay->status;
}
