#include <inttypes.h>
#include <linux/perf_event.h>
#include <string.h>

#include "base/must.h"
#include "base/names.h"
#include "cli/cpu_option.h"
#include "metrics/pfm.h"
#include "metrics/plan.h"
#include "report/term.h"

static const struct option_spec events_options[] = {
    {"all", 0, NULL, "list all that libpfm4 knows for the CPU too"},
    {"counters", 'c', "A,B,...", "show how 'record -c' would count these"},
    {0},
};

struct listing {
    struct cpu cpu;
    char *const *words; /* of which a name must hold one, if there are any */
    json_t *events;
    struct names seen;
    struct error obstacle; /* to the first event that cannot be counted here */
};

static json_t *event_json(const char *name, struct event_code code)
{
    char config[24];
    snprintf(config, sizeof(config), "0x%" PRIx64, code.config);
    const bool is_perf = code.source <= SOURCE_CONTEXT_SWITCHES;
    json_t *event = MUST(json_object());
    json_put(event, "name", json_text(name));
    json_put(event, "kind",
             json_text(code.source == SOURCE_HARDWARE ? "hardware"
                       : is_perf                      ? "software"
                                                      : "allocator"));
    json_put(event, "type", is_perf ? json_count(code.type) : json_null());
    json_put(event, "config", json_text(is_perf ? config : NULL));
    return event;
}

static bool is_wanted(const struct listing *listing, const char *name)
{
    for (char *const *word = listing->words; *word; word++)
        if (strcasestr(name, *word) || event_is_named(name, *word))
            return true;
    return !*listing->words;
}

static void event_add(void *context, const char *names, const char *about)
{
    struct listing *listing = context;
    struct counter_plan plan = {.count = 1, .groups = {1}};
    struct planned_counter *counter = plan.counters;
    struct error error;
    word_next(&(const char *){names}, counter->name, sizeof(counter->name));
    if (!is_wanted(listing, names) || names_find(&listing->seen, counter->name) >= 0 ||
        event_encode(&listing->cpu, counter->name, &counter->code, &error) < 0)
        return;
    MUST(names_add(&listing->seen, counter->name, sizeof(counter->name)) >= 0);
    plan.group_count = counter->code.source == SOURCE_HARDWARE;
    const bool refused = listing->cpu.is_this && plan_try(&plan, &error) < 0;
    json_t *event = json_push(listing->events, event_json(counter->name, counter->code));
    json_put(event, "about", json_text(about));
    json_put(event, "available", listing->cpu.is_this ? json_boolean(!refused) : json_null());
    json_put(event, "reason", json_text(refused ? error.text : NULL));
    if (refused && !*listing->obstacle.text)
        listing->obstacle = error;
}

static const char *text_at(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key)) ?: "";
}

static struct term_text code_text(const json_t *event)
{
    struct term_text code;
    if (json_integer_value(json_object_get(event, "type")) == PERF_TYPE_RAW)
        snprintf(code.text, sizeof(code.text), "r%s", text_at(event, "config") + strlen("0x"));
    else
        snprintf(code.text, sizeof(code.text), "%s", text_at(event, "kind"));
    return code;
}

static void events_print(const struct listing *listing)
{
    struct table table = {.indent = 2, .overhang = true};
    table_column(&table, ALIGN_LEFT, "event");
    table_column(&table, ALIGN_RIGHT, "code");
    table_column(&table, ALIGN_RIGHT, listing->cpu.is_this ? "here" : "");
    table_column(&table, ALIGN_LEFT, "");
    for (size_t i = 0; i < json_array_size(listing->events); i++) {
        const json_t *event = json_array_get(listing->events, i);
        const bool refused = *text_at(event, "reason");
        const enum style style = refused ? STYLE_DIM : STYLE_PLAIN;
        table_cell(&table, style, "%s", text_at(event, "name"));
        table_cell(&table, style, "%s", code_text(event).text);
        table_cell(&table, style, "%s", !listing->cpu.is_this ? "" : refused ? "no" : "yes");
        table_cell(&table, style, "%s", text_at(event, "about"));
    }
    cpu_print_title(&listing->cpu);
    table_print(&table);
    if (*listing->obstacle.text)
        term_say(STYLE_WARN, "Why not: %s", listing->obstacle.text);
    term_say(STYLE_DIM, "'record -c' also takes topdown, topdown2, raw codes, and the names that "
                        "--all lists.");
}

