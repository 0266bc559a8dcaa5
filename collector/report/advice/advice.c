#include "report/advice/advice.h"

#include <string.h>

#include "base/must.h"
#include "profile/merge.h"
#include "profile/view.h"
#include "report/advice/findings.h"
#include "report/advice/topdown.h"
#include "report/tree/metric_text.h"

#define RATING_STEP 0.5
#define COMPARABLE_SPREAD_MAX 0.2

const char *lcpi_rating(double lcpi)
{
    static const char *const ratings[] = {"good", "okay", "fair", "poor", "bad"};
    size_t step = 0;
    while (step + 1 < COUNT_OF(ratings) && lcpi > RATING_STEP * (double)(step + 1))
        step++;
    return isnan(lcpi) ? NULL : ratings[step];
}

__attribute__((format(printf, 2, 3))) static void note(struct advice *advice, const char *format,
                                                       ...)
{
    char *text = NEW_FORMATTED(format);
    MUST(ARRAY_PUSH(advice->notes, text));
}

/* Cycles come along, since they say how much any cost matters. */
static char *record_list(const struct sheet_cell *cell)
{
    char *list;
    size_t bytes;
    FILE *stream = MUST(open_memstream(&list, &bytes));
    const bool per_instruction = names_find(&cell->counters, "instructions") >= 0;
    fputs(per_instruction ? "cycles,instructions" : "", stream);
    ARRAY_EACH (name, cell->counters.texts)
        if (!event_is_named(per_instruction ? "ns calls cycles instructions" : "ns calls", *name))
            fprintf(stream, "%s%s", ftell(stream) ? "," : "", *name);
    MUST(fclose(stream) == 0);
    return list;
}

static void add_cost(struct advice *advice, const struct sheet *sheet, const char *name, bool rated)
{
    ARRAY_EACH (known, advice->costs)
        if (strcasecmp(known->name, name) == 0)
            return;
    const struct sheet_cell *cell = sheet_cell(sheet, name);
    const struct cost cost = {MUST(strdup(name)), cell->lacking ? record_list(cell) : NULL, rated,
                              rated && strchr(name, '.')};
    MUST(ARRAY_PUSH(advice->costs, cost));
}

static bool is_input(const char *name)
{
    for (const struct formula *input = input_formulas; input->name; input++)
        if (strcasecmp(input->name, name) == 0)
            return true;
    return false;
}

/* Each category is followed by its parts, the user's too. The user's other figures come last. */
static void add_costs(struct advice *advice, const struct sheet *sheet)
{
    for (const struct formula *cost = cost_formulas; cost->name; cost++) {
        add_cost(advice, sheet, cost->name, true);
        const size_t length = strcspn(cost->name, ".") + 1;
        if (cost[1].name && strncmp(cost[1].name, cost->name, length - 1) == 0)
            continue;
        ARRAY_EACH (own, sheet->formulas->list)
            if (strncasecmp(own->formula.name, cost->name, length) == 0)
                add_cost(advice, sheet, own->formula.name, true);
    }
    ARRAY_EACH (own, sheet->formulas->list)
        if (sheet_cell(sheet, own->formula.name)->counters.texts.count &&
            !is_input(own->formula.name))
            add_cost(advice, sheet, own->formula.name, false);
}

static void note_gaps(struct advice *advice, const struct sheet *sheet, const struct profile *whole)
{
    if (whole->events && sheet_counter(sheet, "allocations") < 0 &&
        sheet_counter(sheet, "allocated-bytes") < 0)
        note(advice,
             "Allocations were not counted. 'nanolap record -c allocated-bytes,page-faults' "
             "needs no hardware counters.");
    const int32_t metric = sheet_counter(sheet, "instructions");
    const uint32_t runs = metric < 0 ? 0 : whole->metrics.items[metric].run_count;
    double *totals = NEW_ARRAY(double, runs);
    for (uint32_t run = 0; run < runs; run++)
        totals[run] = profile_total(whole, (uint32_t)metric + 1 + run);
    const double spread = profile_spread(totals, runs);
    if (spread > COMPARABLE_SPREAD_MAX)
        note(advice,
             "The runs' instructions differ by %s, so their counters may not belong together.",
             term_percent(spread).text);
    free(totals);
}

static void note_latencies(struct advice *advice, const struct formulas *formulas)
{
    bool used = false;
    ARRAY_EACH (cost, advice->costs)
        used |= cost->part && !cost->record;
    ARRAY_EACH (own, formulas->list)
        used &= !strcasestr(own->formula.name, "_latency");
    if (used)
        note(advice, "The latencies are typical ones. 'nanolap calibrate -o FILE' measures a "
                     "machine's own, for --machine.");
}

struct survey {
    struct advice *advice;
    const struct advice_options *options;
    struct profile flat;
    struct sheet sheet;
    struct topdown topdown;
    bool segments;
};

