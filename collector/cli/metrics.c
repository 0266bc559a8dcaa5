#include <string.h>

#include "base/must.h"
#include "cli/cpu_option.h"
#include "metrics/event.h"
#include "metrics/formulas.h"
#include "report/term.h"

static void metric_add(json_t *metrics, const char *name, const char *formula, const char *about,
                       const struct topdown_part *part)
{
    json_t *metric = json_push(metrics, json_object());
    json_put(metric, "name", json_text(name));
    json_put(metric, "formula", json_text(formula));
    json_put(metric, "about", json_text(about));
    json_put(metric, "level", part ? json_count(part->parent ? 2 : 1) : json_null());
    json_put(metric, "parent", json_text(part ? part->parent : NULL));
}

/* The last symbol of a part's formula is the one that a model may lack. */
static bool model_has(const struct cpu_model *model, const struct topdown_part *part)
{
    const char *space = strrchr(part->formula, ' ');
    MODEL_EACH (term, model->terms)
        if (strcmp(term->symbol, space ? space + 1 : part->formula) == 0)
            return true;
    return false;
}

static void symbols_add(json_t *document, const struct cpu_model *model)
{
    json_t *terms = json_put(document, "terms", json_array());
    json_t *events = json_put(document, "events", json_array());
    if (!model)
        return;
    json_push(terms,
              json_pack("{ssso}", "symbol", "width", "is", json_sprintf("%u", model->width)));
    MODEL_EACH (term, model->terms)
        json_push(terms, json_pack("{ssss}", "symbol", term->symbol, "is", term->formula));
    MODEL_EACH (event, model->events)
        json_push(events, json_pack("{ssss%}", "symbol", event->symbol, "is", event->names,
                                    strcspn(event->names, " ")));
}

static json_t *metrics_document(const struct cpu *cpu)
{
    json_t *document = cpu_json(cpu), *metrics = json_put(document, "metrics", json_array());
    char formula[EVENT_NAME_BYTES];
    for (const struct topdown_part *part = topdown_parts; cpu->model && part->name; part++) {
        snprintf(formula, sizeof(formula), strchr(part->formula, ' ') ? "100 * (%s)" : "100 * %s",
                 part->formula);
        if (model_has(cpu->model, part))
            metric_add(metrics, part->name, formula, part->about, part);
    }
    for (const struct ratio *ratio = ratios; ratio->name; ratio++) {
        ratio_formula(ratio, formula, sizeof(formula));
        if (ratio == ratios || strcmp(ratio->name, ratio[-1].name) != 0)
            metric_add(metrics, ratio->name, formula, ratio->about, NULL);
    }
    symbols_add(document, cpu->model);
    json_t *cpus = json_put(document, "cpus", json_array());
    const struct cpu_model *model;
    for (size_t i = 0; (model = cpu_model_at(i)); i++)
        json_push(cpus, json_pack("{ssss}", "names", model->names, "title", model->title));
    return document;
}

/* A table of two of each object's texts. */
static void pairs_print(const json_t *list, const char *title, const char *left, const char *right)
{
    if (!json_array_size(list))
        return;
    struct table table = {.indent = 2};
    table_column(&table, ALIGN_LEFT, "");
    table_column(&table, ALIGN_LEFT, "");
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *item = json_array_get(list, i);
        table_cell(&table, STYLE_PLAIN, "%s%s",
                   json_is_string(json_object_get(item, "parent")) ? "  " : "",
                   json_string_value(json_object_get(item, left)));
        table_cell(&table, STYLE_PLAIN, "%s", json_string_value(json_object_get(item, right)));
    }
    putchar('\n');
    term_say(STYLE_BOLD, "%s", title);
    table_print(&table);
}

static int metrics_run(const struct arguments *arguments)
{
    struct cpu cpu;
    if (arguments->operand_count)
        return cli_fail("'metrics' lists formulas and takes no operand. 'nanolap report' shows a "
                        "trace's metrics.");
    if (cpu_option(arguments, &cpu) != EXIT_DONE)
        return EXIT_ERROR;
    json_t *document = metrics_document(&cpu);
    if (option_given(arguments, "json")) {
        json_print(document, stdout);
        return EXIT_DONE;
    }
    cpu_print_title(&cpu);
    pairs_print(json_object_get(document, "metrics"), "Metrics", "name", "formula");
    pairs_print(json_object_get(document, "terms"),
                "Terms (of two with one symbol, the first that has its events holds)", "symbol",
                "is");
    pairs_print(json_object_get(document, "events"), "Events", "symbol", "is");
    if (!cpu.model)
        pairs_print(json_object_get(document, "cpus"), "CPUs that have topdown", "names", "title");
    else if (cpu.model->caveat)
        term_say(STYLE_DIM, "%s", cpu.model->caveat);
    json_decref(document);
    return EXIT_DONE;
}

COMMAND(metrics) = {
    .name = "metrics",
    .rank = 141,
    .summary = "the formulas of topdown and other metrics",
    .usage = "[OPTION]...",
    .about = "Lists the metrics that a report shows whenever their inputs were counted, with the\n"
             "topdown formulas and events of this CPU. 'report --metric NAME=FORMULA' adds one.",
    .example = "nanolap metrics\n"
               "nanolap metrics --cpu GenuineIntel-6-8F-8 --json",
    .options = {cpu_options, json_options},
    .run = metrics_run,
};
