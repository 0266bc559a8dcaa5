/* What `nanolap tree` shows of a profile. Text and JSON only print it. */
#pragma once

#include "profile/view.h"

enum tree_shape { SHAPE_TREE, SHAPE_FLAT, SHAPE_LEVEL, SHAPE_CHILDREN };
enum node_label { LABEL_NAME, LABEL_SHORT, LABEL_FULL };

struct tree_options {
    enum tree_shape shape;
    const char *node; /* keep to what it names (profile_find_nodes); NULL for all */
    uint32_t level;   /* SHAPE_LEVEL: the one to show. SHAPE_TREE: the deepest, below `node` */
    size_t top;       /* nodes to keep: the largest */
    enum profile_scope sort;
    enum node_label label;
    bool threads;
    bool all;                    /* in text, leave out no thread or metric */
    ARRAY(const char *) metrics; /* to show, the first of which ranks; none for all */
};

struct tree_view {
    const struct tree_options *options;
    const struct profile *whole;
    const struct profile *profile; /* that the rows are nodes of: `whole` or `summed` */
    struct profile summed;
    node_list rows;
    size_t hidden;           /* rows left out by `top` */
    ARRAY(uint32_t) metrics; /* without each run's own, which follow them in the profile */
};

/* The view borrows the rest, and must not move. Free it even on failure. */
int tree_view_build(struct tree_view *view, const struct profile *profile,
                    const struct tree_options *options, struct error *error);
void tree_view_free(struct tree_view *view);

/* A row's name in the form asked for. Release it with free(). */
char *tree_label(const struct tree_view *view, uint32_t node);
/* How far the runs that share a metric differ at a node: profile_spread(). */
double tree_spread(const struct profile *profile, uint32_t node, uint32_t metric,
                   enum profile_scope scope);

void tree_print_text(const struct tree_view *view);
void tree_print_json(const struct tree_view *view);
