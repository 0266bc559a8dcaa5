/* The collector thread's own state. It keeps a private copy of all that it must rely on, since a
 * host can write anything to the pool. */
#pragma once

#include <errno.h>

#include "base/map.h"
#include "session/journal.h"
#include "session/os_watch.h"
#include "session/session.h"
#include "session/timebase.h"
#include "trace/block.h"

/* When next to ask the kernel whether something still exists. */
struct vigil {
    int64_t since_ns, next_ns;
};

struct process {
    int64_t serial;
    uint32_t cell;
    uint32_t pid;        /* as we see it, if we can */
    uint32_t own_pid;    /* in its own namespace */
    uint32_t tid_offset; /* from that namespace to ours, for the thread last found */
    uint64_t pid_namespace;
    bool is_visible; /* we can tell when it, and its threads, have ended */
    bool is_gone;    /* known to have ended, though not all its announcements may be taken */
    bool has_ended;  /* it had before this pass took them */
    uint32_t stream_count;
    uint32_t toggles_done, toggles_told; /* `told` is ahead while one is unfinished */
    struct vigil vigil;
    char name[16];
};

/* Words of a chunk that an interrupted probe has reserved, and may yet write. */
struct hole {
    uint32_t cell, at, end;
};

enum { HOLES_MAX = 16 };

/* One thread's ring. */
struct stream {
    int64_t serial;
    struct process *process;
    uint32_t cell;
    uint32_t tid, own_tid;
    bool is_gone, has_ended, has_late_name;
    uint32_t first_chunk, last_chunk; /* 0 if it has none */
    uint32_t at;                      /* the next word of the first */
    int64_t last_ticks;
    int64_t blocked_ticks;               /* when a hole was first seen at `at`, or 0 */
    uint64_t lost_events, lost_handoffs; /* already in the trace */
    uint64_t due_events, due_handoffs;   /* as the pass began */
    uint32_t hole_count;
    struct hole holes[HOLES_MAX];
    struct os_stream os;
    struct vigil vigil;
    char name[16];
};

struct cell {
    union {
        struct process *process;
        struct stream *stream;
        struct {
            uint32_t next; /* in its stream */
            uint32_t uses; /* by its stream's queue and holes; 0 if the chunk is not ours */
        };
    };
};

struct collector {
    struct pool pool;
    struct trace_writer writer;
    struct timebase timebase;
    struct session_totals totals;
    int64_t now_ticks, now_ns; /* as the pass began */
    int64_t previous_ticks;    /* as the one before began */
    int64_t watermark;         /* of this pass: held back by a hole */
    int64_t counted_ticks;     /* when this pass counted the losses */
    int64_t written_watermark, written_ns;
    int64_t latest_ticks; /* of any event */
    bool has_news;        /* something was written in this pass */

    struct cell *cells;
    uint32_t *announced;
    size_t waiting_words; /* in the chunks admitted since the last pass */
    uint64_t pid_namespace;
    ARRAY(struct process *) processes;
    ARRAY(struct stream *) streams;
    struct map by_pid, by_tid, namespaces_seen;
    uint64_t unowned_events, unowned_handoffs;
    struct os_watch *os; /* or NULL */
    struct journal_keeping journal;

    uint32_t state_changes;
    uint8_t states[UINT16_MAX + 1]; /* enum id_state, as last written */
    bool was_enabled[UINT16_MAX + 1];
    uint8_t sizes[UINT16_MAX + 1]; /* of a record, in words; 0 until the id is defined */
    uint8_t payloads[UINT16_MAX + 1];
    struct block_codec *codec;
    struct block_input block;
};

/* pass.c. The collector has its pool, writer and timebase set, and is otherwise zeroed. */
int collector_open(struct collector *collector);
/* Writes all that has been committed. The last pass waits for no hole. */
void collector_pass(struct collector *collector, bool is_last);
void collector_close(struct collector *collector);
/* Notes the losses up to `ticks`, or up to now if that is 0, for the drain to write. */
void collector_count_losses(struct collector *collector, int64_t ticks);
/* `stream` is NULL for the losses of threads that have none. */
void collector_write_gap(struct collector *collector, const struct stream *stream, uint64_t events,
                         uint64_t handoffs, int64_t from_ticks, int64_t to_ticks);

static inline void collector_write(struct collector *collector, const struct record *record)
{
    collector->has_news = true;
    trace_write(&collector->writer, record);
}

/* False, and the recording fails, if memory was short. */
static inline bool collector_need(struct collector *collector, bool allocated)
{
    if (!allocated && !collector->writer.status)
        collector->writer.status = -ENOMEM;
    return allocated;
}

/* roster.c: who is writing. */
/* Takes in new processes, threads and chunks. */
void roster_admit(struct collector *collector);
void roster_admit_cell(struct collector *collector, uint32_t cell);
/* Marks those that have ended. All that they announced is then there for roster_admit(). */
void roster_review(struct collector *collector, bool is_last);
/* Lets go of those that have ended, once they are drained. */
void roster_dismiss(struct collector *collector);

/* definitions.c: what ids mean, and when probes changed. */
/* False if no host has defined the id. */
bool definitions_learn(struct collector *collector, uint16_t id);
void definitions_write_states(struct collector *collector);
void definitions_write_toggles(struct collector *collector, struct process *process);

/* drain.c */
void drain_stream(struct collector *collector, struct stream *stream, bool is_last);
