#include "formats/json.h"
#include "report/regions/regions_report.h"

static json_t *exemplar_json(const struct exemplar *exemplar)
{
    json_t *entry = json_object();
    json_put(entry, "ns", json_number(exemplar->ns));
    json_put(entry, "invocation", json_count(exemplar->number));
    json_put(entry, "tid", json_count(exemplar->tid));
    json_put(entry, "start_ns", json_number(exemplar->start_ns));
    return entry;
}

static json_t *cluster_json(const struct cluster *cluster)
{
    static const char *const kind_names[] = {
        [CLUSTER_USUAL] = "cluster", [CLUSTER_FAST] = "fast", [CLUSTER_TAIL] = "tail"};
    json_t *entry = json_object();
    json_put(entry, "kind", json_text(kind_names[cluster->kind]));
    json_put(entry, "count", json_count(cluster->count));
    json_put(entry, "total_ns", json_number(cluster->total_ns));
    json_put(entry, "min_ns", json_number(cluster->min_ns));
    json_put(entry, "max_ns", json_number(cluster->max_ns));
    json_put(entry, "weight", json_number(cluster->weight));
    json_put(entry, "representative", exemplar_json(&cluster->representative));
    return entry;
}

static json_t *row_json(const struct regions *regions, const struct region_row *row)
{
    const struct region *region = row->region;
    json_t *entry = json_object();
    json_put(entry, "name", json_text(region->name));
    json_put(entry, "level", json_count(region->place.level));
    json_put(entry, "calls", json_number(region->calls));
    json_put(entry, "inclusive", json_number(region->values[INCLUSIVE]));
    json_put(entry, "self", json_number(region->values[EXCLUSIVE]));
    json_put(entry, "inclusive_coverage",
             json_number(100 * region_coverage(regions, region, INCLUSIVE)));
    json_put(entry, "self_coverage",
             json_number(100 * region_coverage(regions, region, EXCLUSIVE)));
    const bool known = row->clustering.clusters.count;
    json_t *clusters = json_put(entry, "clusters", known ? json_array() : json_null());
    ARRAY_EACH (cluster, row->clustering.clusters)
        json_push(clusters, cluster_json(cluster));
    json_put(entry, "slowest", known ? exemplar_json(&row->clustering.slowest) : json_null());
    return entry;
}

static json_t *overview(const struct regions_report *report)
{
    const struct regions *regions = &report->regions;
    json_t *root = json_object();
    json_put(root, "metric", json_text(regions->metric ? regions->metric->name : NULL));
    json_put(root, "run", json_number(regions->whole));
    json_put(root, "unmatched", json_count(regions->profile->unmatched));
    json_put(root, "hidden", json_count(report->hidden));
    json_t *cover = json_put(root, "cover", json_object());
    json_put(cover, "target", json_number(100 * report->options->target));
    json_put(cover, "coverage", json_number(100 * report->cover.coverage));
    json_put(cover, "cost", json_number(report->cover.cost));
    json_put(cover, "reached", json_boolean(report->cover.reached));
    json_put(cover, "exact", json_boolean(report->cover.exact));
    json_t *names = json_put(cover, "regions", json_array());
    ARRAY_EACH (place, report->cover.chosen)
        json_push(names, json_text(regions->list.items[*place].name));
    return root;
}

void regions_print_json(const struct regions_report *report)
{
    putchar('{');
    json_write(overview(report), stdout, JSON_EMBED);
    fputs(", \"regions\": [", stdout);
    ARRAY_EACH (row, report->rows) {
        fputs(row == report->rows.items ? "\n" : ",\n", stdout);
        json_write(row_json(&report->regions, row), stdout, 0);
    }
    puts("\n]}");
}
