/* A profile: a value for each call path (node), thread and metric.
 *
 * Only the (node, thread) pairs in use have a cell, so memory follows the tree and not the product.
 * Build one from all zeros with the calls below, in any order, and then call profile_finish(). */
#pragma once

#include "base/names.h"

#define NODE_NONE UINT32_MAX
/* The metrics of every trace. Importers give true call counts this name too, or Cube's "visits". */
#define METRIC_NS "ns"
#define METRIC_CALLS "calls"

struct profile_node {
    uint32_t parent; /* NODE_NONE for a root; there may be several */
    uint32_t name;   /* in profile.names */
    uint32_t id;     /* as shown. Unless the importer sets it, its place after profile_finish() */
    uint32_t line;   /* 0 if unknown */
    const char *file, *module; /* NULL if unknown; from profile_text() */

    /* Set by profile_finish(), and 0 in a node that is added. */
    uint32_t level;
    uint32_t end; /* its subtree is the nodes from itself to before `end`, which is its sibling */
    uint32_t recursion;              /* how many of its ancestors have its name */
    uint32_t first_cell, cell_count; /* its cells, by thread */
};

struct profile_thread {
    const char *name;
    int64_t process, thread; /* pid and tid, or ranks */
};

struct profile_cell {
    uint32_t node, thread;
};

enum profile_scope { EXCLUSIVE, INCLUSIVE, SCOPE_COUNT };
enum profile_combine { COMBINE_SUM, COMBINE_MIN, COMBINE_MAX };

struct profile_metric {
    const char *name;
    const char *unit; /* "ns", "sec", "occ", "bytes", ... or "" */
    enum profile_combine combine;
    enum profile_scope given; /* what profile_add() is given; profile_finish() derives the other */
    bool never_negative;      /* a derived exclusive value below 0 becomes 0 */
    bool whole;               /* a count, so that it may be written as an integer */

    /* In a merged profile, a metric with `run` 0 is the mean of the runs that have it. If several
     * do, each one's own follows it, named NAME@RUN, with `run` counted from 1. */
    uint32_t run;
    uint32_t run_count; /* how many such follow */
    uint32_t only_run;  /* the one run that has it, or 0 */
    bool *present;      /* by node: whether its runs had that path. NULL if they had all */

    /* NaN is "not available". Complete after profile_finish(). */
    double *cells[SCOPE_COUNT]; /* by cell */
    double *nodes[SCOPE_COUNT]; /* by node, over all threads */
    size_t capacity;
};

struct profile {
    ARRAY(struct profile_node) nodes; /* when finished: depth first, children in input order */
    ARRAY(struct profile_thread) threads;
    ARRAY(struct profile_metric) metrics;
    ARRAY(struct profile_cell) cells;
    ARRAY(const char *) runs;  /* the inputs' names, if it was merged */
    ARRAY(const char *) notes; /* what the user should know of the input */
    struct names names;        /* of nodes */
    struct names strings;      /* owns every other string */

    const char *cpu;    /* as GenuineIntel-6-55-7; NULL if unknown */
    double run_ns;      /* how long the recording lasted; 0 if unknown */
    double thread_ns;   /* the same, with threads that overlap each counted; 0 if unknown */
    uint64_t unmatched; /* regions that were left out */
    uint64_t events, lost_events;

    struct map node_index, cell_index; /* while building */
};

/* A copy of `text` that lasts as long as the profile. */
const char *profile_text(struct profile *profile, const char *text);
uint32_t profile_name(struct profile *profile, const char *text, size_t length);
__attribute__((format(printf, 2, 3))) void profile_note(struct profile *profile, const char *format,
                                                        ...);

/* The child of `parent` (NODE_NONE for a root) with that name, added if new. */
uint32_t profile_child(struct profile *profile, uint32_t parent, uint32_t name);
/* A new child, even if a sibling has its name. profile_child() will not find it. */
uint32_t profile_append(struct profile *profile, uint32_t parent, uint32_t name);
/* Each adds one, and returns its number. Strings are copied. */
uint32_t profile_add_thread(struct profile *profile, struct profile_thread thread);
uint32_t profile_add_metric(struct profile *profile, struct profile_metric metric);

/* The cell of a node and a thread, added if new. A sum that is never added to is 0. */
uint32_t profile_cell(struct profile *profile, uint32_t node, uint32_t thread);
/* Combines `value` with what the cell has. */
void profile_add(struct profile *profile, uint32_t cell, uint32_t metric, double value);
/* Sets both scopes. Do so for every cell of the metric, and make it `given` SCOPE_COUNT. */
void profile_set(struct profile *profile, uint32_t cell, uint32_t metric, double exclusive,
                 double inclusive);

/* Renumbers nodes and cells, and works out the rest. Nothing may be added afterwards but notes. */
void profile_finish(struct profile *profile);
void profile_free(struct profile *profile);

/* Its number, or -ENOENT. */
int32_t profile_find_metric(const struct profile *profile, const char *name);
/* The metric that counts calls, or -ENOENT. */
int32_t profile_calls_metric(const struct profile *profile);
/* The metric that best says where the time went; -ENOENT only if there is none at all. */
int32_t profile_main_metric(const struct profile *profile);

/* What no values come to, and what two do. */
double metric_identity(const struct profile_metric *metric);
double metric_combine(const struct profile_metric *metric, double a, double b);
/* A node's value over all threads, to show: NaN too where the metric's runs lacked the path. */
double profile_value(const struct profile *profile, uint32_t node, uint32_t metric,
                     enum profile_scope scope);
/* Over all roots. */
double profile_total(const struct profile *profile, uint32_t metric);

static inline const char *profile_node_name(const struct profile *profile, uint32_t node)
{
    return names_text(&profile->names, profile->nodes.items[node].name);
}

/* Visits the children of `parent`, or the roots if it is NODE_NONE, in a finished profile. */
#define PROFILE_EACH_CHILD(child, profile, parent)                                              \
    for (uint32_t child = (uint32_t)((parent) + 1);                                             \
         child <                                                                                \
         ((parent) == NODE_NONE ? (profile)->nodes.count : (profile)->nodes.items[parent].end); \
         child = (profile)->nodes.items[child].end)
