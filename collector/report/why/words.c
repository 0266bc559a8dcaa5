/* The answers as sentences. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "report/sentence.h"
#include "report/term.h"
#include "report/why/why.h"

enum { EVIDENCE_COUNTERS = 4 };

const struct why_cause_info why_causes[CAUSE_COUNT] = {
    [CAUSE_UNKNOWN] = {"unknown", "the cause is unknown"},
    [CAUSE_ON_CPU] = {"on_cpu", "the thread was running on the CPU"},
    [CAUSE_PREEMPTED] = {"preempted", "the thread was preempted"},
    [CAUSE_BLOCKED] = {"blocked", "the thread was blocked"},
    [CAUSE_PAGE_FAULT] = {"page_fault", "the thread took page faults"},
    [CAUSE_QUEUED] = {"queued", "the transaction was queued"},
    [CAUSE_ALLOCATION] = {"allocation", "the thread allocated memory"},
    [CAUSE_FRONTEND_BOUND] = {"frontend_bound", "the CPU waited for instructions (front end)"},
    [CAUSE_BAD_SPECULATION] = {"bad_speculation", "the CPU mispredicted (bad speculation)"},
    [CAUSE_BACKEND_BOUND] = {"backend_bound", "the CPU waited for data or units (back end)"},
    [CAUSE_RETIRING] = {"retiring", "the CPU ran more instructions (retiring)"},
};

/* "27x the median" */
static struct term_text against_median(const struct why_group *group, double ns)
{
    struct term_text text;
    const double ratio = ns / group->median_ns;
    if (!isfinite(ratio))
        snprintf(text.text, sizeof(text.text), "against a median of 0 ns");
    else if (ratio < 9.95)
        snprintf(text.text, sizeof(text.text), "%.1fx the median", ratio);
    else
        snprintf(text.text, sizeof(text.text), "%sx the median",
                 units_count((uint64_t)llround(ratio)).text);
    return text;
}

static bool loops_longer(const struct why_segment *segment)
{
    return segment->passes.slow >= MAX(2 * segment->passes.typical, 2);
}

/* What held up a queue, if one thing did. */
static void obstacle_add(char **text, const struct why_segment *segment)
{
    const struct why_activity *most = segment->meanwhile->activities;
    if (most->from && most->share >= 0.5 && strcmp(most->to, segment->to) != 0)
        sentence_add(text, " ", "behind %s -> %s", most->from, most->to);
    else if (segment->meanwhile->preempted_share >= 0.5)
        sentence_add(text, " ", "while the resuming thread was preempted");
}

/* "a -> b, where the thread was blocked" */
static void place_add(char **text, const struct why_segment *segment)
{
    sentence_add(text, " ", "%s -> %s, where %s", segment->from, segment->to,
                 why_causes[segment->cause].phrase);
    if (segment->meanwhile && segment->cause == CAUSE_QUEUED)
        obstacle_add(text, segment);
    if (loops_longer(segment) && segment->cause != CAUSE_PREEMPTED)
        sentence_add(text, ", ", "going round %.0f times instead of %.0f", segment->passes.slow,
                     segment->passes.typical);
    if (segment->cause != CAUSE_PREEMPTED &&
        segment->preempted_ns.slow - segment->preempted_ns.typical >
            (segment->ns.slow - segment->ns.typical) / 3)
        sentence_add(text, ", ", "made worse by preemption");
}

/* Of the whole excess. */
static double preempted_share(const struct why_group *group)
{
    double share = 0;
    ARRAY_EACH (segment, group->segments)
        if (segment->cause == CAUSE_PREEMPTED && segment->share > 0)
            share += segment->share * segment->cause_share;
    return share;
}

static void blame_add(char **text, const struct why_group *group)
{
    const struct why_segment *first = group->segments.items;
    sentence_add(text, " ", "%s of the excess is in", sentence_percent(first->share).text);
    place_add(text, first);
    const double preempted = preempted_share(group);
    if (first->cause == CAUSE_PREEMPTED && preempted >= MAX(first->share + 0.15, 0.6)) {
        sentence_add(text, ". ",
                     "Preemption is %s of it in all, across the route: see what else runs on "
                     "these CPUs, or look past it with --where 'preempted == 0'",
                     sentence_percent(preempted).text);
    } else if (group->segments.count > 1 && first[1].share >= 0.2) {
        sentence_add(text, ". ", "Another %s is in", sentence_percent(first[1].share).text);
        place_add(text, &first[1]);
    }
    sentence_add(text, "", ".");
}

