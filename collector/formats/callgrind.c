/* Callgrind's format has functions and calls, not paths. Readers take a function's inclusive cost
 * from the calls to it, so each level of recursion has a name of its own (f'2), and the roots are
 * called from one function above them all, which also gives them their call counts. */
#include <math.h>

#include "base/must.h"
#include "formats/cost.h"
#include "formats/escape.h"
#include "formats/profile_output.h"
#include "formats/stream.h"

#define TOP_NAME "(all)"
#define UNKNOWN "???"

struct writer {
    struct profile *profile;
    struct stream stream;
    ARRAY(int64_t *) events; /* from cost_sums() */
    int32_t calls;           /* the metric, or below 0 */
    /* A name is spelled once, and is a number after that. */
    struct map functions, files, modules;
};

static void put_escaped(struct stream *stream, const char *text, const struct escapes *escapes)
{
    char *escaped = escape_text(text, strlen(text), escapes);
    stream_text(stream, escaped);
    free(escaped);
}

/* Starts a line with `field`=(ID). Returns true if the ID is new, and its text has been written. */
static bool put_name(struct stream *stream, const char *field, struct map *ids, uint64_t key,
                     const char *text)
{
    const uint64_t known = map_get(ids, key);
    if (!known)
        MUST(map_put(ids, key, ids->count + 1));
    stream_text(stream, field);
    stream_text(stream, "=(");
    stream_integer(stream, (int64_t)(known ?: ids->count));
    stream_text(stream, known ? ")" : ") ");
    if (!known)
        put_escaped(stream, text[strspn(text, " ")] ? text : UNKNOWN, &line_escapes);
    return !known;
}

static void put_function(struct writer *writer, uint32_t at, bool called)
{
    static const struct profile_node top = {.name = NODE_NONE};
    struct stream *stream = &writer->stream;
    const struct profile_node *node = at == NODE_NONE ? &top : &writer->profile->nodes.items[at];
    put_name(stream, called ? "cob" : "\nob", &writer->modules, (uintptr_t)node->module,
             node->module ?: UNKNOWN);
    put_name(stream, called ? "\ncfi" : "\nfl", &writer->files, (uintptr_t)node->file,
             node->file ?: UNKNOWN);
    if (put_name(stream, called ? "\ncfn" : "\nfn", &writer->functions,
                 (uint64_t)node->recursion << 32 | node->name,
                 at == NODE_NONE ? TOP_NAME : profile_node_name(writer->profile, at)) &&
        node->recursion) {
        stream_char(stream, '\'');
        stream_integer(stream, node->recursion + 1);
    }
    stream_char(stream, '\n');
}

/* Ends a line with the costs of the nodes from `first` to before `end`. */
static void put_costs(struct writer *writer, size_t first, size_t end)
{
    ARRAY_EACH (sums, writer->events) {
        stream_char(&writer->stream, ' ');
        stream_integer(&writer->stream, (*sums)[end] - (*sums)[first]);
    }
    stream_char(&writer->stream, '\n');
}

/* Readers take the line after "calls=0" for the caller's own cost, so the least is 1. */
static int64_t call_count(const struct writer *writer, uint32_t node)
{
    if (writer->calls < 0)
        return 1;
    const double calls = profile_value(writer->profile, node, (uint32_t)writer->calls, EXCLUSIVE);
    return (int64_t)fmin(fmax(round(calls), 1), 0x1p62);
}

static void put_node(struct writer *writer, uint32_t at)
{
    const struct profile *profile = writer->profile;
    struct stream *stream = &writer->stream;
    const uint32_t line = at == NODE_NONE ? 0 : profile->nodes.items[at].line;
    put_function(writer, at, false);
    stream_integer(stream, line);
    put_costs(writer, at == NODE_NONE ? 0 : at, (uint32_t)(at + 1));
    PROFILE_EACH_CHILD(child, profile, at)
    {
        put_function(writer, child, true);
        stream_text(stream, "calls=");
        stream_integer(stream, call_count(writer, child));
        stream_char(stream, ' ');
        stream_integer(stream, profile->nodes.items[child].line);
        stream_char(stream, '\n');
        stream_integer(stream, line);
        put_costs(writer, child, profile->nodes.items[child].end);
    }
}

static void add_event(struct writer *writer, uint32_t metric)
{
    static const struct escapes word_escapes = {"\\x", {[' '] = "_"}};
    const struct profile_metric *column = &writer->profile->metrics.items[metric];
    const bool converted = cost_unit_ns(column) > 1;
    stream_char(&writer->stream, ' ');
    if (converted && strcmp(column->name, "time") == 0 &&
        profile_find_metric(writer->profile, METRIC_NS) < 0) {
        stream_text(&writer->stream, METRIC_NS);
    } else {
        put_escaped(&writer->stream, *column->name ? column->name : UNKNOWN, &word_escapes);
        stream_text(&writer->stream, converted ? "_ns" : "");
    }
    MUST(ARRAY_PUSH(writer->events, cost_sums(writer->profile, metric)));
}

static void put_header(struct writer *writer, uint32_t first_metric)
{
    struct profile *profile = writer->profile;
    struct stream *stream = &writer->stream;
    stream_text(stream, "# callgrind format\nversion: 1\ncreator: nanolap " NANOLAP_VERSION "\n");
    if (writer->calls < 0) {
        stream_text(stream, "desc: Calls: not known; each call path counts as 1\n");
        profile_note(profile, "the input has no call counts, so each call path counts as 1 call");
    }
    stream_text(stream, "positions: line\nevents:");
    add_event(writer, first_metric);
    for (uint32_t metric = 0; metric < profile->metrics.count; metric++) {
        struct error why;
        if (metric == first_metric || (int32_t)metric == writer->calls ||
            profile->metrics.items[metric].run)
            continue;
        if (cost_check(profile, metric, &why) < 0)
            profile_note(profile, "%s, so it is left out", why.text);
        else
            add_event(writer, metric);
    }
    stream_text(stream, "\nsummary:");
    put_costs(writer, 0, profile->nodes.count);
}

int callgrind_write(struct profile *profile, uint32_t metric, FILE *file, struct error *error)
{
    const int status = cost_check(profile, metric, error);
    if (status < 0)
        return status;
    struct writer writer = {.profile = profile, .calls = profile_calls_metric(profile)};
    stream_open(&writer.stream, file);
    put_header(&writer, metric);
    put_node(&writer, NODE_NONE);
    for (uint32_t node = 0; node < profile->nodes.count && !writer.stream.failed; node++)
        put_node(&writer, node);
    stream_flush(&writer.stream);
    ARRAY_EACH (sums, writer.events)
        free(*sums);
    free(writer.events.items);
    map_free(&writer.functions);
    map_free(&writer.files);
    map_free(&writer.modules);
    return 0;
}
