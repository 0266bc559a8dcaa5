/* Each cause is given a fraction of its hotspot's time, so that causes of every kind rank together.
 * Waits are measured. Faults and allocations are counts times a usual cost. What is left is the
 * time in which the code itself ran, which topdown or else LCPI shares out. */
#include "report/advice/findings.h"

#include <stdarg.h>
#include <string.h>

#include "base/must.h"
#include "base/units.h"
#include "metrics/formulas.h"
#include "profile/segments.h"
#include "report/advice/causes.h"
#include "report/term.h"

/* The least fraction that is worth advice. Rare waits and faults are what tails are made of. */
#define SYSTEM_FRACTION_MIN 0.02
#define LCPI_FRACTION_MIN 0.1
/* With less than this explained, the hotspot is pointed out for its size alone. */
#define EXPLAINED_FRACTION_MIN 0.2

struct inquiry {
    struct advice *advice;
    const struct sheet *sheet;
    const struct hotspot *hotspot;
    double explained; /* the fraction that the findings so far come to */
    bool watched;     /* its time off the CPU is known */
};

__attribute__((format(printf, 4, 5))) static void find(struct inquiry *inquiry, const char *key,
                                                       double fraction, const char *format, ...)
{
    struct finding finding = {(uint32_t)(inquiry->hotspot - inquiry->advice->hotspots.items),
                              cause_find(key), inquiry->hotspot->share * fraction, ""};
    va_list values;
    va_start(values, format);
    vsnprintf(finding.evidence, sizeof(finding.evidence), format, values);
    va_end(values);
    inquiry->explained += fraction;
    if (finding.cause)
        MUST(ARRAY_PUSH(inquiry->advice->findings, finding));
}

/* Of the hotspot's time, as far as that is not yet explained. 0 if it is too little or unknown. */
static double fraction_of(const struct inquiry *inquiry, double ns)
{
    const double fraction = ns / inquiry->hotspot->ns, left = 1 - inquiry->explained;
    return fraction >= SYSTEM_FRACTION_MIN && left >= SYSTEM_FRACTION_MIN ? MIN(fraction, left) : 0;
}

static void find_wait(struct inquiry *inquiry, const char *key, double ns, const char *how)
{
    const double fraction = fraction_of(inquiry, ns);
    if (fraction)
        find(inquiry, key, fraction, "%s of its time (%s) is spent %s.",
             term_percent(fraction).text, units_duration(ns).text, how);
}

static void find_count(struct inquiry *inquiry, const char *key, double count, const char *noun,
                       const char *cost_name)
{
    const double each_ns = sheet_value(inquiry->sheet, cost_name);
    const double fraction = fraction_of(inquiry, count * each_ns);
    const bool by_call = inquiry->hotspot->calls > 0;
    if (fraction)
        find(inquiry, key, fraction, "%s %s: %s. That is about %s of its time, at %s each.", noun,
             by_call ? "a call" : "in all",
             term_number(by_call ? count / inquiry->hotspot->calls : count).text,
             term_percent(fraction).text, units_duration(each_ns).text);
}

static void find_waits(struct inquiry *inquiry)
{
    const struct sheet *sheet = inquiry->sheet;
    const double blocked = sheet_value(sheet, "os.blocked"),
                 running = sheet_value(sheet, "task-clock");
    find_wait(inquiry, "queued", sheet_value(sheet, METRIC_QUEUED), "in a hand-off");
    inquiry->watched = !isnan(blocked) || !isnan(running);
    if (!isnan(blocked)) {
        find_wait(inquiry, "blocked", blocked, "blocked");
        find_wait(inquiry, "preempted", sheet_value(sheet, "os.preempted"), "ready, with no CPU");
    } else if (!isnan(running)) {
        find_wait(inquiry, "off_cpu", inquiry->hotspot->ns - running, "off the CPU");
    } else {
        find_count(inquiry, "off_cpu", sheet_value(sheet, "context-switches"), "Context switches",
                   "switch_ns");
    }
}

