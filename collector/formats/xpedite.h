/* Xpedite's captures: a list of probe sites, and a file of samples for each thread. */
#pragma once

#include <stdio.h>

#include "base/error.h"
#include "base/names.h"
#include "runtime/probe.h"
#include "trace/writer.h"

#define XPEDITE_APPINFO "xpedite-appinfo.txt"

/* A place in a file of samples. */
struct xpedite_cursor {
    const uint8_t *at, *segment_end, *end;
};

struct xpedite_sample {
    int64_t ticks;
    uint64_t site;
    int64_t data[2];
    uint32_t counter_count;
    const uint8_t *counters;
};

struct xpedite_thread {
    uint32_t tid;
    uint64_t pointer; /* by which resumes name it */
    struct xpedite_cursor start;
    uint64_t count; /* of samples */
};

/* All zeros is an empty one. */
struct xpedite {
    bool salvage; /* keep what comes before damage, and sites that are not listed */
    uint32_t pid;
    const char *binary;
    double hz; /* 0 if unknown */
    int64_t first_ticks, realtime_ns;
    uint32_t counter_count;
    uint64_t events;
    ARRAY(struct probe) probes; /* a probe's id is 1 + its place; it is enabled if it was hit */
    ARRAY(struct xpedite_thread) threads;
    struct map probe_of_site, probe_of_identity;
    struct names strings;
};

/* Comes first. */
int xpedite_read_appinfo(struct xpedite *capture, FILE *file, struct error *error);
/* Gives the site a probe, which copies of one macro share. */
int xpedite_add_site(struct xpedite *capture, uint64_t site, struct probe probe,
                     struct error *error);

/* Checks and takes a thread's file, whose bytes must last. With `salvage`, it returns 1 and a
 * warning in `error` where it would have failed. */
int xpedite_add_thread(struct xpedite *capture, struct xpedite_thread thread, const uint8_t *bytes,
                       size_t size, struct error *error);
/* 1 for a sample and 0 at the end; -ENODATA if the file is cut there, -EBADMSG if damaged. */
int xpedite_next(struct xpedite_cursor *cursor, struct xpedite_sample *sample);

/* `counters` has counter_count names; `cpu` may be NULL. Returns the writer's status. */
int xpedite_write(const struct xpedite *capture, const char *cpu, char *const *counters,
                  struct trace_writer *writer);
void xpedite_free(struct xpedite *capture);
