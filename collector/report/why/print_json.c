#include "base/must.h"
#include "formats/json.h"
#include "report/why/print.h"

static const char *const verdict_keys[WHY_VERDICT_COUNT] = {"too_few", "no_tail", "far_tail",
                                                            "tail", "not_kept"};
static const char *const cluster_keys[CLUSTER_KIND_COUNT] = {"warm_up", "burst", "period", "thread",
                                                             "data",    "tag",   "range"};

/* Takes over `text`. */
static void sentence_put(json_t *object, const char *key, char *text)
{
    json_put(object, key, json_text(text));
    free(text);
}

static void pair_put(json_t *parent, const char *key, struct why_pair pair)
{
    json_t *object = json_put(parent, key, json_object());
    json_put(object, "typical", json_number(pair.typical));
    json_put(object, "slow", json_number(pair.slow));
}

static json_t *meanwhile_json(const struct why_segment *segment)
{
    const struct why_meanwhile *meanwhile = segment->meanwhile;
    if (!meanwhile)
        return json_null();
    json_t *object = MUST(json_object());
    sentence_put(object, "text", why_meanwhile_text(segment));
    json_put(object, "tid", json_count(meanwhile->tid));
    json_put(object, "thread_name", json_text(meanwhile->thread_name));
    json_put(object, "blocked_share", json_number(meanwhile->blocked_share));
    json_put(object, "preempted_share", json_number(meanwhile->preempted_share));
    json_t *list = json_put(object, "activities", json_array());
    for (uint32_t i = 0; i < meanwhile->activity_count; i++) {
        json_t *activity = json_push(list, json_object());
        json_put(activity, "from", json_text(meanwhile->activities[i].from));
        json_put(activity, "to", json_text(meanwhile->activities[i].to));
        json_put(activity, "idle", json_boolean(meanwhile->activities[i].idle));
        json_put(activity, "share", json_number(meanwhile->activities[i].share));
    }
    return object;
}

static json_t *evidence_json(const struct why *why, const struct why_segment *segment)
{
    json_t *object = MUST(json_object());
    sentence_put(object, "text", why_evidence(why, segment));
    pair_put(object, "passes", segment->passes);
    pair_put(object, "preempted_ns", segment->preempted_ns);
    pair_put(object, "blocked_ns", segment->blocked_ns);
    pair_put(object, "switches", segment->switches);
    pair_put(object, "migrations", segment->migrations);
    pair_put(object, "faults", segment->faults);
    json_t *counters = json_put(object, "counters", json_object());
    for (uint32_t i = 0; i < why->summary->counters.texts.count; i++)
        pair_put(counters, names_text(&why->summary->counters, i), segment->counters[i]);
    return object;
}

static json_t *segment_json(const struct why *why, const struct why_segment *segment, bool whole)
{
    json_t *object = MUST(json_object());
    json_put(object, "from", json_text(segment->from));
    json_put(object, "to", json_text(segment->to));
    json_put(object, "share", json_number(segment->share));
    json_put(object, "cause", json_text(why_causes[segment->cause].key));
    if (!whole)
        return object;
    json_put(object, "cause_share", json_number(segment->cause_share));
    pair_put(object, "ns", segment->ns);
    json_put(object, "evidence", evidence_json(why, segment));
    json_t *examples = json_put(object, "examples", json_array());
    for (size_t i = 0; i < WHY_EXAMPLES && segment->examples[i]; i++)
        json_push(examples, json_count(segment->examples[i]));
    json_put(object, "meanwhile", meanwhile_json(segment));
    return object;
}

