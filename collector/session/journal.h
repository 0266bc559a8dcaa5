/* What lets a trace be completed after its collector has died with its host.
 *
 * A checkpoint says how long the trace is, and how far each ring had been read at that length. No
 * cell is given back until a checkpoint has passed it. So recovery cuts the trace to that length
 * and reads on from there, and nothing is missed or stored twice. The two checkpoints are written
 * by turns, and one store makes the new one current. */
#pragma once

#include <limits.h>

#include "session/session.h"

enum { JOURNAL_LAYOUT = 1, JOURNAL_HOLES = 1024 };

struct saved_process {
    int64_t serial;
    uint32_t cell, toggles_done, toggles_told;
};

struct saved_stream {
    int64_t serial, last_ticks;
    int64_t watched_ticks; /* of its last OS event; -1 if it is not being watched */
    uint64_t lost_events, lost_handoffs;
    uint32_t cell, process_cell, first_chunk, at;
};

struct saved_hole {
    uint32_t stream_cell, cell, at, end;
};

struct checkpoint {
    uint64_t bytes;
    uint32_t sequence;
    /* Heads a list, through the pool's links, of cells that it has passed but are not blank yet. */
    _Atomic uint32_t retired;
    int64_t now_ticks, watermark, latest_ticks;
    uint64_t unowned_events, unowned_handoffs;
    uint32_t process_serial, stream_serial;
    uint32_t process_count, stream_count, hole_count;
    struct saved_process processes[POOL_PROCESSES];
    struct saved_hole holes[JOURNAL_HOLES];
    struct saved_stream streams[POOL_THREADS];
};

struct journal {
    uint32_t layout;
    _Atomic uint32_t current; /* 1 + the checkpoint's index; 0 before the first */
    int64_t origin_realtime_ns;
    uint64_t pid_namespace;
    uint32_t pid;
    bool is_finished, is_trimmed;
    char path[PATH_MAX];
    struct checkpoint checkpoints[2];
};

_Static_assert(sizeof(struct journal) <= POOL_JOURNAL_BYTES, "the pool has room for the journal");

/* The collector's part. All zeros keeps no journal. */
struct journal_keeping {
    enum { JOURNAL_NONE, JOURNAL_KEPT, JOURNAL_REPLAYED } mode;
    int shm_id;
    ARRAY(uint32_t) retired;
    size_t retired_words;
};

struct collector;

/* For a pool that outlasts the process. It names the pool in the trace. */
void journal_open(struct collector *collector, int shm_id, const char *path);
/* Gives a cell back to hosts: at once, or at the next checkpoint. */
void journal_retire(struct collector *collector, uint32_t cell);
/* Whether so much is held back that a checkpoint should not wait for the end of the pass. */
bool journal_is_due(const struct collector *collector);
/* Flushes the trace and makes a checkpoint. All that has been read must have been written. */
void journal_commit(struct collector *collector);
/* The pool no longer outlasts the process. */
void journal_close(struct collector *collector);

/* Makes a cell that was retired look unused. */
void journal_blank(const struct pool *pool, uint32_t cell);