char *why_headline(const struct why *why, const struct why_group *group)
{
    if (group->verdict == WHY_TOO_FEW)
        return sentence("Too few transactions to find a tail: %s, where %d are needed.",
                        units_count(group->count).text, WHY_TRANSACTIONS_MIN);
    char *text =
        sentence("p%.10g is %s, %s", 100 - why->percent, units_duration(group->threshold_ns).text,
                 against_median(group, group->threshold_ns).text);
    if (group->verdict == WHY_NO_TAIL) {
        sentence_add(&text, ": ", "there is no tail worth explaining.");
        return text;
    }
    if (group->verdict == WHY_NOT_KEPT) {
        sentence_add(&text, ", ", "and the slowest took %s. The flight recording kept %s",
                     units_duration(group->max_ns).text,
                     isnan(group->ns.typical)
                         ? "too little to compare: record with a lower --keep or a wider --window."
                         : "none of the slow ones: record with a lower --keep.");
        return text;
    }
    if (group->verdict == WHY_FAR_TAIL)
        sentence_add(&text, ": ",
                     "no tail worth explaining there. Beyond it a few take up to %s, %s",
                     units_duration(group->max_ns).text, against_median(group, group->max_ns).text);
    sentence_add(&text, "", ".");
    blame_add(&text, group);
    return text;
}

static void evidence_time(char **text, const char *what, struct why_pair ns, double least_ns)
{
    if (ns.slow - ns.typical > least_ns)
        sentence_add(text, ", ", "%s for %s (%s)", what, units_duration(ns.slow).text,
                     units_duration(ns.typical).text);
}

static bool evidence_count(char **text, const char *one, const char *many, struct why_pair count)
{
    const bool rose = count.slow >= 1.2 * count.typical && count.slow - count.typical >= 0.1;
    const struct term_text slow = term_number(count.slow);
    if (rose)
        sentence_add(text, ", ", "%s %s (%s)", slow.text, strcmp(slow.text, "1") == 0 ? one : many,
                     term_number(count.typical).text);
    return rose;
}

char *why_evidence(const struct why *why, const struct why_segment *segment)
{
    char *facts = NULL;
    const double excess_ns = segment->ns.slow - segment->ns.typical;
    if (!(excess_ns > 0))
        return NULL;
    const struct why_pair running = {segment->ns.typical - segment->waited_ns.typical -
                                         segment->blocked_ns.typical -
                                         segment->preempted_ns.typical,
                                     segment->ns.slow - segment->waited_ns.slow -
                                         segment->blocked_ns.slow - segment->preempted_ns.slow};
    if (segment->cause == CAUSE_QUEUED && !segment->waited_ns.slow)
        return sentence("On average a slow one was queued for %s, and a typical one for %s.",
                        units_duration(segment->ns.slow).text,
                        units_duration(segment->ns.typical).text);
    if (isnan(running.slow))
        evidence_time(&facts, "in this segment", segment->ns, 0);
    evidence_time(&facts, "queued", segment->waited_ns, excess_ns / 20);
    evidence_time(&facts, "blocked", segment->blocked_ns, excess_ns / 20);
    evidence_time(&facts, "preempted", segment->preempted_ns, excess_ns / 20);
    evidence_time(&facts, "on the CPU", running, excess_ns / 20);
    if (loops_longer(segment))
        evidence_count(&facts, "pass", "passes", segment->passes);
    evidence_count(&facts, "switch", "switches", segment->switches);
    evidence_count(&facts, "migration", "migrations", segment->migrations);
    evidence_count(&facts, "page fault", "page faults", segment->faults);
    const struct names *counters = &why->summary->counters;
    for (uint32_t i = 0, shown = 0; i < counters->texts.count && shown < EVIDENCE_COUNTERS; i++)
        if (strcmp(names_text(counters, i), "page-faults") != 0)
            shown += evidence_count(&facts, names_text(counters, i), names_text(counters, i),
                                    segment->counters[i]);
    char *text =
        facts ? sentence("On average in a slow one (and a typical one): %s.", facts) : NULL;
    free(facts);
    return text;
}

static void activity_add(char **text, const struct why_activity *activity)
{
    const struct label share = sentence_percent(activity->share);
    if (!activity->from)
        sentence_add(text, ", and ", "short of its first point, %s, for %s", activity->to,
                     share.text);
    else
        sentence_add(text, ", and ", "%s %s -> %s for %s",
                     activity->idle ? "between transactions in" : "busy in", activity->from,
                     activity->to, share.text);
}

