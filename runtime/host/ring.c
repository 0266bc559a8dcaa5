/* The slow path. It takes no lock, and a signal handler may run it at any point inside itself.
 *
 * So each step that changes the thread's state is one instruction that fails if a handler came
 * between. A chunk is announced before it is installed: a record that was committed is then always
 * where the collector can find it, however the host dies. If the install fails, the handler has put
 * in a chunk of its own, and ours is marked void. */
#include "runtime/host/ring.h"

#include <errno.h>
#include <sys/syscall.h>

#include "runtime/host/counters.h"
#include "runtime/host/entry.h"
#include "runtime/host/gate.h"
#include "runtime/pool_list.h"

struct ring {
    struct stub_state stub;
    uint64_t member;        /* the gate's serial << 32 | this thread's cell */
    int64_t switched_ticks; /* when it took its chunk; 0 if it has had none in this recording */
    uint32_t chunk_words;
    uint64_t sink[1 + PAYLOAD_WORDS_MAX];
    struct counters counters;
};

static const uint64_t never_open;
static __thread __attribute__((tls_model("initial-exec"), aligned(64))) struct ring self = {
    .stub = {.cursor = CURSOR_FULL, .gate_seen = 1, .gate = &never_open, .slow_entry = entry_slow},
    .counters.short_word = 1};

uint64_t ring_token(uint16_t id)
{
    return stub_token(&self.stub, id);
}

static int64_t kernel_ticks(void)
{
    return clock_ns(CLOCK_MONOTONIC_RAW);
}

static NO_INLINE int64_t vdso_ticks(void)
{
    struct timespec now;
    entry_clock(CLOCK_MONOTONIC_RAW, &now);
    return timespec_ns(now);
}

ALWAYS_INLINE int64_t ticks_now(const struct pool *pool, bool fenced)
{
    if (UNLIKELY(pool->settings.clock == CLOCK_SOURCE_KERNEL))
        return entry_clock ? vdso_ticks() : ENTRY_CALL(kernel_ticks, 0);
    return fenced ? clock_cpu_fenced() : clock_cpu();
}

static NO_INLINE uint32_t join(const struct pool *pool, uint64_t word, uint64_t cursor,
                               uint64_t member)
{
    const uint32_t process = gate_process(word);
    /* The child of a vfork has its parent's state, and must not enrol in its place. */
    if (!process || entry_syscall(SYS_getpid, 0, 0, 0) != cell_process(pool, process)->pid)
        return 0;
    const uint32_t cell = pool_pop(pool, CELL_THREAD);
    if (!cell)
        return 0;
    cell_thread(pool, cell)->process = process;
    cell_thread(pool, cell)->tid = (uint32_t)entry_syscall(SYS_gettid, 0, 0, 0);
    self.switched_ticks = 0;
    local_replace(&self.stub.cursor, cursor, CURSOR_FULL);
    const bool first = local_replace(&self.member, member, word >> 32 << 32 | cell);
    pool_push(pool, first ? &pool->header->announced : &pool->header->free[CELL_THREAD], cell);
    return self.member >> 32 == word >> 32 ? (uint32_t)self.member : 0;
}

/* This thread's cell in the recording that the gate's word stands for, or 0 if it can have none. */
ALWAYS_INLINE uint32_t membership(const struct pool *pool, uint64_t word)
{
    const uint64_t cursor = *(volatile uint64_t *)&self.stub.cursor;
    const uint64_t member = *(volatile uint64_t *)&self.member;
    const uint32_t cell =
        LIKELY(member >> 32 == word >> 32) ? (uint32_t)member : join(pool, word, cursor, member);
    const struct pool_settings *settings = &pool->settings;
    if (cell && !(settings->fence | settings->counter_count | settings->clock)) {
        self.stub.gate = (const uint64_t *)gate.word;
        self.stub.gate_seen = word;
    }
    return cell;
}

