/* The pool's lock-free stacks of cells. Last in, first out keeps the chunks in use in the cache.
 *
 * A head is `changes << 40 | count << 20 | cell`. Counting changes keeps a pop from succeeding
 * with a stale link. Attempts are bounded, so that no one can be kept spinning. */
#pragma once

#include "runtime/macros.h"
#include "runtime/pool.h"

enum { LIST_FIELD_BITS = 20, LIST_FIELD_MASK = (1 << LIST_FIELD_BITS) - 1, LIST_ATTEMPTS = 4096 };

ALWAYS_INLINE uint32_t head_count(uint64_t head)
{
    return head >> LIST_FIELD_BITS & LIST_FIELD_MASK;
}

ALWAYS_INLINE uint64_t head_after(uint64_t head, uint32_t count, uint32_t cell)
{
    return ((head >> 2 * LIST_FIELD_BITS) + 1) << 2 * LIST_FIELD_BITS |
           (uint64_t)(count & LIST_FIELD_MASK) << LIST_FIELD_BITS | (cell & LIST_FIELD_MASK);
}

ALWAYS_INLINE uint32_t pool_free_count(const struct pool *pool, enum cell_kind kind)
{
    return head_count(atomic_load_explicit(&pool->header->free[kind].head, memory_order_relaxed));
}

ALWAYS_INLINE bool pool_push(const struct pool *pool, struct pool_list *list, uint32_t cell)
{
    uint64_t head = atomic_load_explicit(&list->head, memory_order_relaxed);
    for (int attempt = 0; attempt < LIST_ATTEMPTS; attempt++) {
        atomic_store_explicit(&pool->links[cell], head & LIST_FIELD_MASK, memory_order_relaxed);
        /* [cell] What was written to the cell is visible before the cell is. */
        if (atomic_compare_exchange_weak_explicit(&list->head, &head,
                                                  head_after(head, head_count(head) + 1, cell),
                                                  memory_order_release, memory_order_relaxed))
            return true;
    }
    return false;
}

/* 0 if there is none. */
ALWAYS_INLINE uint32_t pool_pop(const struct pool *pool, enum cell_kind kind)
{
    struct pool_list *list = &pool->header->free[kind];
    /* [cell] */
    uint64_t head = atomic_load_explicit(&list->head, memory_order_acquire);
    for (int attempt = 0; attempt < LIST_ATTEMPTS; attempt++) {
        const uint32_t cell = head & LIST_FIELD_MASK;
        if (!cell_is(pool, cell, kind))
            break;
        const uint32_t next = atomic_load_explicit(&pool->links[cell], memory_order_relaxed);
        if (atomic_compare_exchange_weak_explicit(&list->head, &head,
                                                  head_after(head, head_count(head) - 1, next),
                                                  memory_order_acquire, memory_order_acquire))
            return cell;
    }
    return 0;
}

/* The newest announcement, from which the links lead to the oldest. */
ALWAYS_INLINE uint32_t pool_take_announced(const struct pool *pool)
{
    /* [cell] */
    return atomic_exchange_explicit(&pool->header->announced.head, 0, memory_order_acquire) &
           LIST_FIELD_MASK;
}
