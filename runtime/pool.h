/* The memory that hosts share with the collector. Neither side trusts what it reads here.
 *
 * Everything that changes hands is a numbered cell: a process, a thread, or a chunk of records. A
 * host pops a cell from its kind's free list, fills it in, and pushes it on the one list of
 * announcements. The collector takes that list whole, and gives each cell back, zeroed, once it is
 * finished with. A thread's ring is its chunks in the order announced. Small chunks let thousands
 * of threads have one each; large ones spare a busy thread the slow path. */
#pragma once

#include <stdatomic.h>
#include <stddef.h>

#include "runtime/clock.h"
#include "runtime/counter.h"
#include "runtime/probe.h"
#include "runtime/thread_state.h"

#define POOL_MAGIC UINT64_C(0x016c6f6f70706c6e) /* "nlppool", and the layout's version */
#define POOL_BUFFER_MAX (INT64_C(4) << 30)
/* "FD:PID:INODE": inherited as FD, and open as FD in PID. Or "shm:ID". */
#define POOL_VARIABLE "NANOLAP_POOL"

enum {
    POOL_BUFFER_MIN = 256 << 10,
    POOL_BUFFER_USUAL = 64 << 20,
    POOL_PROCESSES = 4096,
    POOL_THREADS = 32768,
    POOL_TOGGLES = 8,
    POOL_PATTERN_BYTES = 1 << 20,
    POOL_CHOICES = 1 << 18,
    POOL_DEFINITION_BYTES = 12 << 20,
    POOL_IDENTITIES = 1 << 17,
    POOL_JOURNAL_BYTES = 5 << 20,
    SMALL_CHUNK_WORDS = 256,
    LARGE_CHUNK_WORDS = 8192,
};

enum cell_kind { CELL_PROCESS, CELL_THREAD, CELL_SMALL, CELL_LARGE, CELL_KIND_COUNT };
enum id_state { ID_UNUSED, ID_OFF, ID_ON };
/* What a recording turns on: everything, what its patterns match, or its choices and no more. */
enum selection { SELECT_ALL, SELECT_PATTERNS, SELECT_CHOICES };
enum trouble { TROUBLE_PATCH = 1, TROUBLE_IDS = 2 };

/* Why probes could not be turned on in a process. */
#define PATCH_REFUSED                                                                           \
    "its code may not be changed. Writing to /proc/self/mem is refused (as after setuid), and " \
    "so is mprotect (as under MemoryDenyWriteExecute or SELinux). Build it with "               \
    "-DNANOLAP_NO_PATCH"

/* Written by the collector before any host sees the pool. */
struct pool_settings {
    enum clock_source clock;
    uint32_t fence;
    uint32_t counter_count; /* words after each record's payload */
    uint32_t hot_ticks;     /* a thread is busy if it writes a word this often */
    struct counter_setup counters;
};

/* Counted by hosts. */
struct pool_losses {
    _Atomic uint64_t events, handoffs;
};

/* Written by the process. */
struct pool_process {
    _Alignas(64) uint32_t pid;
    uint64_t pid_namespace;
    char name[16];
    _Atomic uint32_t toggles_begun, toggles_ended;
    struct {
        _Atomic int64_t from_ticks, to_ticks;
    } toggles[POOL_TOGGLES];
};

/* Written by the thread, but for `smalls_returned`. */
struct pool_thread {
    _Alignas(64) uint32_t process; /* its cell */
    uint32_t tid;
    struct pool_losses lost;
    _Atomic uint32_t smalls_taken, smalls_returned;
};

/* Written by the thread before it announces the chunk. */
struct pool_chunk {
    uint32_t thread; /* its cell */
    int64_t ticks;
    uint64_t lost_events, lost_handoffs; /* the thread's totals before this chunk's records */
};

struct pool_list {
    _Alignas(64) _Atomic uint64_t head; /* runtime/pool_list.h */
};

struct pool_header {
    uint64_t magic;
    uint64_t buffer_bytes;
    struct pool_settings settings;
    /* The collector's thread id while it runs; 0 after. The kernel clears it if the thread dies. */
    _Atomic uint32_t collector;
    _Atomic uint32_t troubles;
    _Atomic uint32_t uncounted;     /* a bit for each counter that some host has no source for */
    _Atomic uint32_t counter_errno; /* why some thread has no hardware counters, or 0 */
    _Atomic int64_t first_turn_ticks;
    _Atomic uint32_t next_id, definition_bytes, state_changes;
    /* For a flight recorder. Hosts count up the second; the collector writes the others. */
    _Atomic uint32_t takes_snapshots, snapshots_asked, snapshots_done;
    enum selection selection;
    uint32_t pattern_bytes, choice_count;
    struct pool_list free[CELL_KIND_COUNT], announced;
    _Alignas(64) struct pool_losses unowned; /* by threads that could get no cell */
    _Atomic uint64_t undefined; /* of those, hits of a function that could not be defined yet */
};

