#include "metrics/set.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>

#include "runtime/hash.h"

enum { TERMS_MAX = 48, METRIC_NAME_BYTES = 64 };

struct builder {
    struct metric_set *set;
    struct metric terms[TERMS_MAX];
    size_t term_count;
    bool symbolic;  /* the formula is a model's, in its symbols */
    uint32_t needs; /* of the formula so far */
};

/* Generic where the event has a generic name, so that it is equal between CPUs too. */
static uint64_t event_key(const struct cpu_model *model, struct event_code code)
{
    if (model && code.type == PERF_TYPE_RAW) {
        MODEL_EACH (event, model->events) {
            if (event->config == code.config) {
                const struct event_code usual = event_of_model(event);
                code.type = usual.type;
                code.config = usual.config;
            }
        }
    }
    const uint64_t words[] = {code.source, code.type, code.config, code.config1,
                              code.type == PERF_TYPE_RAW ? (uintptr_t)model : 0};
    return hash_bytes(words, sizeof(words), 0) << 2 | code.exclude_user << 1 | !code.exclude_kernel;
}

static uint64_t name_key(const struct cpu_model *model, const char *name)
{
    struct event_code code;
    return event_parse(model, name, &code) ? event_key(model, code)
                                           : hash_bytes(name, strlen(name), 0) << 2;
}

/* A key's two low bits say whose code counts. Where no column counts user code alone, a plain name
 * stands for the column that counts as the first such one does. */
static int32_t column_of_key(const struct metric_set *set, uint64_t key)
{
    const uint32_t count = set->column_count;
    uint64_t privilege = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (set->keys[i] == key)
            return (int32_t)i;
        privilege = privilege ? privilege : set->keys[i] & 3;
    }
    for (uint32_t i = 0; i < count && !(key & 3); i++)
        if (set->keys[i] == (key | privilege))
            return (int32_t)i;
    return -ENOENT;
}

int32_t metric_set_column(const struct metric_set *set, const char *name)
{
    for (uint32_t i = 0; i < set->column_count; i++)
        if (event_is_named(set->catalog->counters[i], name))
            return (int32_t)i;
    return column_of_key(set, name_key(set->model, name));
}

static int32_t column_of_event(const struct metric_set *set, const struct pmu_event *event)
{
    return column_of_key(set, event_key(set->model, event_of_model(event)));
}

static const struct metric *find(const struct metric *metrics, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (strcasecmp(metrics[i].name, name) == 0)
            return &metrics[i];
    return NULL;
}

int32_t metric_set_find(const struct metric_set *set, const char *name)
{
    const struct metric *metric = find(set->metrics.items, set->metrics.count, name);
    return metric ? (int32_t)(metric - set->metrics.items) : -ENOENT;
}

static int32_t column_of_symbol(const struct metric_set *set, const char *symbol)
{
    MODEL_EACH (event, set->model->events)
        if (strcmp(event->symbol, symbol) == 0)
            return column_of_event(set, event);
    return -ENOENT;
}

static int unknown(const struct metric_set *set, const struct expr_reference *reference,
                   struct error *error)
{
    const char *known[COUNTERS_MAX + METRICS_MAX + 2] = {"ns", "hz"};
    size_t count = 2;
    for (uint32_t i = 0; i < set->column_count; i++)
        known[count++] = set->catalog->counters[i];
    ARRAY_EACH (metric, set->metrics)
        known[count++] = metric->name;
    struct event_code code;
    if (!reference->called && event_parse(set->model, reference->name.text, &code))
        return expr_fail(error, ENOENT, reference->source, reference->name.offset,
                         "'%.100s' was not counted. Add it to 'record -c'.", reference->name.text);
    return expr_unknown(reference, known, reference->called ? 0 : count, error);
}

