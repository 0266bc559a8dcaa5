/* Names are bound to plain numbers, so evaluating looks nothing up. When a trace defines more, the
 * source is compiled again. */
#include "timeline/measure.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "metrics/set.h"
#include "timeline/measure_load.h"

struct measure {
    char *source;
    struct expr *expr;
    bool reads_os;
    const struct catalog *catalog; /* that `expr` is bound to... */
    size_t definitions;            /* ...when it had this many */
};

/* What may be undefined without being a mistake. */
enum tolerance { TOLERATE_NOTHING, TOLERATE_POINTS, TOLERATE_COUNTERS };

struct scope {
    const struct catalog *const *catalogs;
    size_t count;
    enum tolerance tolerance;
    bool reads_os;
};

enum payload { PAYLOAD_ANY, PAYLOAD_DATA, PAYLOAD_TAG, PAYLOAD_KEY };

static const struct builtin {
    const char *name;
    /* A letter for each argument: a point, a region, a counter, or the index of a value. */
    const char *arguments;
    expr_loader load;
    enum payload payload;
    const char *usage;
} builtins[] = {
    {"total", "", load_total, PAYLOAD_ANY, "total"},
    {"start", "", load_start, PAYLOAD_ANY, "start"},
    {"waited", "", load_waited, PAYLOAD_ANY, "waited"},
    {"preempted", "", load_preempted, PAYLOAD_ANY, "preempted"},
    {"blocked", "", load_blocked, PAYLOAD_ANY, "blocked"},
    {"id", "", load_id, PAYLOAD_ANY, "id"},
    {"pid", "", load_pid, PAYLOAD_ANY, "pid"},
    {"points", "", load_points, PAYLOAD_ANY, "points"},
    {"tid", "", load_tid, PAYLOAD_ANY, "tid"},
    {"tid", "p", load_point_tid, PAYLOAD_ANY, "tid or tid(POINT)"},
    {"has", "p", load_has, PAYLOAD_ANY, "has(POINT)"},
    {"count", "p", load_count, PAYLOAD_ANY, "count(POINT)"},
    {"at", "p", load_at, PAYLOAD_ANY, "at(POINT)"},
    {"data", "p", load_data, PAYLOAD_DATA, "data(POINT)"},
    {"data", "pi", load_data, PAYLOAD_DATA, "data(POINT), or data(POINT, 1) for a second value"},
    {"sum", "p", load_sum, PAYLOAD_DATA, "sum(POINT)"},
    {"sum", "pi", load_sum, PAYLOAD_DATA, "sum(POINT), or sum(POINT, 1) for second values"},
    {"tag", "p", load_tag, PAYLOAD_TAG, "tag(POINT)"},
    {"key", "p", load_key, PAYLOAD_KEY, "key(POINT)"},
    {"time", "r", load_region, PAYLOAD_ANY, "time(SCOPE)"},
    {"time", "pp", load_time, PAYLOAD_ANY, "time(FROM, TO) or time(SCOPE)"},
    {"delta", "cpp", load_delta, PAYLOAD_ANY, "delta(COUNTER, FROM, TO)"},
};

static const char *const facts[] = {"host", "kernel", "cpu", "cpu_name", "command"};

static bool is_meta(const char *name)
{
    return strncmp(name, "meta.", strlen("meta.")) == 0;
}

static int32_t find_point(const struct scope *scope, const char *name, const char *suffix)
{
    char text[RECORD_TEXT_BYTES_MAX + 16];
    snprintf(text, sizeof(text), "%s%s", name, suffix);
    return scope->count ? names_find(scope->catalogs[0]->names, text) : -ENOENT;
}

static int32_t find_counter(const struct scope *scope, const char *name, bool is_metric)
{
    int32_t found = -ENOENT;
    for (size_t i = 0; i < scope->count && found < 0; i++) {
        const struct metric_set *set = scope->catalogs[i]->metrics;
        if (set)
            found = is_metric ? metric_set_find(set, name) : metric_set_column(set, name);
    }
    return found;
}

static int unknown_point(const struct scope *scope, const char *source, struct expr_word word,
                         struct error *error)
{
    char near[256] = "";
    if (scope->count) {
        const struct names *names = scope->catalogs[0]->names;
        names_suggest(word.text, (const char *const *)names->texts.items, names->texts.count, near,
                      sizeof(near));
    }
    return expr_fail(error, ENOENT, source, word.offset, "no probe is named '%.100s'.%s", word.text,
                     *near ? near : " 'nanolap probes TRACE' lists them.");
}

static bool has_meta(const struct scope *scope)
{
    for (size_t i = 0; i < scope->count; i++)
        ARRAY_EACH (info, scope->catalogs[i]->info)
            if (is_meta(info->key))
                return true;
    return false;
}

