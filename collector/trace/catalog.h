/* What a trace has said about itself so far. The reader keeps it current; all else only reads. */
#pragma once

#include "base/error.h"
#include "base/names.h"
#include "runtime/probe.h"
#include "trace/record.h"

struct catalog_probe {
    struct probe source; /* source.name is NULL for an id that is not in use */
    uint16_t name;       /* of its point: "decode.begin" */
    uint16_t arrived;    /* BEGIN_AT only: of its earlier point */
    bool was_enabled;    /* at any time; source.enabled is the latest state */
    uint64_t hits;       /* in the blocks decoded so far */
};

struct catalog_thread {
    uint32_t tid; /* 0 if its record was lost */
    char name[16];
};

enum { PROCESS_NAME_BYTES = 64 };

struct catalog_process {
    uint32_t pid;
    char name[PROCESS_NAME_BYTES];
};

/* Keys: "host", "kernel", "cpu" (as GenuineIntel-6-55-7), "cpu_name", "cpus", "clock", "command",
 * "os_events" ("on", or why not), "version", and the user's "meta.KEY". */
struct catalog_info {
    const char *key, *value;
};

/* The fact that marks a flight trace: its condition, or "" if it has only a bound on its size. */
#define FLIGHT_KEY "flight"

struct catalog_flight {
    const char *keep;      /* NULL in any other trace */
    ARRAY(uint8_t) totals; /* the newest blob */
    uint64_t timelines;    /* kept */
    /* Set by a query, at the end of the trace. */
    uint64_t transactions; /* of the whole run */
    bool shows_all;        /* its statistics came from the totals */
    bool is_thinned;
};

/* The key for the shared memory that holds what a crash has kept out of the trace. */
#define INFO_RINGS "rings"

struct catalog {
    /* Points' names. Traces that are read together share one table, so numbers compare. */
    struct names *names;
    struct names strings;               /* owns every other string here */
    ARRAY(struct catalog_probe) probes; /* by id */
    ARRAY(struct catalog_info) info;
    struct map processes; /* serial -> struct catalog_process, until its PROCESS_END */
    struct map threads;   /* serial -> struct catalog_thread, until its THREAD_END */
    const char *counters[COUNTERS_MAX];
    uint32_t counter_count;
    const struct metric_set *metrics; /* set by a query, before its first timeline; else NULL */

    double ns_per_tick; /* 0 until the CLOCK record */
    int64_t origin_ticks, origin_realtime_ns;
    int64_t latest_ticks;                                 /* the last watermark */
    double resolution_ns, probe_cost_ns, counter_cost_ns; /* NaN: not measured */

    uint64_t events, lost_events, thread_count, toggles, clock_jumps;
    uint64_t bytes, skipped_bytes, damaged_places;
    struct catalog_flight flight;
    bool has_os_events;
    bool stopped; /* it has its STOP record, so it was not cut short */
};

void catalog_init(struct catalog *catalog, struct names *names);
void catalog_free(struct catalog *catalog);
/* -EBADMSG for a record that makes no sense. */
int catalog_apply(struct catalog *catalog, const struct record *record, struct error *error);

/* NULL if the trace does not say. */
const char *catalog_info(const struct catalog *catalog, const char *key);
/* These two give a blank entry for an unknown serial. */
struct catalog_process catalog_process(const struct catalog *catalog, int64_t serial);
struct catalog_thread catalog_thread(const struct catalog *catalog, int64_t serial);
/* The probe, given a stand-in name if its definition was lost; NULL when memory is short. */
struct catalog_probe *catalog_probe(struct catalog *catalog, uint16_t id);

/* True if the trace is cut or damaged; `message` then says how much was skipped. */
bool catalog_damage(const struct catalog *catalog, struct error *message);
/* True for a flight trace, unless its totals were used; `message` then says what is shown. */
bool catalog_kept(const struct catalog *catalog, struct error *message);

static inline double catalog_ns(const struct catalog *catalog, int64_t from_ticks, int64_t to_ticks)
{
    return (double)(to_ticks - from_ticks) * catalog->ns_per_tick;
}