/* No thread holds more small chunks than it leaves free, so a flood cannot starve the quiet. */
static uint32_t take_chunk(const struct pool *pool, struct pool_thread *thread, int64_t ticks)
{
    const bool plenty = pool_free_count(pool, CELL_LARGE) > cell_count(pool, CELL_LARGE) / 4 * 3;
    const bool busy =
        ticks - self.switched_ticks < (int64_t)self.chunk_words * pool->settings.hot_ticks;
    uint32_t cell = self.switched_ticks && (plenty || busy) ? pool_pop(pool, CELL_LARGE) : 0;
    const uint32_t held = thread->smalls_taken - thread->smalls_returned;
    if (!cell && held < pool_free_count(pool, CELL_SMALL) && (cell = pool_pop(pool, CELL_SMALL)))
        thread->smalls_taken++;
    return cell ? cell : pool_pop(pool, CELL_LARGE);
}

/* Announces a new chunk. 0 if there is none. */
static NO_INLINE uint32_t next_chunk(const struct pool *pool, uint32_t thread_cell)
{
    struct pool_thread *thread = cell_thread(pool, thread_cell);
    if (!pool_free_count(pool, CELL_LARGE) &&
        thread->smalls_taken - thread->smalls_returned >= pool_free_count(pool, CELL_SMALL))
        return 0;
    const int64_t ticks = ticks_now(pool, false);
    const uint32_t cell = take_chunk(pool, thread, ticks);
    if (!cell)
        return 0;
    struct pool_chunk *chunk = cell_chunk(pool, cell);
    chunk->thread = thread_cell;
    chunk->ticks = ticks;
    chunk->lost_events = thread->lost.events;
    chunk->lost_handoffs = thread->lost.handoffs;
    self.switched_ticks = ticks;
    self.chunk_words = chunk_size(pool, cell);
    return pool_push(pool, &pool->header->announced, cell) ? cell : 0;
}

/* NULL if the pool is full. */
ALWAYS_INLINE uint64_t *reserve(const struct pool *pool, uint32_t thread, uint32_t words)
{
    const uint64_t step = cursor_step(words);
    for (;;) {
        const uint64_t cursor = local_fetch_add(&self.stub.cursor, step);
        if (LIKELY(!(cursor & CURSOR_FULL)))
            return (uint64_t *)(cursor >> 16);
        const uint32_t cell = next_chunk(pool, thread);
        if (!cell) { /* The count must not grow until it wraps. */
            local_replace(&self.stub.cursor, cursor + step, CURSOR_FULL);
            return NULL;
        }
        uint64_t *chunk = chunk_words(pool, cell);
        if (local_replace(&self.stub.cursor, cursor + step,
                          cursor_at(chunk, chunk_room(pool, cell)) + step))
            return chunk;
        /* [commit] */
        __atomic_store_n(chunk, WORD_VOID, __ATOMIC_RELEASE);
    }
}

static struct reservation drop(struct pool_losses *losses, enum probe_kind kind)
{
    /* [loss] Whoever sees the event counted sees whether it was a hand-off. */
    if (kind_is_handoff(kind))
        losses->handoffs++;
    losses->events++;
    return (struct reservation){self.sink, 0};
}

static void start_counters(const struct pool *pool, uint64_t word)
{
    counters_start(&self.counters, word, ticks_now(pool, false));
}

/* Returns where the readings go. */
ALWAYS_INLINE int64_t *mark(uint64_t *record, uint32_t payload_words)
{
    /* [commit] The collector must not take a reading for the start of a record. */
    __atomic_store_n(record, payload_words << 16 | WORD_MARKER, __ATOMIC_RELAXED);
    atomic_thread_fence(memory_order_release);
    return (int64_t *)record + 1 + payload_words;
}

