#include "profile/view.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#include "base/must.h"
#include "runtime/probe.h"

/* The one function that has this name before its parameters, or else -ENOENT or -EINVAL. */
static int32_t find_by_stem(const struct profile *profile, const char *text, struct error *error)
{
    const size_t length = strlen(text);
    int32_t found = -ENOENT;
    ARRAY_EACH (node, profile->nodes) {
        const char *name = names_text(&profile->names, node->name);
        if ((int32_t)node->name == found || strncmp(name, text, length) != 0 ||
            probe_stem_length(name) != length)
            continue;
        if (found >= 0)
            return error_set(error, EINVAL, "'%s' may be '%s' or '%s'. Give the whole name.", text,
                             names_text(&profile->names, (uint32_t)found), name);
        found = (int32_t)node->name;
    }
    return found;
}

int32_t profile_find_name(const struct profile *profile, const char *text, struct error *error)
{
    const int32_t name = names_find(&profile->names, text);
    ARRAY_EACH (node, profile->nodes)
        if ((int32_t)node->name == name)
            return name;
    const int32_t function = find_by_stem(profile, text, error);
    if (function != -ENOENT)
        return function;
    char near[512];
    names_suggest(text, (const char *const *)profile->names.texts.items, profile->names.texts.count,
                  near, sizeof(near));
    return error_set(error, ENOENT, "no region is named '%s'.%s", text, name < 0 ? near : "");
}

/* "ID" or "NAME,ID" */
static void find_by_id(const struct profile *profile, const char *text, node_list *nodes)
{
    const char *comma = strrchr(text, ','), *digits = comma ? comma + 1 : text;
    if (!*digits || digits[strspn(digits, "0123456789")])
        return;
    const unsigned long long id = strtoull(digits, NULL, 10);
    const size_t length = comma ? (size_t)(comma - text) : 0;
    for (uint32_t at = 0; at < profile->nodes.count && !nodes->count; at++) {
        const char *name = profile_node_name(profile, at);
        if (profile->nodes.items[at].id == id &&
            (!comma || (strlen(name) == length && memcmp(name, text, length) == 0)))
            MUST(ARRAY_PUSH(*nodes, at));
    }
}

/* Names may hold '/', so the text is matched against them rather than split. */
static void find_by_path(const struct profile *profile, const char *text, node_list *nodes)
{
    const char **rests = NEW_ARRAY(const char *, profile->nodes.count);
    for (uint32_t at = 0; at < profile->nodes.count;) {
        const struct profile_node *node = &profile->nodes.items[at];
        const char *rest = node->parent == NODE_NONE ? text : rests[node->parent];
        const char *name = profile_node_name(profile, at);
        const size_t length = strlen(name);
        const bool starts = strncmp(rest, name, length) == 0;
        if (starts && !rest[length])
            MUST(ARRAY_PUSH(*nodes, at));
        if (starts && rest[length] == '/')
            rests[at++] = rest + length + 1;
        else
            at = node->end;
    }
    free(rests);
}

int profile_find_nodes(const struct profile *profile, const char *text, node_list *nodes,
                       struct error *error)
{
    find_by_id(profile, text, nodes);
    if (!nodes->count && strchr(text, '/'))
        find_by_path(profile, text, nodes);
    if (!nodes->count && *text == '/')
        find_by_path(profile, text + 1, nodes);
    if (nodes->count)
        return 0;
    const int32_t name = profile_find_name(profile, text, error);
    if (name == -ENOENT && (strpbrk(text, "/,") || !text[strspn(text, "0123456789")]))
        return error_set(error, ENOENT,
                         "no node has the id, path or name '%s'. 'nanolap tree --all' lists them.",
                         text);
    for (uint32_t at = 0; name >= 0 && at < profile->nodes.count; at++)
        if (profile->nodes.items[at].name == (uint32_t)name)
            MUST(ARRAY_PUSH(*nodes, at));
    return MIN(name, 0);
}

char *profile_path(const struct profile *profile, uint32_t node)
{
    size_t bytes = 0;
    for (uint32_t at = node; at != NODE_NONE; at = profile->nodes.items[at].parent)
        bytes += strlen(profile_node_name(profile, at)) + 1;
    char *path = NEW_ARRAY(char, bytes), *start = path + bytes;
    for (uint32_t at = node; at != NODE_NONE; at = profile->nodes.items[at].parent) {
        const char *name = profile_node_name(profile, at);
        start -= strlen(name) + 1;
        *stpcpy(start, name) = at == node ? '\0' : '/';
    }
    return path;
}

struct sort_key {
    const struct profile *profile;
    uint32_t metric;
    enum profile_scope scope;
};

static int compare_nodes(const void *left, const void *right, void *context)
{
    const struct sort_key *key = context;
    const uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    const double x = fmax(profile_value(key->profile, a, key->metric, key->scope), -INFINITY);
    const double y = fmax(profile_value(key->profile, b, key->metric, key->scope), -INFINITY);
    return x != y ? (x < y) - (x > y) : (a > b) - (a < b);
}

void profile_sort_nodes(const struct profile *profile, node_list *nodes, uint32_t metric,
                        enum profile_scope scope)
{
    if (nodes->count)
        qsort_r(nodes->items, nodes->count, sizeof(*nodes->items), compare_nodes,
                &(struct sort_key){profile, metric, scope});
}

void profile_keep_largest(const struct profile *profile, node_list *nodes, size_t count,
                          uint32_t metric, enum profile_scope scope)
{
    struct sort_key key = {profile, metric, scope};
    node_list kept = {.items = nodes->items};
    bool is_cut = false; /* the first `count` are then in order, and the last of them is the bar */
    for (size_t at = 0; count && at < nodes->count; at++) {
        if (!is_cut || compare_nodes(&nodes->items[at], &kept.items[count - 1], &key) < 0)
            kept.items[kept.count++] = nodes->items[at];
        if (kept.count / 2 > count) {
            profile_sort_nodes(profile, &kept, metric, scope);
            kept.count = count;
            is_cut = true;
        }
    }
    profile_sort_nodes(profile, &kept, metric, scope);
    nodes->count = MIN(kept.count, count);
}

struct balance profile_balance(const struct profile *profile, uint32_t node, uint32_t metric,
                               enum profile_scope scope)
{
    const struct profile_node *own = &profile->nodes.items[node];
    struct balance balance = {.threads = own->cell_count, .min = NAN, .max = NAN};
    double sum = isnan(profile_value(profile, node, metric, scope)) ? NAN : 0;
    for (uint32_t at = own->first_cell; !isnan(sum) && at < own->first_cell + own->cell_count;
         at++) {
        const double value = profile->metrics.items[metric].cells[scope][at];
        balance.min = fmin(balance.min, value);
        balance.max = fmax(balance.max, value);
        sum += value;
    }
    balance.mean = own->cell_count ? sum / own->cell_count : NAN;
    balance.imbalance = sum > 0 ? balance.max / balance.mean : NAN;
    balance.imbalance_all = sum > 0 ? balance.max * (double)profile->threads.count / sum : NAN;
    return balance;
}
