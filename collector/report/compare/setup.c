/* What each side is made of, and how the two differ apart from their times. */
#include <math.h>

#include "base/must.h"
#include "report/compare/work.h"
#include "report/sentence.h"

enum { NAMES_LISTED = 8 };

static const char *const side_names[SIDE_COUNT] = {"the base", "the new side"};

/* Facts of a catalog that should agree. */
static const struct {
    const char *key, *what;
} machine_facts[] = {{"host", "host"},      {"cpu", "CPU model"}, {"cpu_name", "CPU"},
                     {"cpus", "CPU count"}, {"kernel", "kernel"}, {"clock", "clock"}};

static void warn(struct compare_work *work, char *text)
{
    MUST(ARRAY_PUSH(work->comparison->warnings, text));
}

static void column_add(struct compare_work *work, const char *name, bool is_metric)
{
    const struct column column = {work_keep(work, name), is_metric};
    ARRAY_EACH (known, work->columns)
        if (known->name == column.name && known->is_metric == is_metric)
            return;
    MUST(ARRAY_PUSH(work->columns, column));
}

static void run_survey(struct compare_work *work, size_t index)
{
    const struct baseline_run *run = &work->runs.list.items[index];
    const struct catalog *catalog = run->catalog;
    const enum compare_side side = run_side(work, index);
    struct compare_totals *totals = &work->comparison->sides[side];
    totals->runs++;
    totals->finished += run->tally.transactions;
    totals->incomplete += tally_incomplete(&run->tally);
    totals->events += catalog->events;
    totals->lost_events += catalog->lost_events;
    work->resolution_ns = fmax(work->resolution_ns, catalog->resolution_ns);
    ARRAY_EACH (probe, catalog->probes) {
        if (!probe->source.name || !(probe->was_enabled || probe->hits))
            continue;
        work->enabled[probe->name] |= 1U << side;
        if (probe->source.kind == KIND_BEGIN_AT)
            work->enabled[probe->arrived] |= 1U << side;
    }
    for (uint32_t i = 0; i < catalog->counter_count; i++)
        column_add(work, catalog->counters[i], false);
    struct error damage;
    if (catalog_damage(catalog, &damage))
        warn(work, sentence("%s %s", run->file->name, damage.text));
    if (catalog_kept(catalog, &damage))
        warn(work, sentence("%s %s", run->file->name, damage.text));
}

/* The different values on one side, for free(). NULL if there is none. */
static char *side_values(const struct compare_work *work, enum compare_side side, const char *key)
{
    struct names seen = {0};
    for (size_t run = 0; run < work->runs.list.count; run++) {
        const char *value = catalog_info(work->runs.list.items[run].catalog, key);
        if (value && run_side(work, run) == side)
            MUST(names_add(&seen, value, SIZE_MAX / 2) >= 0);
    }
    char *text = NULL;
    for (uint32_t i = 0; i < MIN(seen.texts.count, NAMES_LISTED); i++)
        sentence_add(&text, " and ", "%s", names_text(&seen, i));
    names_free(&seen);
    return text;
}

static void machines_compare(struct compare_work *work)
{
    char *differences = NULL;
    for (size_t i = 0; i < COUNT_OF(machine_facts); i++) {
        char *base = side_values(work, SIDE_BASE, machine_facts[i].key);
        char *current = side_values(work, SIDE_NEW, machine_facts[i].key);
        if (base && current && strcmp(base, current) != 0)
            sentence_add(&differences, "; ", "the %s was %s, and is now %s", machine_facts[i].what,
                         base, current);
        free(base);
        free(current);
    }
    if (differences)
        warn(work, sentence("The machines differ: %s.", differences));
    free(differences);
}

static void counters_compare(struct compare_work *work)
{
    static const char *const owners[] = {"the base has", "the new side has", "some runs have"};
    char *lists[COUNT_OF(owners)] = {0}, *text = NULL;
    ARRAY_EACH (column, work->columns) {
        size_t runs[SIDE_COUNT] = {0};
        for (size_t run = 0; run < work->runs.list.count; run++) {
            const struct catalog *catalog = work->runs.list.items[run].catalog;
            for (uint32_t i = 0; i < catalog->counter_count; i++)
                runs[run_side(work, run)] += strcmp(catalog->counters[i], column->name) == 0;
        }
        const size_t owner = !runs[SIDE_NEW] ? SIDE_BASE : !runs[SIDE_BASE] ? SIDE_NEW : SIDE_COUNT;
        if (runs[SIDE_BASE] + runs[SIDE_NEW] < work->runs.list.count)
            sentence_add(&lists[owner], ", ", "%s", column->name);
    }
    for (size_t i = 0; i < COUNT_OF(owners); i++) {
        if (lists[i])
            sentence_add(&text, "; ", "only %s %s", owners[i], lists[i]);
        free(lists[i]);
    }
    if (text)
        warn(work, sentence("The counters differ, and reading one takes time: %s.", text));
    free(text);
}

static void probes_compare(struct compare_work *work)
{
    char *text = NULL;
    for (enum compare_side side = 0; side < SIDE_COUNT; side++) {
        struct compare_totals *totals = &work->comparison->sides[side];
        for (uint32_t name = 0; name < work->query.names.texts.count; name++)
            if (work->enabled[name] == 1U << side)
                MUST(ARRAY_PUSH(totals->lone_probes,
                                work_keep(work, names_text(&work->query.names, name))));
        if (totals->lone_probes.count)
            sentence_add(&text, "; ", "only %s has", side_names[side]);
        for (size_t i = 0; i < MIN(totals->lone_probes.count, NAMES_LISTED); i++)
            sentence_add(&text, i ? ", " : " ", "%s", totals->lone_probes.items[i]);
        if (totals->lone_probes.count > NAMES_LISTED)
            sentence_add(&text, " ", "and %zu more", totals->lone_probes.count - NAMES_LISTED);
    }
    if (text)
        warn(work,
             sentence("The enabled probes differ: %s. Segments are compared across them.", text));
    free(text);
}

static void copies_find(struct compare_work *work)
{
    const struct baseline_run *runs = work->runs.list.items;
    for (size_t a = 0; a < work->runs.list.count; a++) {
        for (size_t b = 0; b < a; b++) {
            const size_t size = runs[a].summary.bytes.count;
            if (run_side(work, a) == run_side(work, b) && runs[a].tally.transactions &&
                size == runs[b].summary.bytes.count &&
                memcmp(runs[a].summary.bytes.items, runs[b].summary.bytes.items, size) == 0) {
                warn(work, sentence("%s and %s hold the same run, so the noise looks smaller than "
                                    "it is.",
                                    runs[b].file->name, runs[a].file->name));
                return;
            }
        }
    }
}

void setup_survey(struct compare_work *work)
{
    work->enabled = NEW_ARRAY(uint8_t, UINT16_MAX);
    for (size_t run = 0; run < work->runs.list.count; run++)
        run_survey(work, run);
    machines_compare(work);
    counters_compare(work);
    probes_compare(work);
    copies_find(work);
    ARRAY_EACH (set, work->query.metric_sets)
        ARRAY_EACH (metric, (*set)->metrics)
            column_add(work, metric->name, true);
}