static json_t *cluster_json(const struct why_cluster *cluster)
{
    json_t *object = MUST(json_object());
    json_put(object, "kind", json_text(cluster_keys[cluster->kind]));
    sentence_put(object, "text", why_cluster_text(cluster));
    json_put(object, "share", json_number(cluster->share));
    json_put(object, "usual_share", json_number(cluster->usual_share));
    if (cluster->point)
        json_put(object, "probe", json_text(cluster->point));
    switch (cluster->kind) {
    case CLUSTER_PERIOD:
        json_put(object, "period_ns", json_number(cluster->period_ns));
        json_put(object, "every", cluster->every ? json_count(cluster->every) : json_null());
        break;
    case CLUSTER_THREAD:
        json_put(object, "tid", json_integer(cluster->value));
        break;
    case CLUSTER_DATA:
    case CLUSTER_RANGE:
        json_put(object, "index", json_count(cluster->index));
        json_put(object, "value", json_integer(cluster->value));
        break;
    case CLUSTER_TAG:
        json_put(object, "tag", json_text(cluster->tag));
        break;
    default:
        json_put(object, "from_ns", json_number(cluster->from_ns));
        json_put(object, "to_ns", json_number(cluster->to_ns));
    }
    return object;
}

/* Takes over `text`. */
static json_t *minority_json(const struct why *why, char *text, uint64_t count,
                             const struct why_segment *leader)
{
    if (!text)
        return json_null();
    json_t *object = MUST(json_object());
    sentence_put(object, "text", text);
    json_put(object, "count", json_count(count));
    json_put(object, "segment", segment_json(why, leader, true));
    return object;
}

/* Unless `whole`, its segments go without their evidence. */
static json_t *group_json(const struct why *why, const struct why_group *group, bool whole)
{
    json_t *object = MUST(json_object());
    if (group->route) {
        json_put(object, "category", json_text(group->category));
        json_t *probes = json_put(object, "probes", json_array());
        for (uint32_t i = 0; i < group->route->count; i++)
            json_push(probes, json_text(names_text(&why->query->names, group->route->names[i])));
        if (!group->route->count)
            json_push(probes, json_text("(other)"));
        json_put(object, "tail_share", json_number(group->tail_share));
    }
    json_put(object, "verdict", json_text(verdict_keys[group->verdict]));
    sentence_put(object, "headline", why_headline(why, group));
    json_put(object, "count", json_count(group->count));
    json_put(object, "slow_count", json_count(group->slow_count));
    json_put(object, "median_ns", json_number(group->median_ns));
    json_put(object, "threshold_ns", json_number(group->threshold_ns));
    json_put(object, "max_ns", json_number(group->max_ns));
    pair_put(object, "ns", group->ns);
    json_t *segments = json_put(object, "segments", json_array());
    ARRAY_EACH (segment, group->segments)
        json_push(segments, segment_json(why, segment, whole));
    json_t *clusters = json_put(object, "clusters", json_array());
    for (uint32_t i = 0; i < group->cluster_count; i++)
        json_push(clusters, cluster_json(&group->clusters[i]));
    json_put(object, "outliers",
             minority_json(why, why_outlier_text(group), group->outlier_count, &group->outlier));
    json_put(object, "lesser_tail",
             minority_json(why, why_lesser_text(group), group->lesser_count, &group->lesser));
    return object;
}

void why_print_json(const struct why *why)
{
    enum { WHOLE_ROUTES = 100 };
    json_t *object = MUST(json_object());
    json_put(object, "percent", json_number(why->percent));
    json_put(object, "transactions", json_count(why->summary->total.ns.count));
    json_t *unmeasured = json_put(object, "unmeasured", json_array());
    ARRAY_EACH (note, why->unmeasured)
        json_push(unmeasured, json_text(*note));
    json_put(object, "overall", why->overall ? group_json(why, why->overall, true) : json_null());
    putchar('{');
    json_write(object, stdout, JSON_EMBED);
    fputs(", \"routes\": [", stdout);
    for (size_t i = 0; i < why->routes.count; i++) {
        fputs(i ? ",\n" : "\n", stdout);
        json_write(group_json(why, why->routes.items[i], i < WHOLE_ROUTES), stdout, 0);
    }
    puts("]}");
}
