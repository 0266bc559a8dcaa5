/* The metrics that one trace's counters allow. */
#pragma once

#include "expr/program.h"
#include "metrics/event.h"
#include "metrics/formulas.h"
#include "trace/catalog.h"

enum {
    METRIC_DEFINITIONS_MAX = 64, /* of the user's */
    METRICS_RECORDED_MAX = 16,   /* that a trace carries, in its INFO records from "metric.1" on */
    METRICS_MAX = 128,
    METRIC_NS_CELL = COUNTERS_MAX, /* the cells before it are the trace's columns */
};

#define METRIC_INFO_KEY "metric.%d"

struct metric {
    const char *name;
    const struct topdown_part *part; /* or NULL */
    uint32_t cell;
    uint32_t needs; /* a bit for each column that it reads */
};

/* One thread at a time. */
struct metric_set {
    const struct catalog *catalog;
    const struct cpu_model *model; /* or NULL */
    uint32_t column_count;
    uint64_t keys[COUNTERS_MAX]; /* equal for two columns that count the same event */
    int32_t base;                /* the column that others can be scaled by, or negative */
    bool reads_hz;
    ARRAY(struct metric) metrics; /* topdown's first, in the order of its tree */
    struct program program;
    struct names names;
};

/* "name=formula", from --metric. */
struct metric_definitions {
    const char *texts[METRIC_DEFINITIONS_MAX];
    size_t count; /* if it is more than fit, making a set fails */
};

/* The catalog must outlast the set. A definition that names something which this trace lacks is
 * left out. */
int metric_set_make(const struct catalog *catalog, const struct metric_definitions *definitions,
                    struct metric_set **set, struct error *error);
void metric_set_free(struct metric_set *set);
/* Whether the set would be made again for this catalog. */
bool metric_set_suits(const struct metric_set *set, const struct catalog *catalog);
/* -ENOENT, with suggestions, for a definition that is in none of the sets. */
int metric_sets_check(struct metric_set *const *sets, size_t count,
                      const struct metric_definitions *definitions, struct error *error);

/* These give a place, or -ENOENT. A counter is found under any of its spellings. */
int32_t metric_set_find(const struct metric_set *set, const char *name);
int32_t metric_set_column(const struct metric_set *set, const char *name);

/* Puts a row of deltas in one lane of the program. */
static inline void metric_set_load(const struct metric_set *set, size_t lane, const int64_t *deltas,
                                   double ns)
{
    program_cell *cells = set->program.cells.items;
    for (size_t i = 0, count = set->column_count; i < count; i++)
        cells[i][lane] = LIKELY(deltas[i] != COUNTER_NONE) ? (double)deltas[i] : NAN;
    cells[METRIC_NS_CELL][lane] = ns;
}

static inline size_t metric_set_count(const struct metric_set *set)
{
    return set ? set->metrics.count : 0;
}

/* From the first lane of the program's latest run. Anything that is not finite is null. */
static inline double metric_set_value(const struct metric_set *set, size_t metric)
{
    return set->program.cells.items[set->metrics.items[metric].cell][0];
}
