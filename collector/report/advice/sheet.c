#include "report/advice/sheet.h"

#include <errno.h>
#include <string.h>

#include "base/must.h"
#include "metrics/event.h"

enum { DEPTH_MAX = 32 }; /* of formulas that use formulas */

static const struct formula *const built_in[] = {cost_formulas, input_formulas, machine_formulas};

typedef ARRAY(struct own_formula) formula_list;

/* One of a cell's formulas, being bound. */
struct attempt {
    struct sheet *sheet;
    struct sheet_cell cell;
};

static formula_list alternatives_of(const struct sheet *sheet, const char *name)
{
    formula_list found = {0};
    ARRAY_EACH (own, sheet->formulas->list) {
        if (strcasecmp(own->formula.name, name) != 0)
            continue;
        found.count = found.count && found.items[0].batch == own->batch ? found.count : 0;
        MUST(ARRAY_PUSH(found, *own));
    }
    for (size_t i = 0; i < COUNT_OF(built_in) && !found.count; i++)
        for (const struct formula *formula = built_in[i]; formula->name; formula++)
            if (strcasecmp(formula->name, name) == 0 &&
                (formula->vendor == VENDOR_ANY || formula->vendor == sheet->vendor))
                MUST(ARRAY_PUSH(found, (struct own_formula){*formula, NULL, 0}));
    return found;
}

static bool parse_canonical(const struct sheet *sheet, const char *name, struct event_code *code)
{
    if (!event_parse(sheet->model, name, code))
        return false;
    *code = event_canonical(sheet->model, *code);
    return true;
}

int32_t sheet_counter(const struct sheet *sheet, const char *name)
{
    struct event_code wanted, code;
    const bool known = parse_canonical(sheet, name, &wanted);
    int32_t alike = -ENOENT;
    for (int32_t at = 0; (size_t)at < sheet->profile->metrics.count; at++) {
        const char *own = sheet->profile->metrics.items[at].name;
        if (strcasecmp(own, name) == 0)
            return at;
        if (alike < 0 &&
            (event_is_named(name, own) || event_is_named(counter_aliases(name), own) ||
             (known && parse_canonical(sheet, own, &code) && event_same(wanted, code))))
            alike = at;
    }
    return alike;
}

/* Makers spell their events in capitals, and no table here lists them all. */
static bool could_be_counter(const struct sheet *sheet, const char *name)
{
    struct event_code code;
    return event_parse(sheet->model, name, &code) ||
           (strcspn(name, "-abcdefghijklmnopqrstuvwxyz") >= strcspn(name, ":") &&
            !strchr(name, '-'));
}

static int unknown_name(const struct sheet *sheet, const struct expr_reference *reference,
                        struct error *error)
{
    struct names known = {0};
    ARRAY_EACH (own, sheet->formulas->list)
        names_add(&known, own->formula.name, strlen(own->formula.name));
    ARRAY_EACH (metric, sheet->profile->metrics)
        names_add(&known, metric->name, strlen(metric->name));
    for (size_t i = 0; i < COUNT_OF(built_in); i++)
        for (const struct formula *formula = built_in[i]; formula->name; formula++)
            names_add(&known, formula->name, strlen(formula->name));
    for (const struct generic_event *event = generic_events; event->names; event++)
        names_add(&known, event->names, strcspn(event->names, " "));
    const int status =
        expr_unknown(reference, (const char *const *)known.texts.items, known.texts.count, error);
    names_free(&known);
    return status;
}

static int32_t cell_bind(struct sheet *sheet, const char *name, struct error *error);

static int bind_name(void *context, const struct expr_reference *reference,
                     struct expr_binding *binding, struct error *error)
{
    struct attempt *attempt = context;
    struct sheet *sheet = attempt->sheet;
    const char *name = reference->name.text;
    if (reference->called)
        return expr_unknown(reference, NULL, 0, error);
    const int32_t place = cell_bind(sheet, name, error);
    if (place < 0 && place != -ENOENT)
        return place;
    binding->load = expr_load_input;
    if (place >= 0) {
        const struct sheet_cell *cell = &sheet->cells.items[place];
        binding->operands[0] = (int32_t)sheet->profile->metrics.count + place;
        attempt->cell.lacking |= cell->lacking;
        ARRAY_EACH (counter, cell->counters.texts)
            MUST(names_add(&attempt->cell.counters, *counter, strlen(*counter)) >= 0);
        return 0;
    }
    binding->operands[0] = sheet_counter(sheet, name);
    if (binding->operands[0] < 0 && !could_be_counter(sheet, name))
        return unknown_name(sheet, reference, error);
    MUST(names_add(&attempt->cell.counters, name, strlen(name)) >= 0);
    if (binding->operands[0] < 0) {
        *binding = (struct expr_binding){.type = EXPR_NUMBER};
        attempt->cell.lacking = true;
    }
    return 0;
}

