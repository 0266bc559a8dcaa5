#include "report/advice/advice.h"
#include "report/html/budget.h"
#include "report/html/sections.h"

enum { HOTSPOTS_SHOWN = 5, ADVICE_MAX = 12, LIST_BYTES_MAX = 50000 };

int advice_put(json_t *page, const struct survey *survey, struct error *error)
{
    const bool has_regions = survey->regions.nodes.count;
    /* Segments that lie between the points of regions would only repeat what the regions say. */
    const bool has_segments = survey->sums.outside_regions;
    const struct advice_options options = {.min_share = 0.01, .top = HOTSPOTS_SHOWN};
    struct advice advice;
    const int status = advice_build(&advice, has_regions ? &survey->regions : NULL,
                                    has_segments ? &survey->segments : NULL, &options, error);
    if (!status && advice.hotspots.count) {
        json_t *object = json_put(page, "advice", advice_json(&advice));
        budget_trim((struct budget){ADVICE_MAX, LIST_BYTES_MAX}, json_object_get(object, "advice"));
        json_put(object, "sampled", has_segments ? json_count(survey->sampled) : json_null());
    }
    advice_free(&advice);
    return status;
}
