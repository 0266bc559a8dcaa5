/* The files of CMSSW's SimpleProfiler, which prof2calltree reads.
 *
 *   paths:      PATH_ID TICKS ID...                           outermost function first
 *   old names:  ID ADDRESS NAME LEAF SEEN IN_PATH F F N*10    the name may hold spaces
 *   new names:  ID ADDRESS LEAF SEEN IN_PATH F F "NAME"
 */
#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "base/must.h"
#include "formats/stacks.h"

enum { OLD_NUMBERS = 15, NEW_NUMBERS = 5, ID_DIGITS_MAX = 19 };

struct span {
    const char *start, *end;
};

struct function {
    uint64_t id;
    struct span name;
    double leaf_ticks;
};

static bool is_blank(char character)
{
    return character == ' ' || character == '\t';
}

static size_t span_length(struct span span)
{
    return (size_t)(span.end - span.start);
}

/* These two take a word, and the blanks beside it, off a trimmed span. */
static struct span take_first(struct span *rest)
{
    struct span word = {rest->start, rest->start};
    while (word.end < rest->end && !is_blank(*word.end))
        word.end++;
    for (rest->start = word.end; rest->start < rest->end && is_blank(*rest->start);)
        rest->start++;
    return word;
}

static struct span take_last(struct span *rest)
{
    struct span word = {rest->end, rest->end};
    while (word.start > rest->start && !is_blank(word.start[-1]))
        word.start--;
    for (rest->end = word.start; rest->end > rest->start && is_blank(rest->end[-1]);)
        rest->end--;
    return word;
}

static bool parse_id(struct span word, uint64_t *id)
{
    *id = 0;
    for (const char *at = word.start; at < word.end; at++) {
        if (*at < '0' || *at > '9')
            return false;
        *id = *id * 10 + (uint64_t)(*at - '0');
    }
    return span_length(word) > 0 && span_length(word) <= ID_DIGITS_MAX;
}

/* A fraction of no samples is written as "nan". */
static bool parse_statistic(struct span word, double *value)
{
    const size_t length = span_length(word);
    return source_number(word.start, length, value) ||
           (length >= 3 && length <= 4 && strncasecmp(word.end - 3, "nan", 3) == 0);
}

static bool parse_new(struct span rest, struct function *function)
{
    for (int i = 0; i < NEW_NUMBERS; i++) {
        double ignored;
        if (!parse_statistic(take_first(&rest), i ? &ignored : &function->leaf_ticks))
            return false;
    }
    if (span_length(rest) && *rest.start != '"') {
        /* A spreadsheet drops the quotes, and keeps the tabs. */
        function->name = rest;
        return rest.start[-1] == '\t' && !memchr(rest.start, '\t', span_length(rest));
    }
    function->name = (struct span){rest.start + 1, rest.end - 1};
    return span_length(rest) >= 2 && rest.end[-1] == '"';
}

static bool parse_old(struct span rest, struct function *function)
{
    for (int i = 0; i < OLD_NUMBERS; i++)
        if (!parse_statistic(take_last(&rest), &function->leaf_ticks))
            return false;
    function->name = rest;
    return span_length(rest) > 0;
}

static bool parse_function(struct span rest, struct function *function)
{
    if (!parse_id(take_first(&rest), &function->id))
        return false;
    take_first(&rest);
    return parse_new(rest, function) || parse_old(rest, function);
}

static struct span first_line(const char *line)
{
    struct span span = {line, line + strcspn(line, "\r\n")};
    while (span.end > span.start && is_blank(span.end[-1]))
        span.end--;
    return span;
}

/* 0 if the line holds anything else. */
static size_t count_ids(const char *line)
{
    struct span rest = first_line(line);
    size_t words = 0;
    for (uint64_t id; span_length(rest); words++)
        if (!parse_id(take_first(&rest), &id))
            return 0;
    return words;
}

/* Two numbers could also be a folded stack, so the first line of another kind decides. */
bool paths_recognise(const char *line)
{
    while (count_ids(line) == 2) {
        line += strcspn(line, "\r\n");
        line += strspn(line, " \t\r\n");
    }
    return !*line || count_ids(line) > 2;
}

bool function_names_recognise(const char *line)
{
    struct function function;
    return !paths_recognise(line) && parse_function(first_line(line), &function);
}

int function_names_read(struct profile *profile, struct function_table *table,
                        struct source *source, struct error *error)
{
    char *line;
    int length;
    while ((length = source_line(source, false, &line, error)) > 0) {
        struct function function;
        if (!parse_function((struct span){line, line + length}, &function))
            return source_fail(source, error,
                               "expected an id and an address, and then a name and %d numbers, or "
                               "%d numbers and a name in quotes",
                               OLD_NUMBERS, NEW_NUMBERS);
        if (map_get(&table->name_by_id, function.id))
            return source_fail(source, error, "function %" PRIu64 " is named twice", function.id);
        const uint32_t name =
            profile_name(profile, function.name.start, span_length(function.name));
        MUST(map_put(&table->name_by_id, function.id, (uint64_t)name + 1));
        table->leaf_ticks += function.leaf_ticks;
    }
    return length;
}

/* Adds to `framed_ticks` unless the path is empty. */
static int read_path(struct profile *profile, const struct function_table *table,
                     const struct source *source, struct span rest, double *framed_ticks,
                     struct error *error)
{
    uint64_t id, ticks;
    if (!parse_id(take_first(&rest), &id) || !parse_id(take_first(&rest), &ticks))
        return source_fail(source, error, "expected a path's id, its ticks, and function ids");
    uint32_t node = NODE_NONE;
    while (span_length(rest)) {
        const struct span word = take_first(&rest);
        if (!parse_id(word, &id))
            return source_fail(source, error, "'%.*s' is not a function id",
                               (int)MIN(span_length(word), 60), word.start);
        const uint64_t name = map_get(&table->name_by_id, id);
        if (!name)
            return source_fail(source, error, "function %" PRIu64 " is not in the names file", id);
        node = profile_child(profile, node, (uint32_t)name - 1);
    }
    *framed_ticks += node == NODE_NONE ? 0 : (double)ticks;
    return stacks_add(profile, node, (double)ticks, source, error);
}

int paths_read(struct profile *profile, const struct function_table *table, struct source *source,
               struct error *error)
{
    stacks_begin(profile, "ticks");
    double ticks = 0;
    char *line;
    int status;
    while ((status = source_line(source, false, &line, error)) > 0) {
        status =
            read_path(profile, table, source, (struct span){line, line + status}, &ticks, error);
        if (status < 0)
            break;
    }
    if (status < 0)
        return status;
    if (!profile->nodes.count)
        return error_set(error, ENODATA, "it holds no paths");
    profile_finish(profile);
    if (table->leaf_ticks > 0 && table->leaf_ticks != ticks)
        profile_note(
            profile,
            "the paths hold %.0f ticks, but the names file counts %.0f: one of them is cut "
            "short, or from another run",
            ticks, table->leaf_ticks);
    return 0;
}
