#include <ctype.h>
#include <glob.h>
#include <unistd.h>

#include "base/must.h"
#include "cli/html.h"
#include "cli/input.h"
#include "report/compare/print.h"

enum { TOP_DEFAULT = 5 };

static const struct option_spec compare_options[] = {
    {"base", 'b', "BASE", "a trace or a baseline to compare with, or a quoted pattern of them"},
    {"fail-if", 0, "RULE", "fail on this, in place of the test for noise: 'p999 > +10%'"},
    {"markdown", 0, NULL, "print Markdown, for a pull request"},
    {"top", 0, "N", "show the N most common routes, besides any that got worse (5)"},
    {"all", 0, NULL, "show every route, segment and figure"},
    {0},
};

struct paths {
    ARRAY(char *) list;
};

/* A shell would give all but the first of `-b base-*.lap` to the new side, so -b takes patterns. */
static void paths_add(struct paths *paths, const char *pattern)
{
    glob_t found;
    if (access(pattern, F_OK) == 0 || glob(pattern, 0, NULL, &found) != 0) {
        MUST(ARRAY_PUSH(paths->list, MUST(strdup(pattern))));
        return;
    }
    for (size_t i = 0; i < found.gl_pathc; i++)
        MUST(ARRAY_PUSH(paths->list, MUST(strdup(found.gl_pathv[i]))));
    globfree(&found);
}

/* What is left of a name without its run's number. */
static bool same_series(const char *a, const char *b)
{
    static const char digits[] = "0123456789";
    size_t at = 0;
    while (a[at] && a[at] == b[at])
        at++;
    const size_t a_digits = strspn(a + at, digits), b_digits = strspn(b + at, digits);
    return (a_digits || b_digits) && strcmp(a + at + a_digits, b + at + b_digits) == 0;
}

/* True after `-b base-*.lap new-*.lap`. */
static bool looks_unquoted(const struct paths *base, const struct paths *current)
{
    char *const *news = current->list.items;
    return base->list.count == 1 && same_series(base->list.items[0], news[0]) &&
           !same_series(base->list.items[0], news[current->list.count - 1]);
}

/* The length of "old." in "old.3.lap", as `record --repeat` names its runs; else 0. */
static size_t run_stem(const char *path)
{
    const char *suffix = strrchr(path, '.'), *number = suffix;
    if (!suffix || strcmp(suffix, ".lap") != 0)
        return 0;
    while (number > path && isdigit((unsigned char)number[-1]))
        number--;
    return number < suffix && number > path && number[-1] == '.' ? (size_t)(number - path) : 0;
}

static bool same_recording(const char *a, const char *b)
{
    const size_t stem = run_stem(a);
    return stem && stem == run_stem(b) && memcmp(a, b, stem) == 0;
}

/* After `-b old.*.lap new.*.lap`, the runs of one recording belong on one side. */
static enum compare_side operand_side(const struct arguments *arguments, const struct paths *base,
                                      size_t index)
{
    const char *first = base->list.count ? base->list.items[0] : "";
    return same_recording(first, arguments->operands[index]) &&
                   !same_recording(first, arguments->operands[arguments->operand_count - 1])
               ? SIDE_BASE
               : SIDE_NEW;
}

static int show(const struct arguments *arguments, const struct comparison *comparison, size_t top)
{
    static const int statuses[COMPARE_VERDICTS] = {EXIT_DONE, EXIT_CHECK_FAILED, EXIT_INCONCLUSIVE};
    const int page_status = html_write_comparison(arguments, comparison);
    ARRAY_EACH (warning, comparison->warnings)
        cli_say("warning: %s", *warning);
    if (option_given(arguments, "json"))
        comparison_print_json(comparison);
    else if (!html_takes_output(arguments))
        comparison_print(comparison,
                         option_given(arguments, "markdown") ? COMPARE_MARKDOWN : COMPARE_TEXT,
                         option_given(arguments, "all") ? SIZE_MAX : top);
    if (page_status == EXIT_DONE)
        html_tell(arguments);
    return page_status ?: statuses[comparison->verdict];
}

