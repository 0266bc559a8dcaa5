/* What the stubs of nanolap.h know of the runtime. Built programs depend on this layout. */
#pragma once

#include <stdint.h>

/* The cursor is `address << 16 | count`. The count reaches this bit when the chunk is full. */
enum { CURSOR_FULL = 0x8000 };

/* A record's first word is `ticks << 16 | id`, or, while its payload is written, `words << 16 |`
 * WORD_MARKER. WORD_VOID, as a chunk's first word, says that the chunk will never be used. */
enum { WORD_MARKER = 0xffff, WORD_VOID = 0xfffe, PAYLOAD_WORDS_MAX = 2 };

/* Thread-local. Written only by its thread, and by that thread's signal handlers. */
struct stub_state {
    uint64_t cursor;
    uint64_t gate_seen; /* the cursor is good while this equals *gate */
    const uint64_t *gate;
    void (*slow_entry)(void);
};

static inline uint64_t cursor_step(uint32_t words)
{
    return (uint64_t)words * sizeof(uint64_t) << 16 | words;
}

/* Records may start in the first `room` words. */
static inline uint64_t cursor_at(const uint64_t *chunk, uint32_t room)
{
    return (uint64_t)(uintptr_t)chunk << 16 | (CURSOR_FULL - room);
}

/* `state` must have the initial-exec model, which puts it at one offset in every thread. */
static inline uint64_t stub_token(const struct stub_state *state, uint16_t id)
{
    return ((uintptr_t)state - (uintptr_t)__builtin_thread_pointer()) << 32 | id;
}
