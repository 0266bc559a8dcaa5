#include "report/html/page.h"

#include "base/must.h"
#include "formats/baseline.h"
#include "report/html/curves.h"
#include "report/html/document.h"
#include "report/html/sections.h"

static bool has_baseline(const struct page_traces *traces)
{
    for (size_t i = 0; i < traces->count; i++)
        if (baseline_recognise(traces->paths[i]))
            return true;
    return false;
}

static int traces_put(json_t *page, const struct page_traces *traces, struct error *error)
{
    const bool statistics_only = has_baseline(traces);
    struct survey survey = {0};
    int status = statistics_only
                     ? 0
                     : survey_run(&survey, traces->query, traces->summary, traces->paths, error);
    if (!status) {
        json_put(page, "statistics_only", json_boolean(statistics_only));
        answer_put(page, traces->report, &survey.why);
        json_put(page, "heatmap", heatmap_json(&survey.heatmap));
        routes_put(page, traces->report, &survey.why);
        transactions_put(page, traces->report, &survey);
        tree_put(page, &survey.regions);
        machine_put(page, traces->report);
        status = advice_put(page, &survey, error);
    }
    survey_free(&survey);
    return status;
}

int page_write(const char *path, const struct page_traces *traces,
               const struct comparison *comparison, struct error *error)
{
    json_t *page = MUST(json_object());
    int status = traces_put(page, traces, error);
    const struct distribution *base = comparison ? &comparison->sides[SIDE_BASE].pooled_ns : NULL;
    json_put(page, "curves", curves_json(&traces->summary->total.ns, base));
    if (comparison)
        comparison_put(page, comparison);
    if (!status)
        status = document_write(page, path, error);
    json_decref(page);
    return status;
}
