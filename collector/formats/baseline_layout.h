/* A baseline is a header and a zlib stream of records (trace/record.h). Each run is described by
 * the records that a trace would use, and then by those below. Their numbers never change. */
#pragma once

#include "formats/baseline.h"
#include "trace/frame.h"

enum { BASELINE_RECORDS_BYTES_MAX = 1 << 30 };

struct baseline_header {
    char magic[8];
    uint32_t version;
    uint32_t records_bytes; /* once inflated */
};

enum baseline_record {
    BASELINE_OPTIONS = 128, /* first. Numbers: fold, join. Blob: text options, metrics */
    BASELINE_HITS,          /* numbers: probe id, hits */
    BASELINE_OUTCOME,       /* numbers: count. Texts: the outcome's key, the point */
    BASELINE_RUN,           /* ends a run. Numbers: as below. Blob: its summary */
};

enum run_number {
    RUN_TRANSACTIONS,
    RUN_EVENTS,
    RUN_LOST_EVENTS,
    RUN_THREADS,
    RUN_TOGGLES,
    RUN_CLOCK_JUMPS,
    RUN_SKIPPED_BYTES,
    RUN_DAMAGED_PLACES,
};

enum { BASELINE_TEXT_OPTIONS = 5 };

struct text_option {
    const char *name;
    const char **value;
};

static inline struct text_option baseline_text_option(struct query_options *options, size_t index)
{
    const struct text_option all[BASELINE_TEXT_OPTIONS] = {{"where", &options->where},
                                                           {"by", &options->by},
                                                           {"route", &options->route},
                                                           {"begin", &options->begin},
                                                           {"end", &options->end}};
    return all[index];
}

static inline struct summary_tables query_tables(struct query *query)
{
    return (struct summary_tables){&query->names, &query->categories, NULL};
}