static int unknown_name(const struct scope *scope, const struct expr_reference *reference,
                        struct error *error)
{
    const char *name = reference->name.text;
    if (!reference->called && find_point(scope, name, "") >= 0)
        return expr_fail(error, ENOENT, reference->source, reference->name.offset,
                         "'%.100s' is a probe. Ask about it with has(), data(), tag() or time().",
                         name);
    if (is_meta(name) && !has_meta(scope))
        return expr_fail(error, ENOENT, reference->source, reference->name.offset,
                         "no trace has '%.100s'. 'record --meta KEY=VALUE' stores one.", name);
    const char *known[256];
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(builtins); i++)
        known[count++] = builtins[i].name;
    for (size_t i = 0; i < scope->count && !reference->called; i++) {
        const struct catalog *catalog = scope->catalogs[i];
        for (uint32_t k = 0; k < catalog->counter_count && count < COUNT_OF(known); k++)
            known[count++] = catalog->counters[k];
        for (size_t k = 0;
             catalog->metrics && k < catalog->metrics->metrics.count && count < COUNT_OF(known);
             k++)
            known[count++] = catalog->metrics->metrics.items[k].name;
        ARRAY_EACH (info, catalog->info)
            if (is_meta(info->key) && count < COUNT_OF(known))
                known[count++] = info->key;
    }
    return expr_unknown(reference, known, count, error);
}

static bool kind_carries(enum probe_kind kind, enum payload payload, int32_t index)
{
    return payload == PAYLOAD_DATA  ? index < kinds[kind].data_values
           : payload == PAYLOAD_TAG ? kind == KIND_TAG
                                    : kind_is_handoff(kind);
}

static int check_payload(const struct scope *scope, const struct expr_reference *reference,
                         enum payload payload, const int32_t *operands, struct error *error)
{
    enum probe_kind kind = KIND_UNKNOWN;
    for (size_t i = 0; i < scope->count; i++) {
        ARRAY_EACH (probe, scope->catalogs[i]->probes) {
            if (!probe->source.name || probe->name != operands[0])
                continue;
            kind = probe->source.kind;
            if (kind_carries(kind, payload, operands[OPERAND_INDEX]))
                return 0;
        }
    }
    return expr_fail(error, ENOENT, reference->source, reference->arguments[0].offset,
                     "'%.100s' is a probe of kind %s, which has no %s.",
                     reference->arguments[0].text, kinds[kind].name,
                     payload == PAYLOAD_TAG    ? "tag"
                     : payload == PAYLOAD_KEY  ? "key"
                     : operands[OPERAND_INDEX] ? "second value"
                                               : "value");
}

/* A scope's own name stands for its first point, or for its last where a stretch ends. */
static int bind_point(const struct scope *scope, const char *source, struct expr_word word,
                      int32_t *operands, uint32_t place, struct error *error)
{
    operands[place] = find_point(scope, word.text, "");
    if (operands[place] < 0)
        operands[place] = find_point(scope, word.text, place ? ".end" : ".begin");
    return operands[place] >= 0 || scope->tolerance ? 0 : unknown_point(scope, source, word, error);
}

static int bind_region(const struct scope *scope, const char *source, struct expr_word word,
                       int32_t *operands, struct error *error)
{
    operands[0] = find_point(scope, word.text, ".begin");
    operands[1] = find_point(scope, word.text, ".end");
    if (operands[0] >= 0 || scope->tolerance)
        return 0;
    if (find_point(scope, word.text, "") < 0)
        return unknown_point(scope, source, word, error);
    return expr_fail(error, ENOENT, source, word.offset,
                     "'%.100s' is not a scope. Write time(FROM, TO).", word.text);
}

static int bind_column(const struct scope *scope, const char *source, struct expr_word word,
                       struct expr_binding *binding, struct error *error)
{
    const int32_t column = find_counter(scope, word.text, false);
    binding->operands[OPERAND_IS_METRIC] = column < 0;
    binding->operands[OPERAND_INDEX] = column < 0 ? find_counter(scope, word.text, true) : column;
    if (binding->operands[OPERAND_INDEX] >= 0)
        return 0;
    binding->load = NULL;
    return scope->tolerance == TOLERATE_COUNTERS
               ? 0
               : unknown_name(scope, &(struct expr_reference){.source = source, .name = word},
                              error);
}

static int bind_builtin(const struct scope *scope, const struct builtin *builtin,
                        const struct expr_reference *reference, struct expr_binding *binding,
                        struct error *error)
{
    const char *source = reference->source;
    binding->load = builtin->load;
    binding->type = builtin->payload == PAYLOAD_TAG ? EXPR_LOOSE : EXPR_NUMBER;
    int status = 0;
    for (uint32_t i = 0, points = 0; i < reference->argument_count && !status; i++) {
        const struct expr_word word = reference->arguments[i];
        if (builtin->arguments[i] == 'p')
            status = bind_point(scope, source, word, binding->operands, points++, error);
        else if (builtin->arguments[i] == 'r')
            status = bind_region(scope, source, word, binding->operands, error);
        else if (builtin->arguments[i] == 'c')
            status = bind_column(scope, source, word, binding, error);
        else if (strcmp(word.text, "0") == 0 || strcmp(word.text, "1") == 0)
            binding->operands[OPERAND_INDEX] = *word.text - '0';
        else
            status = expr_fail(error, EINVAL, source, word.offset,
                               "a probe's values are numbered 0 and 1.");
    }
    if (!status && !scope->tolerance && builtin->payload)
        status = check_payload(scope, reference, builtin->payload, binding->operands, error);
    return status;
}