char *why_meanwhile_text(const struct why_segment *segment)
{
    const struct why_meanwhile *meanwhile = segment->meanwhile;
    if (!meanwhile || !meanwhile->activity_count)
        return NULL;
    char *doing = NULL, *text = sentence("Meanwhile the resuming thread (%" PRIu32, meanwhile->tid);
    for (uint32_t i = 0; i < meanwhile->activity_count; i++)
        if (!i || meanwhile->activities[i].share >= 0.1)
            activity_add(&doing, &meanwhile->activities[i]);
    if (*meanwhile->thread_name)
        sentence_add(&text, ", ", "%s", meanwhile->thread_name);
    sentence_add(&text, ") ", "was %s of the wait.", doing);
    free(doing);
    if (meanwhile->blocked_share >= 0.1)
        sentence_add(&text, " ", "It was %s for %s of it.",
                     strcmp(meanwhile->activities->to, segment->to) == 0 &&
                             meanwhile->activities->idle
                         ? "blocked, or woken and waiting for a CPU,"
                         : "blocked",
                     sentence_percent(meanwhile->blocked_share).text);
    if (meanwhile->preempted_share >= 0.1)
        sentence_add(&text, " ", "It was preempted for %s of it.",
                     sentence_percent(meanwhile->preempted_share).text);
    return text;
}

static void leader_add(char **text, const struct why_segment *leader)
{
    sentence_add(text, ", ", "with %s of the excess in", sentence_percent(leader->share).text);
    place_add(text, leader);
    sentence_add(text, " ", "(id %" PRIu64 ").", leader->examples[0]);
}

char *why_outlier_text(const struct why_group *group)
{
    const struct why_segment *outlier = &group->outlier;
    if (!group->outlier_count)
        return NULL;
    char *text = sentence("Set aside, so as not to hide the rest: %s of up to %s",
                          term_plural(group->outlier_count, "outlier").text,
                          units_duration(group->max_ns).text);
    leader_add(&text, outlier);
    return text;
}

char *why_lesser_text(const struct why_group *group)
{
    const struct why_segment *first = group->segments.items, *lesser = &group->lesser;
    if (!group->lesser_count || group->verdict == WHY_NO_TAIL ||
        (lesser->from == first->from && lesser->to == first->to && lesser->cause == first->cause))
        return NULL;
    char *text = sentence("There is a lesser tail too: %s of about %s",
                          term_plural(group->lesser_count, "slow one").text,
                          units_duration(group->lesser_ns).text);
    leader_add(&text, lesser);
    return text;
}

static char *cluster_place(const struct why_cluster *cluster)
{
    switch (cluster->kind) {
    case CLUSTER_WARM_UP:
        return sentence("come at the start, in the first %s (warm-up)",
                        units_duration(cluster->to_ns - cluster->from_ns).text);
    case CLUSTER_BURST:
        return sentence("come in one burst of %s, %s into the recording",
                        units_duration(cluster->to_ns - cluster->from_ns).text,
                        units_duration(cluster->from_ns).text);
    case CLUSTER_PERIOD:
        if (cluster->every)
            return sentence("come at a fixed period: every %s transactions, about every %s",
                            units_count(cluster->every).text,
                            units_duration(cluster->period_ns).text);
        return sentence("come at a fixed period: every %s%s",
                        units_duration(cluster->period_ns).text,
                        cluster->is_tick ? ", like the kernel's timer tick" : "");
    case CLUSTER_THREAD:
        return sentence("ran on thread %" PRId64, cluster->value);
    case CLUSTER_DATA:
    case CLUSTER_RANGE:
        return sentence("have data(%s%s) %s %" PRId64, cluster->point, cluster->index ? ", 1" : "",
                        cluster->kind == CLUSTER_RANGE ? ">=" : "==", cluster->value);
    default:
        return sentence("have tag(%s) == \"%s\"", cluster->point, cluster->tag);
    }
}

char *why_cluster_text(const struct why_cluster *cluster)
{
    char *place = cluster_place(cluster);
    char *text = sentence("%s of the slow ones %s", sentence_percent(cluster->share).text, place);
    free(place);
    if (!isnan(cluster->usual_share))
        sentence_add(&text, ", ", "against %s of all", sentence_percent(cluster->usual_share).text);
    sentence_add(&text, "", ".");
    return text;
}
