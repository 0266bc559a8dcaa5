#include <errno.h>
#include <string.h>

#include "base/must.h"
#include "cli/profiles.h"
#include "report/tree/tree.h"

enum { TREE_ROWS = 200, LIST_ROWS = 30, CHILD_ROWS = 10 };

static const struct option_spec tree_option_specs[] = {
    {"flat", 0, NULL, "a row for each name, over all its call paths"},
    {"level", 0, "N", "the call paths of level N; a root is level 0"},
    {"children", 0, "NODE", "what NODE calls, over all the call paths that it names"},
    {"node", 0, "NODE", "only NODE and what is under it"},
    {"depth", 0, "N", "at most N levels below the top"},
    {"threads", 0, NULL, "each thread's part, and the imbalance"},
    {"metric", 'm', "NAME,...", "only these metrics; the first ranks the rows"},
    {"sort", 0, "SCOPE", "rank by 'inclusive' or 'exclusive' values"},
    {"label", 0, "FORM", "name rows by 'name', 'short' path or 'full' path"},
    {"os", 0, NULL, "add a trace's waits, switches and page faults as metrics"},
    {"top", 0, "N", "the N largest rows"},
    {"all", 0, NULL, "every row, thread and metric"},
    {0},
};

static int read_shape(const struct arguments *arguments, struct tree_options *options,
                      struct error *error)
{
    const bool flat = option_given(arguments, "flat"), level = option_given(arguments, "level"),
               children = option_given(arguments, "children");
    if (flat + level + children + option_given(arguments, "depth") > 1)
        return error_set(error, EINVAL, "give only one of --flat, --level, --children and --depth");
    if (children && option_given(arguments, "node"))
        return error_set(error, EINVAL, "--children names its own node, so leave out --node");
    options->shape = flat       ? SHAPE_FLAT
                     : level    ? SHAPE_LEVEL
                     : children ? SHAPE_CHILDREN
                                : SHAPE_TREE;
    options->node = option_text(arguments, children ? "children" : "node", NULL);
    int64_t number = UINT32_MAX;
    const int status =
        option_integer(arguments, level ? "level" : "depth", 0, INT32_MAX, &number, error);
    options->level = (uint32_t)number;
    const size_t rows = children ? CHILD_ROWS : flat || level ? LIST_ROWS : TREE_ROWS;
    return status ? status : profiles_top(arguments, rows, &options->top, error);
}

static int read_forms(const struct arguments *arguments, struct tree_options *options,
                      struct error *error)
{
    const char *sort =
        option_text(arguments, "sort", options->shape == SHAPE_FLAT ? "self" : "inclusive");
    options->sort = strcmp(sort, "inclusive") == 0 ? INCLUSIVE : EXCLUSIVE;
    if (options->sort == EXCLUSIVE && strcmp(sort, "exclusive") != 0 && strcmp(sort, "self") != 0)
        return error_set(error, EINVAL, "--sort takes inclusive or exclusive, not '%s'", sort);
    static const char *const forms[] = {
        [LABEL_NAME] = "name", [LABEL_SHORT] = "short", [LABEL_FULL] = "full"};
    const char *form = option_text(arguments, "label", "name");
    while (strcmp(form, forms[options->label]) != 0)
        if (++options->label == COUNT_OF(forms))
            return error_set(error, EINVAL, "--label takes name, short or full, not '%s'", form);
    options->threads = option_given(arguments, "threads");
    options->all = option_given(arguments, "all");
    return 0;
}

/* A metric's own name may hold a comma, so a list is split only if it is no such name. */
static void read_metrics(const struct arguments *arguments, struct profile *profile,
                         struct tree_options *options)
{
    size_t cursor = 0;
    for (const char *list; (list = option_next(arguments, "metric", &cursor));) {
        const char *separators = profile_find_metric(profile, list) < 0 ? "," : "";
        char *copy = MUST(strdup(list));
        for (char *rest = copy, *name; (name = strsep(&rest, separators));) {
            name += strspn(name, " ");
            const bool is_time =
                strcmp(name, "time") == 0 && profile_find_metric(profile, name) < 0;
            MUST(ARRAY_PUSH(options->metrics, is_time ? METRIC_NS : profile_text(profile, name)));
        }
        free(copy);
    }
}

static int show(const struct arguments *arguments, struct profile *profile,
                struct tree_options *options)
{
    struct tree_view view;
    struct error error;
    int status = EXIT_DONE;
    read_metrics(arguments, profile, options);
    profiles_explain_empty(profile);
    if (tree_view_build(&view, profile, options, &error) < 0)
        status = cli_fail("%s", error.text);
    else if (option_given(arguments, "json"))
        tree_print_json(&view);
    else
        tree_print_text(&view);
    tree_view_free(&view);
    free(options->metrics.items);
    return status;
}

static int tree_run(const struct arguments *arguments)
{
    struct tree_options options = {0};
    struct error error;
    if (read_shape(arguments, &options, &error) < 0 || read_forms(arguments, &options, &error) < 0)
        return cli_fail("%s", error.text);
    if (!arguments->operand_count)
        return cli_fail("name a trace or a profile, as in 'nanolap tree nanolap.lap'");
    struct profile profile = {0};
    int status =
        profiles_read(&profile, arguments->operands, arguments->operand_count,
                      &(struct trace_profile_options){.os = option_given(arguments, "os")});
    if (status == EXIT_DONE)
        status = show(arguments, &profile, &options);
    profile_free(&profile);
    return status;
}

COMMAND(tree) = {
    .name = "tree",
    .rank = 70,
    .summary = "the call tree of regions, with time, calls and counters",
    .usage = "[OPTION]... INPUT...",
    .about = "Shows each call path's inclusive value and its own ('self'). An INPUT is a trace,\n"
             "a .cubex file, folded stacks, a SimpleProfiler paths file or VTune's CSV. Several\n"
             "merge by path: a metric that they share is shown for each run, with its spread.\n"
             "\n"
             "A NODE is an id (7), a short path (solve,7), a full path (main/solve) or a name.\n"
             "Text shows the largest rows, and --json all of them.",
    .example = "nanolap tree nanolap.lap\n"
               "nanolap tree nanolap.lap --children solve --top 5 --threads\n"
               "nanolap tree cache.lap branch.lap --flat --metric cycles,cache-misses",
    .options = {tree_option_specs, json_options},
    .run = tree_run,
};