static int list_events(const struct arguments *arguments, struct cpu cpu)
{
    json_t *document = cpu_json(&cpu);
    struct listing listing = {cpu, arguments->operands,
                              .events = json_put(document, "events", json_array())};
    static const char *const roles[] = {"", "topdown level 1", "topdown level 2"};
    for (const struct generic_event *event = generic_events; event->names; event++)
        event_add(&listing, event->names, event->about);
    if (cpu.model)
        MODEL_EACH (event, cpu.model->events)
            event_add(&listing, event->names, roles[event->level]);
    if (option_given(arguments, "all") || arguments->operand_count)
        pfm_each(&cpu, event_add, &listing);
    const bool any = listing.seen.texts.count;
    if (any && option_given(arguments, "json"))
        json_print(json_incref(document), stdout);
    else if (any)
        events_print(&listing);
    json_decref(document);
    names_free(&listing.seen);
    return any ? EXIT_DONE : cli_fail("no event's name holds '%s'", arguments->operands[0]);
}

static json_t *plan_json(const struct cpu *cpu, const struct counter_plan *plan)
{
    json_t *document = cpu_json(cpu);
    json_t *counters = json_put(document, "counters", json_array());
    for (uint32_t i = 0; i < plan->count; i++) {
        json_t *counter =
            json_push(counters, event_json(plan->counters[i].name, plan->counters[i].code));
        json_t *groups = json_put(counter, "groups", json_array());
        for (uint32_t group = 0; group < plan->group_count; group++)
            if (plan->groups[group] >> i & 1)
                json_push(groups, json_count(group + 1));
    }
    json_put(document, "note", json_text(*plan->note ? plan->note : NULL));
    return document;
}

static void plan_print(const struct cpu *cpu, const struct counter_plan *plan)
{
    struct table table = {.indent = 2};
    table_column(&table, ALIGN_LEFT, "counter");
    table_column(&table, ALIGN_RIGHT, "code");
    for (uint32_t group = 0; group < plan->group_count; group++)
        table_column(&table, ALIGN_RIGHT, term_number(group + 1).text);
    for (uint32_t i = 0; i < plan->count; i++) {
        json_t *event = event_json(plan->counters[i].name, plan->counters[i].code);
        table_cell(&table, STYLE_PLAIN, "%s", plan->counters[i].name);
        table_cell(&table, STYLE_PLAIN, "%s", code_text(event).text);
        for (uint32_t group = 0; group < plan->group_count; group++)
            table_cell(&table, STYLE_PLAIN, "%s", plan->groups[group] >> i & 1 ? "x" : "");
        json_decref(event);
    }
    cpu_print_title(cpu);
    table_print(&table);
    if (*plan->note)
        term_say(STYLE_PLAIN, "%s", plan->note);
}

static int events_run(const struct arguments *arguments)
{
    struct cpu cpu;
    const char *list = option_text(arguments, "counters", NULL);
    if (cpu_option(arguments, &cpu) != EXIT_DONE)
        return EXIT_ERROR;
    if (!list)
        return list_events(arguments, cpu);
    struct counter_plan plan;
    struct error error;
    if (plan_make(&cpu, list, &plan, &error) < 0 || (cpu.is_this && plan_try(&plan, &error) < 0))
        return cli_fail("%s", error.text);
    if (option_given(arguments, "json"))
        json_print(plan_json(&cpu, &plan), stdout);
    else
        plan_print(&cpu, &plan);
    return EXIT_DONE;
}

COMMAND(events) = {
    .name = "events",
    .rank = 140,
    .summary = "what this machine can count",
    .usage = "[OPTION]... [WORD]...",
    .about = "Lists the counters that 'record -c' takes, and tries each on this machine. With a\n"
             "WORD, it searches all names, libpfm4's too.",
    .example = "nanolap events\n"
               "nanolap events --cpu spr MEM_LOAD\n"
               "nanolap events --cpu skx -c cycles,instructions,topdown2",
    .options = {events_options, cpu_options, json_options},
    .run = events_run,
};
