/* Turns each thread's events into totals by call path. Private to loader.h.
 *
 * A region may turn out to be unmatched long after regions inside it have closed, and those must
 * then move up to its parent. So totals are not kept in the tree. Each thread has a ledger of
 * (path, values) entries, in which every open region owns the stretch written since it opened.
 * Closing a region hands its stretch to its parent, at no cost; dropping one rewrites the paths in
 * it. When the ledger fills, equal paths within each stretch are summed, so that it follows the
 * tree and not the trace. */
#pragma once

#include "profile/from_trace.h"
#include "timeline/os_state.h"
#include "trace/block.h"

enum {
    LANE_DEPTH_MAX = 1 << 20, /* at this depth, all open regions are taken to be unmatched */
    PATHS_MAX = 1 << 25,      /* over all threads */
    LANE_COLUMNS_MAX = COUNTERS_MAX + OS_COLUMN_COUNT,
};

/* An entry's values. The counters follow, and then the OS columns. To estimate, the ticks that each
 * of those was sound for come last. */
enum { ENTRY_TICKS, ENTRY_CALLS, ENTRY_COLUMNS };

/* A call path on one thread. */
struct path {
    uint32_t parent; /* NODE_NONE for the thread itself */
    uint16_t name, probe;
    uint32_t entry;                /* where its latest entry was; only a hint */
    uint32_t after_in, after_out;  /* the paths entered next, last time; only hints */
    uint32_t moved_to, move_stamp; /* while paths are rewritten */
};

struct open_region {
    int64_t ticks; /* INT64_MAX if its time cannot be right */
    uint64_t serial;
    uint32_t path;
    uint32_t first_entry;
    uint16_t probe;
};

struct lane {
    uint32_t number, root;
    uint32_t pid, tid;
    char name[16];
    int64_t first_ticks, last_ticks; /* of any probe */
    int64_t region_ticks;            /* of the latest region event that was in order */
    uint64_t serial;                 /* of the next event */
    uint32_t last_path;              /* entered or left */
    bool last_left;

    ARRAY(struct open_region) open;
    ARRAY(int64_t) readings; /* a row for each open region */
    uint64_t *sound_from;    /* by column: the serial after its last missing reading */
    struct map open_counts;  /* of the first `counted` open regions, by probe and by name */
    size_t counted;

    ARRAY(uint32_t) entry_paths;
    double *entry_values;
    struct os_state os;
};

struct unmatched {
    uint64_t begins, ends;
};

/* What the lanes of a trace share. */
struct forest {
    const struct trace_profile_options *options;
    const struct catalog *catalog;
    uint32_t counter_count, column_count;
    ARRAY(struct path) paths;
    struct map path_index;
    ARRAY(uint32_t) moving;
    uint32_t move_stamp;
    struct unmatched *unmatched; /* by the probe that begins a region */
};

struct lane *lane_new(struct forest *forest, uint32_t number);
void lane_run(struct forest *forest, struct lane *lane, const struct block *block);
/* Drops every open region. */
void lane_break(struct forest *forest, struct lane *lane);
/* The same, and leaves only the ledger, with one entry for each path. */
void lane_close(struct forest *forest, struct lane *lane);
void lane_free(struct lane *lane);

static inline size_t forest_entry_width(const struct forest *forest)
{
    return ENTRY_COLUMNS + (size_t)forest->column_count * (1 + forest->options->estimate);
}
