/* Ways to look at a finished profile. */
#pragma once

#include "base/error.h"
#include "profile/profile.h"

typedef ARRAY(uint32_t) node_list;

/* These two sum call paths by name into an empty profile. Inclusive values count only outermost
 * activations, and each node has the id of its first call path. */

/* One root for each name under the nodes of `within`, which ascend; or for every name if NULL. */
void profile_flatten_within(struct profile *flat, const struct profile *profile,
                            const node_list *within);
/* One root for all of `parents`, which ascend and share a name, with a child for each callee. */
void profile_callees(struct profile *callees, const struct profile *profile,
                     const node_list *parents);

static inline void profile_flatten(struct profile *flat, const struct profile *profile)
{
    profile_flatten_within(flat, profile, NULL);
}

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
/* The first `count` of that order, without sorting the rest. */
void profile_keep_largest(const struct profile *profile, node_list *nodes, size_t count,
                          uint32_t metric, enum profile_scope scope);

/* How a node's value is shared among the threads that ran it. */
struct balance {
    uint32_t threads;
    double min, mean, max;
    double imbalance;     /* max / mean: 1 when even */
    double imbalance_all; /* the same, with the profile's other threads counted as 0 */
};

struct balance profile_balance(const struct profile *profile, uint32_t node, uint32_t metric,
                               enum profile_scope scope);
