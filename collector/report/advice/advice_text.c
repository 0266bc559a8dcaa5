#include <math.h>
#include <string.h>

#include "base/units.h"
#include "metrics/formulas.h"
#include "report/advice/advice.h"
#include "report/term.h"
#include "report/tree/name_text.h"

enum { FINDING_ROWS = 8, BAR_COLUMNS = 50, BAR_COLUMNS_A_CYCLE = 20, NAME_COLUMNS = 60 };

static const char *kind_of(const struct hotspot *hotspot)
{
    return hotspot->segment ? "segments" : "regions";
}

/* A cause's remedies are given the first time that it comes up. */
static void print_finding(const struct advice *advice, size_t place)
{
    const struct finding *findings = advice->findings.items, *finding = &findings[place];
    const struct hotspot *hotspot = &advice->hotspots.items[finding->hotspot];
    term_say(STYLE_BOLD, "%zu. %s: %s (%s of all %s' time)", place + 1,
             term_text(name_brief(hotspot->name).text, NAME_COLUMNS).text, finding->cause->title,
             term_percent(finding->share).text, kind_of(hotspot));
    size_t first = 0;
    while (findings[first].cause != finding->cause)
        first++;
    if (first < place)
        term_say(STYLE_PLAIN, "   %s See %zu.", finding->evidence, first + 1);
    else
        term_say(STYLE_PLAIN, "   %s", finding->evidence);
    for (const char *const *remedy = finding->cause->remedies; first == place && *remedy; remedy++)
        term_say(STYLE_ACCENT, "     - %s", *remedy);
}

static void add_cost(struct table *table, const struct cost *cost, double value)
{
    table_cell(table, cost->part ? STYLE_DIM : STYLE_PLAIN, "%s%s", cost->part ? "  " : "",
               cost->name);
    if (isnan(value)) {
        table_cell(table, STYLE_DIM, "-");
        table_cell(table, STYLE_DIM, "not available");
    } else if (cost->rated) {
        const enum style style = value <= 0.5 ? STYLE_GOOD : value <= 1.5 ? STYLE_WARN : STYLE_BAD;
        table_cell(table, STYLE_PLAIN, "%.2f", value);
        table_cell(table, style, "%-4s  %s", lcpi_rating(value),
                   term_bar(value * BAR_COLUMNS_A_CYCLE / BAR_COLUMNS, BAR_COLUMNS).text);
    } else {
        table_cell(table, STYLE_PLAIN, "%s", term_number(value).text);
    }
    table_end_row(table);
}

static void print_breakdown(const struct advice *advice, const struct hotspot *hotspot)
{
    struct table table = {.indent = 2};
    table_column(&table, ALIGN_LEFT, "");
    table_column(&table, ALIGN_RIGHT, "");
    table_column(&table, ALIGN_LEFT, "");
    bool any = false;
    for (size_t at = 0; at < advice->costs.count; at++)
        any |= advice->costs.items[at].rated && !isnan(hotspot->costs[at]);
    for (size_t at = 0; at < advice->costs.count; at++) {
        const struct cost *cost = &advice->costs.items[at];
        if (!isnan(hotspot->costs[at]) || (any && !cost->part))
            add_cost(&table, cost, hotspot->costs[at]);
    }
    for (size_t part = 0; topdown_parts[part].name; part++) {
        const double fraction = hotspot->topdown[part] / 100;
        if (isnan(fraction))
            continue;
        table_cell(&table, STYLE_PLAIN, "%s%s", topdown_parts[part].parent ? "  " : "",
                   topdown_parts[part].name);
        table_cell(&table, STYLE_PLAIN, "%s", term_percent(fraction).text);
        table_cell(&table, STYLE_ACCENT, "      %s", term_bar(fraction, BAR_COLUMNS).text);
    }
    if (table.cells.count)
        term_say(STYLE_BOLD, "%s%s", any ? "Cycles per instruction in " : "", hotspot->name);
    const bool shown = table.cells.count;
    table_print(&table);
    if (shown)
        putchar('\n');
}

static void print_hotspots(const struct advice *advice, bool segments)
{
    struct table table = {0};
    ARRAY_EACH (hotspot, advice->hotspots) {
        if (hotspot->segment != segments)
            continue;
        if (!table.columns.count) {
            table_column(&table, ALIGN_RIGHT, "share");
            table_column(&table, ALIGN_RIGHT, segments ? "time" : "self");
            table_column(&table, ALIGN_RIGHT, "calls");
            table_column(&table, ALIGN_LEFT, segments ? "segment" : "region");
        }
        table_cell(&table, STYLE_PLAIN, "%s", term_percent(hotspot->share).text);
        table_cell(&table, STYLE_PLAIN, "%s", units_duration(hotspot->ns).text);
        table_cell(&table, STYLE_PLAIN, "%s", term_number(hotspot->calls).text);
        table_cell(&table, STYLE_PLAIN, "%s", name_brief(hotspot->name).text);
    }
    if (!table.columns.count)
        return;
    table_print(&table);
    putchar('\n');
}

/* Whether a part's category, whose list is `wider`, already gets the last counter of its `list`. */
static bool is_within(const char *list, const char *wider)
{
    const char *last = strrchr(list, ',');
    return strstr(wider, last ? last : list);
}

static void print_missing(const struct advice *advice)
{
    bool titled = false;
    const char *last = "";
    ARRAY_EACH (cost, advice->costs) {
        if (!cost->record || (cost->part && is_within(cost->record, last)))
            continue;
        last = cost->part ? last : cost->record;
        if (!titled)
            term_say(STYLE_BOLD,
                     "Some costs are not available. Record again, and give advise all the traces:");
        titled = true;
        /* It is to be copied, so it breaks only where a shell allows. */
        static const char lead[] = "    nanolap record -c ";
        const bool fits = strlen(lead) + strlen(cost->record) <= TERM_COLUMNS;
        printf("  %s\n%s%s%s\n", cost->name, lead, fits ? "" : "\\\n      ",
               term_text(cost->record, 8 * TERM_COLUMNS).text);
    }
}

void advice_print_text(const struct advice *advice, bool all)
{
    const size_t shown = all ? advice->findings.count : MIN(advice->findings.count, FINDING_ROWS);
    for (size_t place = 0; place < shown; place++)
        print_finding(advice, place);
    if (!advice->hotspots.count)
        term_say(STYLE_BOLD, "There is nothing to advise on.");
    if (shown < advice->findings.count)
        term_say(STYLE_DIM, "Not shown: %s. See --all.",
                 term_plural(advice->findings.count - shown, "smaller finding").text);
    if (advice->hidden)
        term_say(STYLE_DIM, "Not judged: %s. See --top, --min and --all.",
                 term_plural(advice->hidden, "smaller hotspot").text);
    if (!advice->hotspots.count)
        return;
    putchar('\n');
    print_hotspots(advice, false);
    print_hotspots(advice, true);
    ARRAY_EACH (hotspot, advice->hotspots)
        print_breakdown(advice, hotspot);
    print_missing(advice);
    ARRAY_EACH (note, advice->notes)
        term_say(STYLE_DIM, "%s", *note);
}
