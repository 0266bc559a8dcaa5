/* A region's invocations in groups of like duration. */
#pragma once

#include "profile/invocations.h"

enum cluster_kind {
    CLUSTER_USUAL,
    CLUSTER_FAST, /* the outliers that are faster than the region's median */
    CLUSTER_TAIL, /* all other outliers */
};

/* An invocation that a user can find. */
struct exemplar {
    double ns, start_ns;
    uint64_t number;
    uint32_t tid;
};

struct cluster {
    enum cluster_kind kind;
    uint64_t count;
    double total_ns, min_ns, max_ns;
    struct exemplar representative; /* within 0.1% of the median */
    double weight;                  /* weight * representative.ns = total_ns */
};

struct clustering {
    ARRAY(struct cluster) clusters; /* by duration, and then the tail */
    struct exemplar slowest;
};

/* `total_ns` is the region's inclusive time, which the clusters add up to. */
struct clustering clusters_find(const struct invocations *invocations, const char *name,
                                double total_ns);
