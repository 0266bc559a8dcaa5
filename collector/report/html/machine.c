#include <math.h>

#include "report/html/budget.h"
#include "report/html/sections.h"

enum { PROBES_MAX = 500, PROBES_BYTES_MAX = 60000, TRACES_MAX = 20, TRACES_BYTES_MAX = 150000 };

static json_t *probe_json(const struct catalog_probe *probe)
{
    const struct probe *source = &probe->source;
    json_t *object = json_object();
    json_put(object, "name", json_text(source->name));
    json_put(object, "kind", json_text(kinds[source->kind].name));
    json_put(object, "state",
             json_text(source->enabled                     ? "on"
                       : probe->was_enabled || probe->hits ? "turned off"
                                                           : "off"));
    json_put(object, "hits", json_count(probe->hits));
    json_put(object, "file", json_text(source->file));
    json_put(object, "line", json_count(source->line));
    json_put(object, "function", json_text(source->function));
    json_put(object, "module", json_text(source->module));
    return object;
}

/* Those that fired come first. */
static void probes_put(json_t *trace, const struct catalog *catalog)
{
    json_t *list = json_put(trace, "probes", json_array());
    struct budget budget = {PROBES_MAX, PROBES_BYTES_MAX};
    size_t count = 0;
    for (int fired = 1; fired >= 0; fired--) {
        ARRAY_EACH (probe, catalog->probes) {
            if (!probe->source.name || kind_is_scope_end(probe->source.kind) ||
                (probe->hits > 0) != fired)
                continue;
            count++;
            if (budget_is_left(&budget))
                budget_push(&budget, list, probe_json(probe));
        }
    }
    json_put(trace, "probe_count", json_count(count));
}

static json_t *trace_json(const struct catalog *catalog)
{
    json_t *trace = json_object();
    json_put(trace, "mhz", json_number(1e3 / catalog->ns_per_tick));
    json_put(trace, "started_ms", json_number(floor((double)catalog->origin_realtime_ns / 1e6)));
    json_put(trace, "resolution_ns", json_number(catalog->resolution_ns));
    json_put(trace, "probe_cost_ns", json_number(catalog->probe_cost_ns));
    json_put(trace, "counter_cost_ns", json_number(catalog->counter_cost_ns));
    json_t *counters = json_put(trace, "counters", json_array());
    for (uint32_t i = 0; i < catalog->counter_count; i++)
        json_push(counters, json_text(catalog->counters[i]));
    probes_put(trace, catalog);
    return trace;
}

/* Each is the rest of the report's recording in the same place. */
void machine_put(json_t *page, const struct report *report)
{
    json_t *list = json_put(page, "traces", json_array());
    struct budget budget = {TRACES_MAX, TRACES_BYTES_MAX};
    for (size_t i = 0; i < report->recordings.count && budget_is_left(&budget); i++)
        budget_push(&budget, list, trace_json(report->recordings.items[i].catalog));
    json_put(page, "trace_count", json_count(report->recordings.count));
}
