#include "report/html/survey.h"

#include <pthread.h>

#include "base/must.h"
#include "formats/profile_input.h"
#include "report/html/sections.h"

enum { SAMPLED_POINTS = 1 << 20 };

static uint64_t thread_key(size_t recording, uint32_t tid)
{
    return (uint64_t)recording << 32 | tid;
}

const char *survey_thread_name(const struct survey *survey, const struct catalog *catalog,
                               uint32_t tid)
{
    size_t recording = 0;
    while (survey->query.catalogs.items[recording] != catalog)
        recording++;
    const uint64_t name = map_get(&survey->threads, thread_key(recording, tid));
    return name ? names_text(&survey->thread_names, (uint32_t)name - 1) : NULL;
}

/* The catalog forgets a thread when it ends, which may be before its transactions come out. */
static int thread_note(void *context, const struct record *record)
{
    struct survey *survey = context;
    if (record->type != RECORD_THREAD)
        return 0;
    const size_t recording = survey->query.catalogs.count - 1;
    const struct catalog *catalog = survey->query.catalogs.items[recording];
    const struct catalog_thread thread = catalog_thread(catalog, record->thread.thread);
    const int32_t name = names_add(&survey->thread_names, thread.name, sizeof(thread.name));
    MUST(name >= 0 && map_put(&survey->threads, thread_key(recording, thread.tid), name + 1));
    return 0;
}

static int timeline_take(void *context, const struct timeline *timeline, uint32_t category)
{
    struct survey *survey = context;
    /* A file that is still being recorded has grown since it was first read. */
    const struct query *first = survey->why.query;
    if (UNLIKELY(timeline->id > first->tally.transactions ||
                 category >= first->categories.texts.count))
        return 0;
    heatmap_add(&survey->heatmap, timeline_start_ns(timeline), timeline_total_ns(timeline));
    specimens_add(&survey->specimens, timeline, category);
    if (why_lot(timeline->id) <= survey->sample_odds &&
        timeline->catalog == survey->query.catalogs.items[0]) {
        survey->sampled++;
        segments_add(&survey->sums, timeline, category);
    }
    return why_add(&survey->why, timeline, category);
}

static int transactions_read(struct survey *survey, char *const *paths, size_t count,
                             struct error *error)
{
    for (size_t i = 0; i < count; i++) {
        const int status = query_read(&survey->query, paths[i], error);
        if (status < 0)
            return status;
    }
    picks_finish(&survey->specimens.slow);
    why_finish(&survey->why);
    return why_read_queues(&survey->why, paths, count, error);
}

struct tree_job {
    struct profile *profile;
    const struct query *first;
    char *const *paths;
    struct error error;
    int status;
};

/* Without any, the OS columns would be much work for nothing. */
static bool has_os_events(const struct query *query)
{
    ARRAY_EACH (catalog, query->catalogs)
        if ((*catalog)->has_os_events)
            return true;
    return false;
}

static void *tree_read(void *context)
{
    struct tree_job *job = context;
    const struct trace_profile_options options = {.os = has_os_events(job->first),
                                                  .estimate = true};
    if (query_has_regions(job->first))
        job->status = profile_load_with(job->profile, job->paths, job->first->catalogs.count,
                                        &options, &job->error);
    return NULL;
}

static uint32_t sample_odds(const struct summary *summary)
{
    double points = 1;
    ARRAY_EACH (route, summary->routes)
        points += (double)(*route)->count * (double)(*route)->total.ns.count;
    return (uint32_t)(MIN(SAMPLED_POINTS / points, 1) * UINT32_MAX);
}

int survey_run(struct survey *survey, const struct query *first, struct summary *summary,
               char *const *paths, struct error *error)
{
    *survey = (struct survey){.query = {.options = first->options,
                                        .handler = timeline_take,
                                        .observer = thread_note,
                                        .context = survey}};
    survey->query.options.os |= has_os_events(first);
    survey->query.options.os_in_waits = true;
    survey->sample_odds = sample_odds(summary);
    why_start(&survey->why, first, summary, WHY_DEFAULT_PERCENT);
    routes_skip_unshown(&survey->why);
    specimens_start(&survey->specimens, summary);

    /* The call tree shares nothing with the transactions, so it is read meanwhile. */
    struct tree_job job = {.profile = &survey->regions, .first = first, .paths = paths};
    pthread_t thread;
    const int refusal = pthread_create(&thread, NULL, tree_read, &job);
    if (refusal)
        return error_set(error, refusal, "cannot start a thread: %s", strerror(refusal));
    const int status = transactions_read(survey, paths, first->catalogs.count, error);
    segments_finish(&survey->sums, &survey->query, &survey->segments);
    pthread_join(thread, NULL);
    if (!status && job.status)
        *error = job.error;
    return status ? status : job.status;
}

void survey_free(struct survey *survey)
{
    why_free(&survey->why);
    heatmap_free(&survey->heatmap);
    specimens_free(&survey->specimens);
    profile_free(&survey->regions);
    profile_free(&survey->segments);
    names_free(&survey->thread_names);
    map_free(&survey->threads);
    query_free(&survey->query);
}
