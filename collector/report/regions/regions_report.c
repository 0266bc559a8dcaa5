#include "report/regions/regions_report.h"

#include "base/must.h"

int regions_report_build(struct regions_report *report, const struct profile *profile,
                         const struct invocations *invocations,
                         const struct regions_options *options, struct error *error)
{
    *report = (struct regions_report){.options = options};
    struct regions *regions = &report->regions;
    regions_init(regions, profile);
    const char *named = options->region ? options->region : options->same_level;
    const int32_t place = named ? regions_find(regions, named, error) : 0;
    if (place < 0)
        return place;
    node_list places = {0};
    if (options->same_level)
        places = regions_same_level(regions, (uint32_t)place);
    for (uint32_t at = 0; !options->same_level && at < regions->list.count; at++)
        if (!options->region || at == (uint32_t)place)
            MUST(ARRAY_PUSH(places, at));
    for (size_t i = 0; i < MIN(places.count, options->top); i++) {
        const struct region *region = &regions->list.items[places.items[i]];
        MUST(ARRAY_PUSH(report->rows,
                        (struct region_row){region, clusters_find(invocations, region->name,
                                                                  region->values[INCLUSIVE])}));
    }
    report->hidden = places.count - report->rows.count;
    report->cover = regions_cover(regions, options->target);
    free(places.items);
    return 0;
}

void regions_report_free(struct regions_report *report)
{
    ARRAY_EACH (row, report->rows)
        free(row->clustering.clusters.items);
    free(report->rows.items);
    free(report->cover.chosen.items);
    regions_free(&report->regions);
}