static void cell_free(struct sheet_cell *cell)
{
    expr_free(cell->expr);
    names_free(&cell->counters);
}

static int try_formula(struct sheet *sheet, const struct own_formula *own, struct sheet_cell *best,
                       struct error *error)
{
    struct attempt attempt = {sheet, {.name = own->formula.name}};
    int status = expr_compile(own->formula.source, bind_name, &attempt, &attempt.cell.expr, error);
    if (!status && expr_type(attempt.cell.expr) == EXPR_TEXT)
        status = error_set(error, EINVAL, "a formula must give a number, not text.");
    if (status < 0 && own->origin && !sheet->located) {
        error_prefix(error, status, "%s", own->origin);
        sheet->located = true;
    }
    if (best->expr && !best->lacking) {
        expr_free(attempt.cell.expr);
        attempt.cell.expr = best->expr;
        attempt.cell.lacking = false;
        best->expr = NULL;
    }
    cell_free(best);
    *best = attempt.cell;
    /* To the parser of a formula that uses this one, -ENOENT would mean that it has no such name.
     */
    return status < 0 ? -EDOM : 0;
}

/* Its place among the cells; -ENOENT, and no message, if no formula has the name. */
static int32_t cell_bind(struct sheet *sheet, const char *name, struct error *error)
{
    const struct sheet_cell *known = sheet_cell(sheet, name);
    if (known && !known->expr)
        return error_set(error, ELOOP, "'%.100s' is defined by way of itself.", name);
    if (known)
        return (int32_t)(known - sheet->cells.items);
    const formula_list alternatives = alternatives_of(sheet, name);
    if (!alternatives.count)
        return -ENOENT;
    const uint32_t place = (uint32_t)sheet->cells.count;
    struct sheet_cell best = {.name = alternatives.items[0].formula.name};
    MUST(ARRAY_PUSH(sheet->cells, best));
    int status = ++sheet->depth > DEPTH_MAX
                     ? error_set(error, E2BIG, "formulas use each other over %d deep.", DEPTH_MAX)
                     : 0;
    ARRAY_EACH (own, alternatives)
        status = status ? status : try_formula(sheet, own, &best, error);
    sheet->depth--;
    sheet->cells.items[place] = best;
    MUST(ARRAY_PUSH(sheet->order, place));
    free(alternatives.items);
    return status ? status : (int32_t)place;
}

static enum vendor vendor_of(const char *cpu)
{
    if (cpu && (strncmp(cpu, "AuthenticAMD", 12) == 0 || strncmp(cpu, "Hygon", 5) == 0))
        return VENDOR_AMD;
    return cpu && strncmp(cpu, "0x", 2) == 0 ? VENDOR_ARM : VENDOR_INTEL;
}

int sheet_init(struct sheet *sheet, const struct profile *profile, const struct formulas *formulas,
               struct error *error)
{
    *sheet = (struct sheet){profile, formulas, cpu_model_find(profile->cpu),
                            .vendor = vendor_of(profile->cpu)};
    int32_t status = 0;
    ARRAY_EACH (own, formulas->list)
        status = status < 0 ? status : cell_bind(sheet, own->formula.name, error);
    for (size_t i = 0; i < COUNT_OF(built_in); i++)
        for (const struct formula *formula = built_in[i]; formula->name && status >= 0; formula++)
            status = cell_bind(sheet, formula->name, error);
    sheet->values = NEW_ARRAY(double, profile->metrics.count + sheet->cells.count);
    return status < 0 ? -EINVAL : 0;
}

void sheet_free(struct sheet *sheet)
{
    ARRAY_EACH (cell, sheet->cells)
        cell_free(cell);
    free(sheet->cells.items);
    free(sheet->order.items);
    free(sheet->values);
}

void sheet_fill(struct sheet *sheet, uint32_t node)
{
    const uint32_t metrics = (uint32_t)sheet->profile->metrics.count;
    for (uint32_t metric = 0; metric < metrics; metric++) {
        const double value = profile_value(sheet->profile, node, metric, EXCLUSIVE);
        /* An estimate for the regions inside may exceed that for the whole. */
        sheet->values[metric] = value < 0 ? NAN : value;
    }
    ARRAY_EACH (place, sheet->order)
        sheet->values[metrics + *place] =
            expr_number(sheet->cells.items[*place].expr, sheet->values);
}

const struct sheet_cell *sheet_cell(const struct sheet *sheet, const char *name)
{
    ARRAY_EACH (cell, sheet->cells)
        if (strcasecmp(cell->name, name) == 0)
            return cell;
    return NULL;
}

double sheet_value(const struct sheet *sheet, const char *name)
{
    const struct sheet_cell *cell = sheet_cell(sheet, name);
    if (cell)
        return sheet->values[sheet->profile->metrics.count + (size_t)(cell - sheet->cells.items)];
    const int32_t metric = sheet_counter(sheet, name);
    return metric < 0 ? NAN : sheet->values[metric];
}