static void add_hotspot(struct survey *survey, uint32_t node, uint32_t metric, double share)
{
    struct advice *advice = survey->advice;
    const struct profile *flat = &survey->flat;
    const int32_t calls = profile_calls_metric(flat);
    struct hotspot hotspot = {
        .name = MUST(strdup(profile_node_name(flat, node))),
        .segment = survey->segments,
        .share = share,
        .ns =
            profile_value(flat, node, metric, EXCLUSIVE) * metric_ns(&flat->metrics.items[metric]),
        .calls = calls < 0 ? NAN : profile_value(flat, node, (uint32_t)calls, EXCLUSIVE),
        .costs = NEW_ARRAY(double, advice->costs.count)};
    sheet_fill(&survey->sheet, node);
    for (size_t at = 0; at < advice->costs.count; at++)
        hotspot.costs[at] = sheet_value(&survey->sheet, advice->costs.items[at].name);
    topdown_split(&survey->topdown, survey->sheet.values, hotspot.topdown);
    MUST(ARRAY_PUSH(advice->hotspots, hotspot));
    findings_add(advice, &survey->sheet);
}

static void add_hotspots(struct survey *survey, uint32_t metric)
{
    const struct profile *flat = &survey->flat;
    node_list nodes = {0};
    double whole = 0;
    for (uint32_t node = 0; node < flat->nodes.count; node++) {
        MUST(ARRAY_PUSH(nodes, node));
        whole += fmax(profile_value(flat, node, metric, EXCLUSIVE), 0);
    }
    profile_sort_nodes(flat, &nodes, metric, EXCLUSIVE);
    const size_t top =
        MIN(survey->options->top ? survey->options->top : SIZE_MAX, HOTSPOTS_JUDGED_MAX);
    for (size_t at = 0; at < nodes.count; at++) {
        const double share = profile_value(flat, nodes.items[at], metric, EXCLUSIVE) / whole;
        if (at < top && share > 0 && share >= survey->options->min_share)
            add_hotspot(survey, nodes.items[at], metric, share);
        else
            survey->advice->hidden++;
    }
    free(nodes.items);
}

static int survey_run(struct survey *survey, const struct profile *profile, struct error *error)
{
    static const struct formulas none;
    const struct formulas *formulas = survey->options->formulas ? survey->options->formulas : &none;
    profile_flatten(&survey->flat, profile);
    survey->flat.cpu = profile->cpu;
    const int status = sheet_init(&survey->sheet, &survey->flat, formulas, error);
    if (!status && !survey->advice->costs.count) {
        add_costs(survey->advice, &survey->sheet);
        note_gaps(survey->advice, &survey->sheet, profile);
        note_latencies(survey->advice, formulas);
    }
    const int32_t metric = profile_main_metric(profile);
    if (!status && metric >= 0) {
        topdown_init(&survey->topdown, &survey->flat);
        add_hotspots(survey, (uint32_t)metric);
        topdown_free(&survey->topdown);
    }
    sheet_free(&survey->sheet);
    profile_free(&survey->flat);
    return status;
}

/* It says where the time is, but not why. */
static bool is_vague(const struct finding *finding)
{
    return strcmp(finding->cause->basis, "time") == 0;
}

static int by_share(const void *left, const void *right)
{
    const struct finding *a = left, *b = right;
    if (is_vague(a) != is_vague(b))
        return is_vague(a) - is_vague(b);
    if (a->share != b->share)
        return a->share > b->share ? -1 : 1;
    return a->hotspot != b->hotspot ? (a->hotspot > b->hotspot) - (a->hotspot < b->hotspot)
                                    : (a->cause > b->cause) - (a->cause < b->cause);
}

int advice_build(struct advice *advice, const struct profile *regions,
                 const struct profile *segments, const struct advice_options *options,
                 struct error *error)
{
    *advice = (struct advice){0};
    int status = 0;
    if (regions)
        status = survey_run(&(struct survey){advice, options, .segments = false}, regions, error);
    if (segments && !status)
        status = survey_run(&(struct survey){advice, options, .segments = true}, segments, error);
    if (advice->findings.count)
        qsort(advice->findings.items, advice->findings.count, sizeof(struct finding), by_share);
    return status;
}

void advice_free(struct advice *advice)
{
    ARRAY_EACH (cost, advice->costs) {
        free(cost->name);
        free(cost->record);
    }
    ARRAY_EACH (hotspot, advice->hotspots) {
        free(hotspot->name);
        free(hotspot->costs);
    }
    ARRAY_EACH (text, advice->notes)
        free(*text);
    free(advice->costs.items);
    free(advice->hotspots.items);
    free(advice->findings.items);
    free(advice->notes.items);
}