static int bind(void *context, const struct expr_reference *reference, struct expr_binding *binding,
                struct error *error)
{
    struct builder *builder = context;
    struct metric_set *set = builder->set;
    const char *name = reference->name.text;
    if (reference->called)
        return unknown(set, reference, error);
    const struct metric *known = builder->symbolic
                                     ? find(builder->terms, builder->term_count, name)
                                     : find(set->metrics.items, set->metrics.count, name);
    const int32_t column =
        builder->symbolic ? column_of_symbol(set, name) : metric_set_column(set, name);
    if (known || column >= 0) {
        binding->load = expr_load_input;
        binding->operands[0] = column >= 0 ? column : (int32_t)known->cell;
        builder->needs |= column >= 0 ? UINT32_C(1) << column : known->needs;
    } else if (strcasecmp(name, "ns") == 0) {
        binding->load = expr_load_input;
        binding->operands[0] = METRIC_NS_CELL;
    } else if (strcasecmp(name, "width") == 0 && set->model) {
        binding->constant = value_integer(set->model->width);
    } else if (strcasecmp(name, "hz") == 0) {
        binding->constant = value_real(1e9 / set->catalog->ns_per_tick);
        set->reads_hz = true;
    } else {
        return unknown(set, reference, error);
    }
    return 0;
}

static int compile(struct builder *builder, const char *formula, struct metric *metric,
                   struct error *error)
{
    struct expr *expr = NULL;
    builder->needs = 0;
    int32_t cell = expr_compile(formula, bind, builder, &expr, error);
    if (cell == 0)
        cell = expr_type(expr) == EXPR_TEXT
                   ? expr_fail(error, EINVAL, formula, 0, "a formula must give a number, not text.")
                   : program_add(&builder->set->program, expr);
    expr_free(expr);
    metric->cell = (uint32_t)cell;
    metric->needs = builder->needs;
    return MIN(cell, 0);
}

/* It replaces any of the same name. */
static int add_metric(struct builder *builder, const char *name, const char *formula,
                      const struct topdown_part *part, struct error *error)
{
    struct metric_set *set = builder->set;
    struct metric metric = {.part = part};
    const int status = compile(builder, formula, &metric, error);
    const int32_t kept = status < 0 ? status : names_add(&set->names, name, METRIC_NAME_BYTES);
    if (kept < 0)
        return kept;
    metric.name = names_text(&set->names, (uint32_t)kept);
    const int32_t place = metric_set_find(set, name);
    if (place >= 0)
        set->metrics.items[place] = metric;
    return place >= 0 || ARRAY_PUSH(set->metrics, metric) ? 0 : -ENOMEM;
}

static int add_topdown(struct builder *builder)
{
    struct error ignored;
    builder->symbolic = true;
    MODEL_EACH (term, builder->set->model->terms) {
        if (find(builder->terms, builder->term_count, term->symbol))
            continue;
        builder->terms[builder->term_count].name = term->symbol;
        const int status =
            compile(builder, term->formula, &builder->terms[builder->term_count], &ignored);
        if (status == -ENOMEM)
            return status;
        builder->term_count += !status;
    }
    for (const struct topdown_part *part = topdown_parts; part->name; part++) {
        char formula[64];
        snprintf(formula, sizeof(formula), "100 * (%s)", part->formula);
        if (add_metric(builder, part->name, formula, part, &ignored) == -ENOMEM)
            return -ENOMEM;
    }
    builder->symbolic = false;
    return 0;
}

static int add_ratios(struct builder *builder)
{
    for (const struct ratio *ratio = ratios; ratio->name; ratio++) {
        struct error ignored;
        char formula[EVENT_NAME_BYTES];
        ratio_formula(ratio, formula, sizeof(formula));
        if (metric_set_column(builder->set, ratio->numerator) >= 0 &&
            metric_set_find(builder->set, ratio->name) < 0 &&
            add_metric(builder, ratio->name, formula, NULL, &ignored) == -ENOMEM)
            return -ENOMEM;
    }
    return 0;
}

/* Returns the formula, or NULL. */
static const char *split_definition(const char *text, char name[METRIC_NAME_BYTES])
{
    text += strspn(text, " \t");
    const size_t length = strcspn(text, "= \t()<>!*+,");
    snprintf(name, METRIC_NAME_BYTES, "%.*s", (int)length, text);
    text += length + strspn(text + length, " \t");
    return length && length < METRIC_NAME_BYTES && text[0] == '=' && text[1] != '='
               ? text + 1 + strspn(text + 1, " \t")
               : NULL;
}

static int add_definition(struct builder *builder, const char *text, struct error *error)
{
    char name[METRIC_NAME_BYTES];
    const char *formula = split_definition(text, name);
    if (!formula)
        return error_set(error, EINVAL,
                         "--metric takes a name of one word and a formula, as in "
                         "'cpi=cycles/instructions', not '%.100s'",
                         text);
    const int status = add_metric(builder, name, formula, NULL, error);
    return status < 0 ? error_prefix(error, status, "--metric %s", name) : 0;
}

