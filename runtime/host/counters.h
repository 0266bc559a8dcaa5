/* The counters in each record. The inline functions are part of the slow path. */
#pragma once

#include "runtime/counter_kernel.h"
#include "runtime/host/allocator.h"
#include "runtime/host/entry.h"
#include "runtime/host/gate.h"
#include "runtime/host/meter.h"

/* One thread's. At first `short_word` is 1, which no gate is, and the rest is 0. */
struct counters {
    uint64_t word; /* the gate's, when they were started */
    struct meter *meter;
    /* The same word, if the clock is the plain one, and the counters are one group or all loads. */
    uint64_t short_word;
    uint32_t count, pmu_mask;
    const volatile int64_t *loads[ALLOCATOR_COUNTS];
    /* The rest serves only groups that take turns. */
    int64_t turn_ends_ticks;
    uint32_t regions;     /* that are open */
    uint32_t scope_level; /* which of those is the outermost TXN_SCOPE, from 1; or 0 */
    bool is_open;         /* a transaction is, outside that */
    bool saw_end;         /* its last transaction ended here, which gave it a chance to turn */
};

/* Where the group may change at a point: never inside a transaction. */
enum chance { CHANCE_NONE, CHANCE_BEFORE, CHANCE_AFTER };

#pragma GCC visibility push(hidden)

/* From the thread pointer to each allocator count, or 0. By source. */
extern ptrdiff_t counters_offsets[COUNTER_SOURCE_COUNT];

/* Before the gate opens on this pool. */
void counters_attach(const struct pool *pool);
/* Before this thread's first reading in a recording. */
void counters_start(struct counters *counters, uint64_t word, int64_t ticks);
/* Follows the thread's transactions, point by point. */
enum chance counters_follow(struct counters *counters, enum probe_kind kind);
/* Changes the group if its turn is over. */
void counters_turn(struct counters *counters, uint64_t word, int64_t ticks);

#pragma GCC visibility pop

ALWAYS_INLINE void counters_read_pmu(struct meter *meter, uint64_t word, uint32_t columns,
                                     int64_t *readings)
{
    if (LIKELY(meter)) {
        const uint32_t uses = meter_enter(meter);
        if (LIKELY(atomic_load_explicit(gate.word, memory_order_relaxed) == word))
            columns &= ~pmu_group_read(&meter->group, readings);
        meter_leave(meter, uses);
    }
    EACH_COLUMN (column, columns)
        readings[column] = COUNTER_NONE;
}

ALWAYS_INLINE void counters_read_allocator(const struct counter_setup *setup, int64_t *readings)
{
    const char *thread = __builtin_thread_pointer();
    EACH_COLUMN (column, setup->allocator_mask) {
        const ptrdiff_t offset = counters_offsets[setup->sources[column]];
        readings[column] = offset ? *(const volatile int64_t *)(thread + offset) : COUNTER_NONE;
    }
}

ALWAYS_INLINE void counters_read(const struct counters *counters, const struct counter_setup *setup,
                                 uint64_t word, int64_t *readings)
{
    if (setup->pmu_mask)
        counters_read_pmu(counters->meter, word, setup->pmu_mask, readings);
    counters_read_allocator(setup, readings);
    counter_read_kernel(setup, entry_syscall, readings);
}