/* Which probes to turn on, and which exist. Little of this is ever touched. */
struct pool_probes {
    char patterns[POOL_PATTERN_BYTES];   /* each ends with a NUL */
    uint64_t choices[POOL_CHOICES];      /* sorted: see runtime/choice.h */
    _Atomic uint8_t states[UINT16_MAX];  /* enum id_state, by id */
    _Atomic uint32_t places[UINT16_MAX]; /* 1 + where each id is in `definitions` */
    _Atomic uint64_t identities[POOL_IDENTITIES];
    uint8_t definitions[POOL_DEFINITION_BYTES];
};

/* A process's own view of a pool. */
struct pool {
    struct pool_header *header;
    size_t bytes;
    struct pool_settings settings;
    uint32_t first[CELL_KIND_COUNT + 1]; /* cells of a kind run up to the next kind's first */
    _Atomic uint32_t *links;             /* by cell: the next on its list, or 0 */
    struct pool_process *processes;
    struct pool_thread *threads;
    struct pool_chunk *chunks;
    uint64_t *smalls, *larges;
    struct pool_probes *probes;
    void *journal;   /* the collector's alone */
    bool is_lasting; /* known only to its maker: it outlasts a crash */
};

/* A memory file, or, if `fd` is -1, a System V segment, which no file size limit applies to. */
struct pool_source {
    int fd, shm_id;
};

size_t pool_bytes(uint64_t buffer_bytes);
/* Lays a view over memory of pool_bytes(). */
void pool_view(struct pool *pool, void *memory, uint64_t buffer_bytes);
/* Prepares zeroed memory. */
void pool_format(struct pool *pool, const struct pool_settings *settings);
/* Maps a pool that a collector made. -EPROTO if it is none, or of another version. */
int pool_map(struct pool *pool, struct pool_source source);

/* Maps pages ahead of need, so that no probe meets a page fault. Step 0 covers what is used first.
 * False when `step` is past the end. */
bool pool_warm(const struct pool *pool, uint32_t step);

/* The id that all processes share for this probe, or 0 if there is no room. A first process may
 * ask for the id that it already has. A scope takes the next id too. */
uint16_t pool_define(const struct pool *pool, const struct probe *probe, uint16_t wanted);
void pool_set_state(const struct pool *pool, uint16_t id, bool enabled);
/* Its strings are put in `packed`. False if the id has no sound definition. */
bool pool_definition(const struct pool *pool, uint16_t id, uint8_t packed[PROBE_PACKED_MAX],
                     struct probe *probe);

static inline bool pool_is_collected(const struct pool *pool)
{
    const uint32_t thread_id_bits = 0x3fffffff;
    return atomic_load(&pool->header->collector) & thread_id_bits;
}

static inline bool cell_is(const struct pool *pool, uint32_t cell, enum cell_kind kind)
{
    return cell >= pool->first[kind] && cell < pool->first[kind + 1];
}

static inline uint32_t cell_count(const struct pool *pool, enum cell_kind kind)
{
    return pool->first[kind + 1] - pool->first[kind];
}

static inline struct pool_process *cell_process(const struct pool *pool, uint32_t cell)
{
    return &pool->processes[cell - pool->first[CELL_PROCESS]];
}

static inline struct pool_thread *cell_thread(const struct pool *pool, uint32_t cell)
{
    return &pool->threads[cell - pool->first[CELL_THREAD]];
}

static inline struct pool_chunk *cell_chunk(const struct pool *pool, uint32_t cell)
{
    return &pool->chunks[cell - pool->first[CELL_SMALL]];
}

static inline uint32_t chunk_size(const struct pool *pool, uint32_t cell)
{
    return cell < pool->first[CELL_LARGE] ? SMALL_CHUNK_WORDS : LARGE_CHUNK_WORDS;
}

/* A record starts within this many words, and may run on into the rest. */
static inline uint32_t chunk_room(const struct pool *pool, uint32_t cell)
{
    return chunk_size(pool, cell) - PAYLOAD_WORDS_MAX - pool->settings.counter_count;
}

static inline uint64_t *chunk_words(const struct pool *pool, uint32_t cell)
{
    return cell < pool->first[CELL_LARGE]
               ? pool->smalls + (size_t)(cell - pool->first[CELL_SMALL]) * SMALL_CHUNK_WORDS
               : pool->larges + (size_t)(cell - pool->first[CELL_LARGE]) * LARGE_CHUNK_WORDS;
}