static int prepare(struct metric_set *set, const struct catalog *catalog)
{
    set->catalog = catalog;
    set->column_count = catalog->counter_count;
    set->model = cpu_model_find(catalog_info(catalog, "cpu"));
    for (uint32_t i = 0; i < catalog->counter_count; i++)
        set->keys[i] = name_key(set->model, catalog->counters[i]);
    set->base = set->model ? column_of_event(set, cpu_model_base(set->model)) : -ENOENT;
    for (uint32_t cell = 0; cell <= METRIC_NS_CELL; cell++)
        if (program_constant(&set->program, NAN) < 0)
            return -ENOMEM;
    return 0;
}

/* A definition that is unknown here is left out, unless it is number `needed`. */
/* "" if the trace has none at that place. */
static const char *recorded_definition(const struct catalog *catalog, int place)
{
    char key[32];
    snprintf(key, sizeof(key), METRIC_INFO_KEY, place);
    const char *text = catalog_info(catalog, key);
    return text ? text : "";
}

/* They were checked when the trace was made, so one that fails now is only left out. */
static int add_recorded(struct builder *builder)
{
    struct error ignored;
    for (int place = 1; place <= METRICS_RECORDED_MAX; place++) {
        const char *text = recorded_definition(builder->set->catalog, place);
        if (*text && add_definition(builder, text, &ignored) == -ENOMEM)
            return -ENOMEM;
    }
    return 0;
}

static int make(const struct catalog *catalog, const struct metric_definitions *definitions,
                size_t needed, struct metric_set **set, struct error *error)
{
    *set = NULL;
    if (definitions->count > METRIC_DEFINITIONS_MAX)
        return error_set(error, E2BIG, "--metric may be given at most %d times",
                         METRIC_DEFINITIONS_MAX);
    struct builder builder = {.set = calloc(1, sizeof(**set))};
    int status = builder.set ? prepare(builder.set, catalog) : -ENOMEM;
    if (!status && builder.set->model && catalog->counter_count)
        status = add_topdown(&builder);
    if (!status)
        status = add_ratios(&builder);
    if (!status)
        status = add_recorded(&builder);
    for (size_t i = 0; i < definitions->count && !status; i++) {
        status = add_definition(&builder, definitions->texts[i], error);
        status = status == -ENOENT && i != needed ? 0 : status;
    }
    if (status)
        metric_set_free(builder.set);
    else
        *set = builder.set;
    return status == -ENOMEM ? error_set(error, ENOMEM, "out of memory") : status;
}

int metric_set_make(const struct catalog *catalog, const struct metric_definitions *definitions,
                    struct metric_set **set, struct error *error)
{
    return make(catalog, definitions, SIZE_MAX, set, error);
}

int metric_sets_check(struct metric_set *const *sets, size_t count,
                      const struct metric_definitions *definitions, struct error *error)
{
    for (size_t i = 0; i < definitions->count && count; i++) {
        int status = -ENOENT;
        for (size_t k = count; k-- && status == -ENOENT;) {
            struct metric_set *again;
            status = make(sets[k]->catalog, definitions, i, &again, error);
            metric_set_free(again);
        }
        if (status)
            return status;
    }
    return 0;
}

bool metric_set_suits(const struct metric_set *set, const struct catalog *catalog)
{
    bool same = set->column_count == catalog->counter_count &&
                set->model == cpu_model_find(catalog_info(catalog, "cpu")) &&
                (!set->reads_hz || set->catalog->ns_per_tick == catalog->ns_per_tick);
    for (uint32_t i = 0; i < catalog->counter_count && same; i++)
        same = strcmp(set->catalog->counters[i], catalog->counters[i]) == 0;
    for (int place = 1; place <= METRICS_RECORDED_MAX && same; place++)
        same = strcmp(recorded_definition(set->catalog, place),
                      recorded_definition(catalog, place)) == 0;
    return same;
}

void metric_set_free(struct metric_set *set)
{
    if (!set)
        return;
    free(set->metrics.items);
    program_free(&set->program);
    names_free(&set->names);
    free(set);
}
