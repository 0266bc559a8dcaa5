/* Ways to look at a finished profile. */
#pragma once

#include "base/error.h"
#include "profile/profile.h"

/* Sums the call paths of each name, so that `flat`, which is empty, has one root for each.
 * Inclusive values count only outermost activations. */
void profile_flatten(struct profile *flat, const struct profile *profile);

typedef ARRAY(uint32_t) node_list;

/* Lists the nodes that `text` names: an id, "NAME,ID", a full path such as "main/solve", or else
 * every node of that name. -ENOENT if there are none. */
int profile_find_nodes(const struct profile *profile, const char *text, node_list *nodes,
                       struct error *error);
/* The number of a name that some node has, or -ENOENT with those that are near. */
int32_t profile_find_name(const struct profile *profile, const char *text, struct error *error);
/* The names from the root down, joined by '/'. Release it with free(). */
char *profile_path(const struct profile *profile, uint32_t node);

/* Largest first; equal values stay in the tree's order, and those not available go last. */
void profile_sort_nodes(const struct profile *profile, node_list *nodes, uint32_t metric,
                        enum profile_scope scope);

/* How a node's value is shared among the threads that ran it. */
struct balance {
    uint32_t threads;
    uint32_t busiest; /* a thread */
    double min, mean, max;
    double imbalance;     /* max / mean: 1 when even */
    double imbalance_all; /* the same, with the profile's other threads counted as 0 */
};

struct balance profile_balance(const struct profile *profile, uint32_t node, uint32_t metric,
                               enum profile_scope scope);
