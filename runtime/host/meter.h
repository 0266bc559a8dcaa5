/* Each thread's hardware counters have a meter, where other threads can close them: at the end of a
 * recording, or once the thread has ended. A meter is its thread's for life. */
#pragma once

#include "runtime/pmu.h"
#include "runtime/pool.h"

struct meter {
    _Alignas(64) _Atomic uint32_t tid; /* 0 if it is free */
    /* Not 0 while its thread uses the group; written only by that thread. */
    _Atomic uint32_t uses;
    struct pmu_group group;
};

/* Before the gate opens. */
void meters_prepare(void);
/* After the gate has closed. */
void meters_close(void);

/* These are for entry_call(). Each does nothing if the gate is no longer `word`. */
/* Opens a group in `*mine`, which it first sets if it is not this thread's. */
void meter_start(struct meter **mine, uint64_t word, uint32_t members);
/* Changes to another group. Counters that are in both count on. */
void meter_turn(struct meter *meter, uint64_t word, uint32_t members);

/* Returns the uses before this one, for meter_leave(). Check the gate next. */
ALWAYS_INLINE uint32_t meter_enter(struct meter *meter)
{
    const uint32_t uses = atomic_load_explicit(&meter->uses, memory_order_relaxed);
    atomic_store_explicit(&meter->uses, uses + 1, memory_order_relaxed);
    /* [meter] Either this thread sees the gate closed, or the closer sees this use. */
    atomic_signal_fence(memory_order_seq_cst);
    return uses;
}

ALWAYS_INLINE void meter_leave(struct meter *meter, uint32_t uses)
{
    atomic_store_explicit(&meter->uses, uses, memory_order_release);
}
