/* The gate: one word that says which recording this process is writing to, if any.
 *
 * It is `serial << 32 | GATE_OPEN | view << 24 | the process's cell`. Each change takes a new
 * serial, so a thread's cursor is good only while the word is the one that the thread last saw. The
 * kernel zeroes it in the child of any kind of fork, whose first probe then sets it again. */
#pragma once

#include "runtime/macros.h"
#include "runtime/pool.h"

#define GATE_OPEN (UINT64_C(1) << 31)
enum { GATE_VIEWS = 4, GATE_VIEW_SHIFT = 24, GATE_CELL_MASK = (1 << GATE_VIEW_SHIFT) - 1 };
enum { GATE_IS_IDENTIFIED = 1 }; /* the next word of its page, which a fork zeroes too */

struct gate {
    _Atomic uint64_t *word; /* on a page of its own */
    /* These survive a fork. */
    _Atomic uint32_t serial;
    _Atomic uint32_t open_view; /* 1 + its index, or 0 */
    /* A thread that was descheduled inside a probe may still be using an earlier one. */
    struct pool views[GATE_VIEWS];
};

extern __attribute__((visibility("hidden"))) struct gate gate;

/* Opens it on a view, or closes it if that is NULL. One caller at a time. */
void gate_set(const struct pool *view);
/* Notes which process this is, before a chroot can hide that, or a vfork child be taken for it. */
void gate_identify(void);
/* Sets a word that a fork has zeroed, and returns it. Safe on the slow path. */
uint64_t gate_revive(void);

ALWAYS_INLINE uint64_t gate_read(void)
{
    /* [gate] */
    const uint64_t word = atomic_load_explicit(gate.word, memory_order_acquire);
    return LIKELY(word) ? word : gate_revive();
}

ALWAYS_INLINE const struct pool *gate_pool(uint64_t word)
{
    return &gate.views[(word >> GATE_VIEW_SHIFT) % GATE_VIEWS];
}

/* 0 if it is closed, or if the pool had no room for another process. */
ALWAYS_INLINE uint32_t gate_process(uint64_t word)
{
    return word & GATE_CELL_MASK;
}
