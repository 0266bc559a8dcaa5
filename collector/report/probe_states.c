#include "report/probe_states.h"

#include <string.h>

#include "base/must.h"
#include "base/units.h"
#include "formats/probe_baseline.h"
#include "report/term.h"

enum { NAME_COLUMNS = 1000, FOLDERS_COLUMNS_MAX = 36 };

static const struct {
    enum probe_change_flag flag;
    const char *key;
} change_keys[] = {{CHANGE_ADDED, "added"},
                   {CHANGE_REMOVED, "removed"},
                   {CHANGE_KIND, "kind"},
                   {CHANGE_STATE, "enabled"},
                   {CHANGE_MOVED, "moved"}};

static const char *const state_names[] = {
    [STATE_UNKNOWN] = "", [STATE_OFF] = "off", [STATE_ON] = "on"};

/* Without the outer folders of a long path, and so still a pattern for the probe. */
static struct term_text place_text(const struct probe *probe)
{
    const char *tail = probe->file;
    while (strlen(tail) > FOLDERS_COLUMNS_MAX && strchr(tail, '/'))
        tail = strchr(tail, '/') + 1;
    struct term_text place;
    snprintf(place.text, sizeof(place.text), "%.900s:%.0u", tail, probe->line);
    place.text[strlen(place.text) - !probe->line] = '\0';
    return place;
}

void probe_list_print_text(const struct probe_list *list)
{
    if (!list->probes.count)
        return;
    const struct listed_probe *first = list->probes.items;
    size_t enabled = 0;
    bool several_modules = false;
    ARRAY_EACH (probe, list->probes) {
        enabled += probe->state == STATE_ON;
        several_modules |= strcmp(probe->source.module, first->source.module) != 0;
    }
    const char *const titles[] = {"probe",    first->state ? "state" : "",    "kind", "place",
                                  "function", several_modules ? "module" : ""};
    struct table table = {.overhang = true};
    for (size_t i = 0; i < COUNT_OF(titles); i++)
        table_column(&table, ALIGN_LEFT, titles[i]);
    ARRAY_EACH (probe, list->probes) {
        table_cell(&table, STYLE_PLAIN, "%s", probe->source.name);
        table_cell(&table, probe->state == STATE_ON ? STYLE_GOOD : STYLE_DIM, "%s",
                   state_names[probe->state]);
        table_cell(&table, STYLE_PLAIN, "%s", kinds[probe->source.kind].name);
        table_cell(&table, STYLE_PLAIN, "%s", place_text(&probe->source).text);
        table_cell(&table, STYLE_PLAIN, "%s", probe->source.function);
        table_cell(&table, STYLE_PLAIN, "%s", several_modules ? probe->source.module : "");
    }
    table_print(&table);
    putchar('\n');
    term_say(STYLE_PLAIN, "%s%s%s%s%s%s", term_plural(list->probes.count, "probe").text,
             several_modules || !*first->source.module ? "" : " in ",
             several_modules ? "" : first->source.module, first->state ? ", " : "",
             first->state ? units_count(enabled).text : "", first->state ? " on" : "");
}

static bool flags_fail(const struct probe_check *check, uint32_t flags)
{
    return check->strict || flags != CHANGE_MOVED;
}

size_t probe_check_failures(const struct probe_check *check)
{
    size_t failures = 0;
    ARRAY_EACH (change, check->changes.list)
        failures += flags_fail(check, change->flags);
    return failures;
}

static void place_print(const char *word, const struct probe *probe)
{
    if (*probe->file)
        printf(" %s %s", word, term_text(place_text(probe).text, TERM_COLUMNS).text);
    if (*probe->function)
        printf(" in %s", term_text(probe->function, TERM_COLUMNS).text);
}

/* One line, with the whole name however long, for grep. */
static void change_print(const struct probe_check *check, const struct probe_change *change)
{
    const struct listed_probe *before = change->before, *now = change->now;
    const struct probe *probe = probe_change_subject(change);
    const char *verb = change->flags & CHANGE_ADDED     ? "added"
                       : change->flags & CHANGE_REMOVED ? "removed"
                       : change->flags == CHANGE_MOVED  ? "moved"
                                                        : "changed";
    printf("%s%-7s%s  %s", term_style(flags_fail(check, change->flags) ? STYLE_BAD : STYLE_DIM),
           verb, term_style(STYLE_PLAIN), term_text(probe->name, NAME_COLUMNS).text);
    if (!(change->flags & (CHANGE_ADDED | CHANGE_REMOVED))) {
        if (change->flags & CHANGE_KIND)
            printf(", kind %s -> %s", kinds[before->source.kind].name, kinds[probe->kind].name);
        if (change->flags & CHANGE_STATE)
            printf(", %s", now->state == STATE_ON ? "disabled -> enabled" : "enabled -> disabled");
        putchar(',');
        if (change->flags & CHANGE_MOVED)
            place_print("from", &before->source);
    } else if (probe->kind) {
        printf(", %s", kinds[probe->kind].name);
    }
    place_print(change->flags & CHANGE_MOVED ? "to" : "at", probe);
    putchar('\n');
}

void probe_check_print_text(const struct probe_check *check)
{
    ARRAY_EACH (change, check->changes.list)
        change_print(check, change);
    const size_t failures = probe_check_failures(check), count = check->changes.list.count;
    if (count)
        putchar('\n');
    if (failures)
        term_say(STYLE_BAD, "Failed: %s from %s. If that is intended, --save it again.",
                 term_plural(failures, "difference").text, check->baseline);
    else
        term_say(STYLE_GOOD, "Passed: %s, as in %s.%s",
                 term_plural(check->probe_count, "probe").text, check->baseline,
                 count ? " A move fails only with --strict." : "");
}

void probe_check_print_json(const struct probe_check *check)
{
    json_t *document = MUST(json_object());
    json_put(document, "passed", json_boolean(!probe_check_failures(check)));
    json_put(document, "probes", json_count(check->probe_count));
    json_t *changes = json_put(document, "changes", json_array());
    ARRAY_EACH (change, check->changes.list) {
        const struct listed_probe *before = change->before, *now = change->now;
        json_t *object = json_push(changes, json_object());
        json_put(object, "name", json_text(probe_change_subject(change)->name));
        json_t *what = json_put(object, "what", json_array());
        for (size_t i = 0; i < COUNT_OF(change_keys); i++)
            if (change->flags & change_keys[i].flag)
                json_push(what, json_text(change_keys[i].key));
        json_put(object, "fails", json_boolean(flags_fail(check, change->flags)));
        json_put(object, "before", before ? listed_probe_json(before, json_null()) : json_null());
        json_put(object, "now", now ? listed_probe_json(now, json_null()) : json_null());
    }
    json_print(document, stdout);
}
