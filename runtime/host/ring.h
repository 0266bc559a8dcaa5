/* A thread's ring, from the writer's side: all that a stub does not do by itself. */
#pragma once

#include <stdint.h>

struct reservation {
    uint64_t *record;
    int64_t ticks;
};

/* `request` is a probe's kind * 256 + its payload words. It always gives a place to write, which is
 * a sink if there is no recording, or if the event is lost and has been counted. */
struct reservation ring_reserve(uint32_t request);
/* Does now what this thread's first probe would. -ENOBUFS if the pool is full. */
int ring_prepare(void);
/* What a stub needs in order to record `id`. */
uint64_t ring_token(uint16_t id);
