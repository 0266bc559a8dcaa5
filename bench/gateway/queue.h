/* Requests on their way from one thread to one other. All zeros is an empty queue. */
#pragma once

#include <stdatomic.h>

#include "fix.h"

enum { QUEUE_SLOTS = 64, CACHE_LINE_BYTES = 64 };

struct queue {
    _Alignas(CACHE_LINE_BYTES) _Atomic uint64_t pushed; /* written by the producer */
    _Alignas(CACHE_LINE_BYTES) _Atomic uint64_t popped; /* written by the consumer */
    _Alignas(CACHE_LINE_BYTES) struct request slots[QUEUE_SLOTS];
};

/* For the producer. */
static inline uint64_t queue_length(struct queue *queue)
{
    /* [free] A slot is reused only after it has been read. */
    return atomic_load_explicit(&queue->pushed, memory_order_relaxed) -
           atomic_load_explicit(&queue->popped, memory_order_acquire);
}

/* There must be room. */
static inline void queue_push(struct queue *queue, const struct request *request)
{
    const uint64_t pushed = atomic_load_explicit(&queue->pushed, memory_order_relaxed);
    queue->slots[pushed % QUEUE_SLOTS] = *request;
    /* [fill] The request becomes visible before the count does. */
    atomic_store_explicit(&queue->pushed, pushed + 1, memory_order_release);
}

static inline bool queue_pop(struct queue *queue, struct request *request)
{
    const uint64_t popped = atomic_load_explicit(&queue->popped, memory_order_relaxed);
    if (popped == atomic_load_explicit(&queue->pushed, memory_order_acquire)) /* [fill] */
        return false;
    *request = queue->slots[popped % QUEUE_SLOTS];
    atomic_store_explicit(&queue->popped, popped + 1, memory_order_release); /* [free] */
    return true;
}