static void find_system_work(struct inquiry *inquiry)
{
    const struct sheet *sheet = inquiry->sheet;
    const double faults =
        fmax(fmax(sheet_value(sheet, "page-faults"), sheet_value(sheet, "os.faults")),
             sheet_value(sheet, "minor-faults"));
    find_count(inquiry, "page_fault", faults, "Page faults", "page_fault_ns");
    find_count(inquiry, "migrated", sheet_value(sheet, "os.migrations"), "Migrations",
               "migration_ns");
    const double calls = sheet_value(sheet, "allocations"),
                 bytes = sheet_value(sheet, "allocated-bytes");
    if (isnan(calls))
        find_count(inquiry, "allocation", bytes, "Bytes allocated", "allocated_byte_ns");
    else
        find_count(inquiry, "allocation", calls, "Allocations", "allocation_ns");
}

static bool is_flagged(const struct hotspot *hotspot, size_t part)
{
    return hotspot->topdown[part] > topdown_parts[part].threshold &&
           cause_find(topdown_parts[part].name);
}

/* A flagged part gives way to those of its children that are flagged too. False if no split. */
static bool find_in_topdown(struct inquiry *inquiry, double running)
{
    const struct hotspot *hotspot = inquiry->hotspot;
    bool split = false;
    for (size_t top = 0, end; topdown_parts[top].name; top = end) {
        bool refined = false;
        for (end = top + 1; topdown_parts[end].parent; end++)
            refined |= is_flagged(hotspot, end);
        split |= !isnan(hotspot->topdown[top]);
        for (size_t part = top + refined;
             is_flagged(hotspot, top) && part < (refined ? end : top + 1); part++) {
            const double slots = MIN(hotspot->topdown[part], 100) / 100;
            if (is_flagged(hotspot, part))
                find(inquiry, topdown_parts[part].name, running * slots, "%s is %s of its slots.",
                     topdown_parts[part].name, term_percent(slots).text);
        }
    }
    return split;
}

/* The parts are upper bounds, so they are scaled down if they come to more than the whole. */
static void find_in_lcpi(struct inquiry *inquiry, double running)
{
    const struct advice *advice = inquiry->advice;
    const double *costs = inquiry->hotspot->costs, overall = sheet_value(inquiry->sheet, "overall");
    if (overall <= sheet_value(inquiry->sheet, "good_cpi")) {
        find(inquiry, "efficient", running, "It takes only %.2f cycles an instruction.", overall);
        return;
    }
    double parts = 0;
    for (size_t at = 0; at < advice->costs.count; at++)
        parts += advice->costs.items[at].part && costs[at] > 0 ? costs[at] : 0;
    const double whole = fmax(parts, isnan(overall) ? 1 : overall);
    for (size_t at = 0; at < advice->costs.count; at++)
        if (advice->costs.items[at].part && costs[at] / whole >= LCPI_FRACTION_MIN &&
            cause_find(advice->costs.items[at].name))
            find(inquiry, advice->costs.items[at].name, running * costs[at] / whole,
                 "%s costs up to %.2f cycles an instruction.", advice->costs.items[at].name,
                 costs[at]);
}

void findings_add(struct advice *advice, const struct sheet *sheet)
{
    const struct hotspot *hotspot = &advice->hotspots.items[advice->hotspots.count - 1];
    struct inquiry inquiry = {advice, sheet, .hotspot = hotspot};
    find_waits(&inquiry);
    find_system_work(&inquiry);
    const double running = 1 - inquiry.explained;
    if (running >= SYSTEM_FRACTION_MIN && !find_in_topdown(&inquiry, running))
        find_in_lcpi(&inquiry, running);
    if (inquiry.explained < EXPLAINED_FRACTION_MIN)
        find(&inquiry, inquiry.watched ? "on_cpu" : "unknown", 1 - inquiry.explained,
             "%s Nothing else that was recorded explains it.",
             inquiry.watched ? "It is mostly on the CPU." : "Its waits are not known.");
}
