#include "report/html/budget.h"
#include "report/html/sections.h"
#include "report/sentence.h"

enum { REASONS_MAX = 8, RECORDINGS_MAX = 20, LOSSES_MAX = 8 };
#define FINDING_SHARE_MIN 0.03

const struct why_group *answer_group(const struct why *why)
{
    return why->overall ? why->overall : why->routes.count ? why->routes.items[0] : NULL;
}

json_t *answer_sentence(char *text)
{
    json_t *string = json_text(text);
    free(text);
    return string;
}

static json_t *finding_json(const struct why *why, const struct why_segment *segment)
{
    json_t *object = json_object();
    json_put(object, "from", json_text(segment->from));
    json_put(object, "to", json_text(segment->to));
    json_put(object, "share", json_number(segment->share));
    json_put(object, "cause", json_text(why_causes[segment->cause].key));
    json_put(object, "evidence", answer_sentence(why_evidence(why, segment)));
    json_put(object, "meanwhile", answer_sentence(why_meanwhile_text(segment)));
    json_t *examples = json_put(object, "examples", json_array());
    for (size_t i = 0; i < WHY_EXAMPLES && segment->examples[i]; i++)
        json_push(examples, json_count(segment->examples[i]));
    return object;
}

static json_t *why_json(const struct why *why, const struct why_group *group)
{
    json_t *object = json_object();
    json_put(object, "headline", answer_sentence(why_headline(why, group)));
    json_put(object, "slow_count", json_count(group->slow_count));
    json_t *findings = json_put(object, "findings", json_array());
    const bool has_tail = group->verdict == WHY_TAIL || group->verdict == WHY_FAR_TAIL;
    for (size_t i = 0; has_tail && i < MIN(group->segments.count, FINDINGS_MAX); i++)
        if (!i || group->segments.items[i].share >= FINDING_SHARE_MIN)
            json_push(findings, finding_json(why, &group->segments.items[i]));
    json_t *remarks = json_put(object, "remarks", json_array());
    for (uint32_t i = 0; i < group->cluster_count; i++)
        json_push(remarks, answer_sentence(why_cluster_text(&group->clusters[i])));
    json_push(remarks, answer_sentence(why_outlier_text(group)));
    json_push(remarks, answer_sentence(why_lesser_text(group)));
    json_t *unmeasured = json_put(object, "unmeasured", json_array());
    ARRAY_EACH (note, why->unmeasured)
        json_push(unmeasured, json_text(*note));
    return object;
}

/* Incomplete ones come first, since they are the ones to look into. */
static json_t *left_out_json(const struct report *report, const json_t *reasons)
{
    json_t *list = json_array();
    for (int incomplete = 1; incomplete >= 0; incomplete--) {
        for (size_t i = 0; i < report->reasons.count && json_array_size(list) < REASONS_MAX; i++) {
            const enum outcome outcome = report->reasons.items[i].outcome;
            if ((outcome > OUTCOME_ABANDONED) != incomplete)
                continue;
            json_t *reason = json_push(list, json_incref(json_array_get(reasons, i)));
            json_put(reason, "phrase", json_text(outcomes[outcome].phrase));
        }
    }
    return list;
}

static json_t *options_json(const struct query_options *options)
{
    const char *const given[][2] = {{"--where ", options->where},
                                    {"--by ", options->by},
                                    {"--route ", options->route},
                                    {"--begin ", options->begin},
                                    {"--end ", options->end},
                                    {"--fold", options->fold ? "" : NULL},
                                    {"--join-processes", options->join_processes ? "" : NULL}};
    json_t *list = json_array();
    for (size_t i = 0; i < COUNT_OF(given); i++) {
        if (given[i][1])
            json_push(list, answer_sentence(sentence("%s%s", given[i][0], given[i][1])));
    }
    return list;
}

static void loss_put(void *losses, bool lost, const char *text)
{
    if (json_array_size(losses) == LOSSES_MAX)
        return;
    json_t *loss = json_push(losses, json_object());
    json_put(loss, "lost", json_boolean(lost));
    json_put(loss, "text", json_text(text));
}

void answer_put(json_t *page, const struct report *report, const struct why *why)
{
    json_t *overview = json_put(page, "report", report_overview_json(report));
    json_put(page, "left_out", left_out_json(report, json_object_get(overview, "reasons")));
    json_object_del(overview, "reasons");
    json_object_del(overview, "hits");
    budget_trim((struct budget){RECORDINGS_MAX, 50000}, json_object_get(overview, "recordings"));
    budget_trim((struct budget){200, 200000}, json_object_get(overview, "categories"));
    json_put(page, "category_count", json_count(report->category_order.count));
    json_put(page, "options", options_json(report->options));
    report_losses(report, loss_put, json_put(page, "losses", json_array()));

    const struct why_group *group = answer_group(why);
    if (group)
        json_put(page, "why", why_json(why, group));
    else if (!report->transactions)
        json_put(page, "absence", json_text(report_absence(report)));
}