static int compare_sides(const struct arguments *arguments, const struct paths *sides, size_t top)
{
    struct compare_request request = {.options = input_options(arguments)};
    for (enum compare_side side = 0; side < SIDE_COUNT; side++) {
        request.paths[side] = sides[side].list.items;
        request.path_counts[side] = sides[side].list.count;
    }
    const char **rules = NEW_ARRAY(const char *, arguments->option_count);
    for (size_t cursor = 0;
         (rules[request.rule_count] = option_next(arguments, "fail-if", &cursor));)
        request.rule_count++;
    request.rules = rules;
    struct comparison comparison;
    struct error error;
    const int status = compare_runs(&request, &comparison, &error) < 0
                           ? cli_fail("%s", error.text)
                           : show(arguments, &comparison, top);
    comparison_free(&comparison);
    free(rules);
    return status;
}

static int compare_run(const struct arguments *arguments)
{
    int64_t top = TOP_DEFAULT;
    struct error error;
    if (option_integer(arguments, "top", 0, INT32_MAX, &top, &error) < 0)
        return cli_fail("%s", error.text);
    if (option_given(arguments, "json") && option_given(arguments, "markdown"))
        return cli_fail("choose one of --json and --markdown");
    if (html_check(arguments) != EXIT_DONE)
        return EXIT_ERROR;
    struct paths sides[SIDE_COUNT] = {0};
    size_t cursor = 0;
    for (const char *pattern; (pattern = option_next(arguments, "base", &cursor));)
        paths_add(&sides[SIDE_BASE], pattern);
    for (size_t i = 0; i < arguments->operand_count; i++)
        paths_add(&sides[operand_side(arguments, &sides[SIDE_BASE], i)], arguments->operands[i]);
    const bool named = sides[SIDE_BASE].list.count && sides[SIDE_NEW].list.count;
    if (named && looks_unquoted(&sides[SIDE_BASE], &sides[SIDE_NEW]))
        cli_say("warning: %s is on the new side. If it is a base run, quote the pattern after -b.",
                sides[SIDE_NEW].list.items[0]);
    const int status = named ? compare_sides(arguments, sides, (size_t)top)
                             : cli_fail("name both sides, as in \"nanolap compare -b 'old.*.lap' "
                                        "new.*.lap\"");
    for (enum compare_side side = 0; side < SIDE_COUNT; side++) {
        ARRAY_EACH (path, sides[side].list)
            free(*path);
        free(sides[side].list.items);
    }
    return status;
}

COMMAND(compare) = {
    .name = "compare",
    .rank = 60,
    .summary = "regressions against baseline runs",
    .usage = "-b BASE [-b BASE]... [OPTION]... NEW...",
    .about = "Sets two groups of runs side by side, by route and segment. Each trace is one run,\n"
             "and a baseline stands for the runs that it stores. Probes are matched by name.\n"
             "\n"
             "With three or more runs a side, it exits with 1 if the p50 or p99 of a total, or of\n"
             "a segment that matters, is at least 5% worse beyond run-to-run noise, and else with\n"
             "0. It exits with 3 if there are too few runs or samples, or if more was lost.\n"
             "\n"
             "Rules also work on single runs: 'p99 > +10%', 'p50 > +200ns', 'max > 1ms',\n"
             "'p99(parsed, sent) > +5%', 'p50(*) > +20%', 'instructions > +2%', 'ipc < -5%'.",
    .example = "nanolap record --repeat 5 -o new.lap -- ./app\n"
               "nanolap compare -b main.base new.*.lap --markdown\n"
               "nanolap compare -b 'old.*.lap' new.*.lap --html compare.html\n"
               "nanolap compare -b old.lap new.lap --fail-if 'p999 > +10%'",
    .options = {compare_options, html_options, query_option_specs, json_options},
    .run = compare_run,
};