/* Whatever makes system calls comes before the clock is read, or after the counters are. */
static NO_INLINE struct reservation reserve_counted(uint32_t request, uint64_t word,
                                                    const struct pool *pool, uint32_t thread)
{
    const enum probe_kind kind = request >> 8;
    const uint32_t payload_words = request & 0xff;
    const struct pool_settings *settings = &pool->settings;
    if (UNLIKELY(self.counters.word != word))
        start_counters(pool, word);
    const enum chance chance =
        settings->counters.group_count > 1 ? counters_follow(&self.counters, kind) : CHANCE_NONE;
    if (chance == CHANCE_BEFORE)
        counters_turn(&self.counters, word, ticks_now(pool, false));
    uint64_t *record = reserve(pool, thread, 1 + payload_words + settings->counter_count);
    if (UNLIKELY(!record))
        return drop(&cell_thread(pool, thread)->lost, kind);
    int64_t *readings = mark(record, payload_words);
    const int64_t ticks = ticks_now(pool, settings->fence || kind == KIND_RESUME);
    counters_read(&self.counters, &settings->counters, word, readings);
    if (chance == CHANCE_AFTER)
        counters_turn(&self.counters, word, ticks);
    return (struct reservation){record, ticks};
}

static NO_INLINE struct reservation reserve_any(uint32_t request)
{
    const enum probe_kind kind = request >> 8;
    const uint32_t payload_words = request & 0xff;
    const uint64_t word = gate_read();
    if (!(word & GATE_OPEN))
        return (struct reservation){self.sink, 0};
    const struct pool *pool = gate_pool(word);
    const uint32_t thread = membership(pool, word);
    if (UNLIKELY(!thread))
        return drop(&pool->header->unowned, kind);
    if (pool->settings.counter_count)
        return reserve_counted(request, word, pool, thread);
    uint64_t *record = reserve(pool, thread, 1 + payload_words);
    if (UNLIKELY(!record))
        return drop(&cell_thread(pool, thread)->lost, kind);
    return (struct reservation){record,
                                ticks_now(pool, pool->settings.fence || kind == KIND_RESUME)};
}

/* NULL if the chunk is full. */
ALWAYS_INLINE uint64_t *reserve_in_chunk(uint32_t payload_words)
{
    const uint64_t step = cursor_step(1 + payload_words + self.counters.count);
    const uint64_t cursor = local_fetch_add(&self.stub.cursor, step);
    return UNLIKELY(cursor & CURSOR_FULL) ? NULL : (uint64_t *)(cursor >> 16);
}

static NO_INLINE struct reservation reserve_with_pmu(uint32_t request, uint64_t word)
{
    uint64_t *record = reserve_in_chunk(request & 0xff);
    if (!record)
        return reserve_any(request);
    int64_t *readings = mark(record, request & 0xff);
    const int64_t ticks = clock_cpu();
    counters_read_pmu(self.counters.meter, word, self.counters.pmu_mask, readings);
    return (struct reservation){record, ticks};
}

/* Counters that are read in a few cycles have short ways of their own, since the general one would
 * cost more than they do. */
struct reservation ring_reserve(uint32_t request)
{
    const struct counters *counters = &self.counters;
    const uint64_t word = atomic_load_explicit(gate.word, memory_order_relaxed);
    if (word != counters->short_word || request >> 8 == KIND_RESUME)
        return reserve_any(request);
    if (counters->pmu_mask)
        return reserve_with_pmu(request, word);
    const uint32_t count = counters->count;
    uint64_t *record = reserve_in_chunk(request & 0xff);
    if (!record)
        return reserve_any(request);
    int64_t *readings = mark(record, request & 0xff);
    readings[0] = *counters->loads[0];
    if (count > 1)
        readings[1] = *counters->loads[1];
    if (count > 2)
        readings[2] = *counters->loads[2];
    return (struct reservation){record, clock_cpu()};
}

int ring_prepare(void)
{
    const uint64_t word = gate_read();
    if (!(word & GATE_OPEN))
        return 0;
    const uint32_t thread = membership(gate_pool(word), word);
    if (thread && self.counters.word != word)
        start_counters(gate_pool(word), word);
    const uint64_t *next = thread ? reserve(gate_pool(word), thread, 0) : NULL;
    if (next)
        (void)*(const volatile uint64_t *)next;
    return next ? 0 : -ENOBUFS;
}
