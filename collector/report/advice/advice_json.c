#include <math.h>

#include "metrics/formulas.h"
#include "report/advice/advice.h"

static json_t *hotspot_json(const struct advice *advice, const struct hotspot *hotspot)
{
    json_t *entry = json_object();
    json_put(entry, "name", json_text(hotspot->name));
    json_put(entry, "kind", json_text(hotspot->segment ? "segment" : "region"));
    json_put(entry, "share", json_number(hotspot->share));
    json_put(entry, "ns", json_number(hotspot->ns));
    json_put(entry, "calls", json_number(hotspot->calls));
    json_put(entry, "rating", json_text(lcpi_rating(hotspot->costs[0])));
    json_t *lcpi = json_put(entry, "lcpi", json_object());
    json_t *own = json_put(entry, "metrics", json_object());
    for (size_t at = 0; at < advice->costs.count; at++) {
        const struct cost *cost = &advice->costs.items[at];
        json_put(cost->rated ? lcpi : own, cost->name, json_number(hotspot->costs[at]));
    }
    json_t *topdown = json_put(entry, "topdown", json_object());
    for (size_t part = 0; topdown_parts[part].name; part++)
        if (!isnan(hotspot->topdown[part]))
            json_put(topdown, topdown_parts[part].name, json_number(hotspot->topdown[part]));
    if (!json_object_size(topdown))
        json_put(entry, "topdown", json_null());
    return entry;
}

static json_t *finding_json(const struct advice *advice, const struct finding *finding)
{
    const struct hotspot *hotspot = &advice->hotspots.items[finding->hotspot];
    json_t *entry = json_object();
    json_put(entry, "hotspot", json_text(hotspot->name));
    json_put(entry, "kind", json_text(hotspot->segment ? "segment" : "region"));
    json_put(entry, "cause", json_text(finding->cause->key));
    json_put(entry, "basis", json_text(finding->cause->basis));
    json_put(entry, "share", json_number(finding->share));
    json_put(entry, "title", json_text(finding->cause->title));
    json_put(entry, "evidence", json_text(finding->evidence));
    json_t *remedies = json_put(entry, "remedies", json_array());
    for (const char *const *remedy = finding->cause->remedies; *remedy; remedy++)
        json_push(remedies, json_text(*remedy));
    return entry;
}

json_t *advice_json(const struct advice *advice)
{
    json_t *root = json_object(), *findings = json_put(root, "advice", json_array());
    ARRAY_EACH (finding, advice->findings)
        json_push(findings, finding_json(advice, finding));
    json_t *hotspots = json_put(root, "hotspots", json_array());
    ARRAY_EACH (hotspot, advice->hotspots)
        json_push(hotspots, hotspot_json(advice, hotspot));
    json_put(root, "hidden", json_count(advice->hidden));
    json_t *missing = json_put(root, "not_available", json_object());
    ARRAY_EACH (cost, advice->costs) {
        if (!cost->record)
            continue;
        char line[2048];
        snprintf(line, sizeof(line), "nanolap record -c %s", cost->record);
        json_put(missing, cost->name, json_text(line));
    }
    json_t *notes = json_put(root, "notes", json_array());
    ARRAY_EACH (note, advice->notes)
        json_push(notes, json_text(*note));
    return root;
}
