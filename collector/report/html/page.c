#include "report/html/page.h"

#include "base/must.h"
#include "report/html/curves.h"
#include "report/html/document.h"
#include "report/html/sections.h"

static int traces_put(json_t *page, const struct page_traces *traces, struct error *error)
{
    struct survey survey;
    int status = survey_run(&survey, traces->query, traces->summary, traces->paths, error);
    if (!status) {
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
    (void)comparison;
    json_t *page = MUST(json_object());
    int status = traces_put(page, traces, error);
    json_put(page, "curves", curves_json(&traces->summary->total.ns, NULL));
    if (!status)
        status = document_write(page, path, error);
    json_decref(page);
    return status;
}