/* A key may hold a dash, so one that is unknown is first tried in parts. */
static int bind_info(const struct scope *scope, const struct expr_reference *reference,
                     struct expr_binding *binding, struct error *error)
{
    binding->type = EXPR_LOOSE;
    for (size_t i = 0; i < scope->count; i++) {
        const char *text = catalog_info(scope->catalogs[i], reference->name.text);
        if (text) {
            binding->constant = value_text(text, strlen(text));
            return 0;
        }
    }
    return !is_meta(reference->name.text) || scope->tolerance == TOLERATE_COUNTERS
               ? 0
               : unknown_name(scope, reference, error);
}

static int bind(void *context, const struct expr_reference *reference, struct expr_binding *binding,
                struct error *error)
{
    struct scope *scope = context;
    const char *name = reference->name.text, *usage = NULL;
    for (const struct builtin *b = builtins; b < builtins + COUNT_OF(builtins); b++) {
        if (strcasecmp(b->name, name) != 0)
            continue;
        scope->reads_os |= b->load == load_preempted || b->load == load_blocked;
        if (strlen(b->arguments) == reference->argument_count)
            return bind_builtin(scope, b, reference, binding, error);
        usage = b->usage;
    }
    if (usage)
        return expr_fail(error, EINVAL, reference->source, reference->name.offset, "write %s.",
                         usage);
    /* In `a ? b:c`, the colon is no part of a counter's name. */
    const bool ternary = strchr(name, ':') && strchr(reference->source, '?');
    if (reference->called || (ternary && find_counter(scope, name, false) < 0))
        return unknown_name(scope, reference, error);
    if (is_meta(name))
        return bind_info(scope, reference, binding, error);
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        if (strcmp(name, facts[i]) == 0)
            return bind_info(scope, reference, binding, error);
    binding->load = load_counter;
    return bind_column(scope, reference->source, reference->name, binding, error);
}

/* Counters are tolerated only if they must be, since `a-b` then reads as one unknown name. */
static int compile_tolerantly(struct measure *measure, struct error *error)
{
    struct scope scope = {&measure->catalog, measure->catalog != NULL,
                          .tolerance = TOLERATE_POINTS};
    expr_free(measure->expr);
    measure->expr = NULL;
    const int status = expr_compile(measure->source, bind, &scope, &measure->expr, error);
    measure->reads_os = scope.reads_os;
    if (status != -ENOENT)
        return status;
    /* An unknown word where text is wanted lacks its quotes, which the first message says. */
    struct error second;
    scope.tolerance = TOLERATE_COUNTERS;
    const int retried = expr_compile(measure->source, bind, &scope, &measure->expr, &second);
    measure->reads_os = scope.reads_os;
    if (retried < 0 && !strstr(error->text, "needs quotes"))
        *error = second;
    return retried;
}

int measure_compile(const char *source, enum measure_use use, struct measure **result,
                    struct error *error)
{
    struct measure *measure = calloc(1, sizeof(*measure));
    if (measure)
        measure->source = strdup(source);
    int status = measure && measure->source ? compile_tolerantly(measure, error)
                                            : error_set(error, ENOMEM, "out of memory");
    if (measure && !status && use == MEASURE_CONDITION && expr_type(measure->expr) != EXPR_NUMBER &&
        expr_type(measure->expr) != EXPR_NULL)
        status = expr_fail(error, EINVAL, source, 0,
                           "this gives text, not a condition. Compare it with '=='.");
    if (status < 0)
        measure_free(measure);
    *result = status < 0 ? NULL : measure;
    return status;
}

void measure_free(struct measure *measure)
{
    if (!measure)
        return;
    expr_free(measure->expr);
    free(measure->source);
    free(measure);
}

bool measure_reads_os(const struct measure *measure)
{
    return measure && measure->reads_os;
}

NO_INLINE static void rebind(struct measure *measure, const struct catalog *catalog,
                             size_t definitions)
{
    struct error ignored;
    measure->catalog = catalog;
    measure->definitions = definitions;
    compile_tolerantly(measure, &ignored);
}

struct value measure_evaluate(struct measure *measure, const struct timeline *timeline)
{
    const struct catalog *catalog = timeline->catalog;
    const size_t definitions = catalog->names->texts.count + catalog->strings.texts.count;
    if (UNLIKELY(catalog != measure->catalog || definitions != measure->definitions))
        rebind(measure, catalog, definitions);
    return measure->expr ? expr_evaluate(measure->expr, timeline) : value_null();
}

int measure_check(const struct measure *measure, const struct catalog *const *catalogs,
                  size_t count, struct error *error)
{
    struct expr *expr = NULL;
    const int status =
        expr_compile(measure->source, bind,
                     &(struct scope){catalogs, count, .tolerance = TOLERATE_NOTHING}, &expr, error);
    expr_free(expr);
    return status;
}
