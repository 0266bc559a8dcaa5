/* Sentences on what a report lacks. */
#include "base/units.h"
#include "report/report.h"
#include "report/term.h"

static void flight_tell(const struct report_recording *recording, loss_visitor visit, void *context)
{
    const struct catalog_flight *flight = &recording->catalog->flight;
    char text[PATH_MAX + sizeof(struct error)];
    struct error kept;
    if (catalog_kept(recording->catalog, &kept))
        snprintf(text, sizeof(text), "%s %s", recording->path, kept.text);
    else
        snprintf(text, sizeof(text),
                 "%s is a flight recording. The statistics cover all of its transactions; single "
                 "ones can be shown only among the %s that it kept.",
                 recording->path, units_count(flight->timelines).text);
    if (flight->keep)
        visit(context, false, text);
}

bool report_losses(const struct report *report, loss_visitor visit, void *context)
{
    char text[PATH_MAX + sizeof(struct error)];
    bool whole = !report->lost_events;
    if (report->lost_events) {
        snprintf(text, sizeof(text),
                 "Lost: %s (%.3g%% of all), which could not be stored. The "
                 "transactions around them are left out, which can hide the tail. If they came too "
                 "fast, 'record -e' enables fewer probes.",
                 term_plural(report->lost_events, "event").text,
                 100.0 * (double)report->lost_events /
                     ((double)report->events + (double)report->lost_events));
        visit(context, true, text);
    }
    ARRAY_EACH (recording, report->recordings) {
        struct error damage;
        if (catalog_damage(recording->catalog, &damage)) {
            snprintf(text, sizeof(text), "%s %s", recording->path, damage.text);
            visit(context, true, text);
            whole = false;
        }
        flight_tell(recording, visit, context);
        if (recording->catalog->clock_jumps) {
            snprintf(text, sizeof(text),
                     "The clock jumped %s in %s, as when a machine is paused or moved.",
                     term_plural(recording->catalog->clock_jumps, "time").text, recording->path);
            visit(context, false, text);
        }
    }
    return whole;
}

const char *report_absence(const struct report *report)
{
    uint32_t fired = 0;
    ARRAY_EACH (point, report->points)
        fired |= point->hits ? point->kinds : 0;
    ARRAY_EACH (recording, report->recordings)
        if (recording->catalog->flight.transactions && !report->tally->transactions)
            return "The flight recorder kept none of the transactions.";
    const uint32_t begins = 1U << KIND_BEGIN | 1U << KIND_BEGIN_AT | 1U << KIND_TXN_SCOPE;
    return report->tally->transactions ? "No transaction passed the filter."
           : !report->events        ? "No probe fired. 'nanolap probes TRACE' shows which were on."
           : report->options->begin ? "No --begin point was followed by an --end point."
           : fired & begins ? "Transactions began, but none ended. Check that each path reaches a "
                              "NANOLAP_END, and "
                              "that it was enabled."
                            : "No NANOLAP_BEGIN fired. '--begin POINT --end POINT' makes "
                              "transactions out of any "
                              "two points, and 'nanolap tree' shows the time in scopes.";
}
