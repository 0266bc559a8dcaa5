#include "report/tree/tree.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#include "base/must.h"
#include "profile/merge.h"
#include "report/tree/name_text.h"

static int unknown_metric(const struct profile *profile, const char *name, struct error *error)
{
    char known[600] = "";
    ARRAY_EACH (metric, profile->metrics) {
        const size_t used = strlen(known);
        if (!metric->run)
            snprintf(known + used, sizeof(known) - used, "%s%s", used ? ", " : "", metric->name);
    }
    return error_set(error, ENOENT, "there is no metric '%s'. The input has: %s.", name, known);
}

static void show_metric(struct tree_view *view, int32_t metric)
{
    ARRAY_EACH (shown, view->metrics)
        if (*shown == (uint32_t)metric)
            return;
    if (metric >= 0)
        MUST(ARRAY_PUSH(view->metrics, (uint32_t)metric));
}

static int32_t find_metric(const struct profile *profile, const char *name)
{
    int32_t found = profile_find_metric(profile, name);
    for (size_t at = 0; found < 0 && at < profile->metrics.count; at++)
        if (strcasecmp(profile->metrics.items[at].name, name) == 0)
            found = (int32_t)at;
    return found;
}

static int choose_metrics(struct tree_view *view, struct error *error)
{
    const struct profile *profile = view->whole;
    ARRAY_EACH (name, view->options->metrics) {
        const int32_t metric = find_metric(profile, *name);
        if (metric < 0)
            return unknown_metric(profile, *name, error);
        show_metric(view, metric);
    }
    if (view->metrics.count)
        return 0;
    show_metric(view, profile_main_metric(profile));
    show_metric(view, profile_calls_metric(profile));
    for (size_t at = 0; at < profile->metrics.count; at++)
        if (!profile->metrics.items[at].run)
            show_metric(view, (int32_t)at);
    return 0;
}

/* Lists the nodes under `roots` that are at the level, or down to it. */
static void list_under(struct tree_view *view, const node_list *roots)
{
    const struct profile_node *nodes = view->whole->nodes.items;
    const struct tree_options *options = view->options;
    uint32_t at = 0;
    ARRAY_EACH (root, *roots)
        for (at = MAX(at, *root); at < nodes[*root].end; at++)
            if (options->shape == SHAPE_LEVEL
                    ? nodes[at].level == options->level
                    : nodes[at].level - nodes[*root].level <= options->level)
                MUST(ARRAY_PUSH(view->rows, at));
}

/* Keeps the top rows, in order. */
static void rank(struct tree_view *view, node_list *rows, enum profile_scope scope)
{
    if (view->metrics.count)
        profile_keep_largest(view->profile, rows, view->options->top, view->metrics.items[0],
                             scope);
}

/* Keeps the largest rows and those above them, in the tree's order. */
static void prune(struct tree_view *view)
{
    enum { ABSENT, LISTED, KEPT };
    const struct profile *profile = view->profile;
    uint8_t *states = NEW_ARRAY(uint8_t, profile->nodes.count);
    ARRAY_EACH (row, view->rows)
        states[*row] = LISTED;
    rank(view, &view->rows, INCLUSIVE);
    for (size_t i = 0; i < view->options->top; i++)
        for (uint32_t at = view->rows.items[i]; at != NODE_NONE && states[at] == LISTED;
             at = profile->nodes.items[at].parent)
            states[at] = KEPT;
    view->rows.count = 0;
    for (uint32_t at = 0; at < profile->nodes.count; at++)
        if (states[at] == KEPT)
            view->rows.items[view->rows.count++] = at;
    free(states);
}

static void list_summed(struct tree_view *view, const node_list *roots)
{
    if (view->options->shape == SHAPE_FLAT)
        profile_flatten_within(&view->summed, view->whole, roots);
    else
        profile_callees(&view->summed, view->whole, roots);
    view->profile = &view->summed;
    for (uint32_t at = 0; at < view->summed.nodes.count; at++)
        MUST(ARRAY_PUSH(view->rows, at));
}

static void choose_rows(struct tree_view *view, const node_list *roots)
{
    const struct tree_options *options = view->options;
    if (options->shape == SHAPE_TREE || options->shape == SHAPE_LEVEL)
        list_under(view, roots);
    else
        list_summed(view, roots);
    const size_t listed = view->rows.count;
    if (options->shape == SHAPE_TREE && listed > options->top) {
        prune(view);
    } else if (options->shape != SHAPE_TREE && listed) {
        /* The parent stays first, whatever its children come to. */
        const size_t fixed = options->shape == SHAPE_CHILDREN;
        rank(view, &(node_list){view->rows.items + fixed, listed - fixed, 0}, options->sort);
        view->rows.count = fixed + MIN(listed - fixed, options->top);
    }
    view->hidden = listed - view->rows.count;
}

int tree_view_build(struct tree_view *view, const struct profile *profile,
                    const struct tree_options *options, struct error *error)
{
    *view = (struct tree_view){.options = options, .whole = profile, .profile = profile};
    node_list roots = {0};
    int status = choose_metrics(view, error);
    if (!status && options->node)
        status = profile_find_nodes(profile, options->node, &roots, error);
    if (!options->node)
        PROFILE_EACH_CHILD(root, profile, NODE_NONE)
    MUST(ARRAY_PUSH(roots, root));
    if (!status)
        choose_rows(view, &roots);
    free(roots.items);
    return status;
}

void tree_view_free(struct tree_view *view)
{
    profile_free(&view->summed);
    free(view->rows.items);
    free(view->metrics.items);
}

char *tree_label(const struct tree_view *view, uint32_t node)
{
    const char *name = profile_node_name(view->profile, node);
    if (view->options->label == LABEL_FULL)
        return profile_path(view->profile, node);
    if (view->options->label == LABEL_NAME)
        return MUST(strdup(name_brief(name).text));
    char *label;
    MUST(asprintf(&label, "%s,%u", name, view->profile->nodes.items[node].id) >= 0);
    return label;
}

double tree_spread(const struct profile *profile, uint32_t node, uint32_t metric,
                   enum profile_scope scope)
{
    const struct profile_metric *mean = &profile->metrics.items[metric];
    double extremes[2] = {mean[1].nodes[scope][node], mean[1].nodes[scope][node]};
    for (uint32_t run = 2; run <= mean->run_count; run++) {
        extremes[0] = fmin(extremes[0], mean[run].nodes[scope][node]);
        extremes[1] = fmax(extremes[1], mean[run].nodes[scope][node]);
    }
    return profile_spread(extremes, COUNT_OF(extremes));
}
