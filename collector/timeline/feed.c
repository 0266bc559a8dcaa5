#include "timeline/feed.h"

#include <errno.h>

#include "base/relay.h"

enum {
    BATCH_WORDS = 1 << 16,  /* enough to be worth waking a thread for */
    POINTS_ALONE = 1 << 15, /* are added before there is a thread */
    ROUTES_CACHED = 512,    /* more are added in groups */
    MARK_WORDS = offsetof(struct point, data) / sizeof(int64_t),
};

/* A timeline in a batch. Its points follow, without their payloads, and then its deltas. */
struct entry {
    uint32_t count, category;
    int64_t words[];
};

struct batch {
    ARRAY(int64_t) words;
    struct timeline common; /* the catalog and the columns */
};

/* What one thread often writes shares no cache line with what the other reads. */
struct feed {
    int64_t *at, *end; /* the room in the batch that is being filled; NULL if none is */
    size_t points_alone;

    _Alignas(64) struct summary *summary;
    struct batch batches[RELAY_SLOTS];
    struct relay relay;
    ARRAY(struct point) points; /* the second thread's */
};

static size_t entry_words(size_t count, size_t columns)
{
    return 1 + count * (MARK_WORDS + columns);
}

/* Returns where the next entry starts. */
static const int64_t *entry_read(const int64_t *at, struct point *points, struct timeline *timeline,
                                 uint32_t *category)
{
    const struct entry *entry = (const struct entry *)at;
    const size_t count = entry->count;
    __builtin_prefetch(at + 256);
    __builtin_prefetch(at + 264);
    for (size_t i = 0; i < count; i++)
        memcpy(&points[i], entry->words + i * MARK_WORDS, MARK_WORDS * sizeof(*at));
    timeline->count = entry->count;
    timeline->points = points;
    timeline->deltas = entry->words + count * MARK_WORDS;
    *category = entry->category;
    return at + entry_words(count, timeline->columns);
}

static int batch_take(void *context, size_t slot)
{
    struct feed *feed = context;
    const struct batch *batch = &feed->batches[slot];
    const int64_t *at = batch->words.items, *end = at + batch->words.count;
    int status = ARRAY_RESERVE(feed->points, batch->words.count / MARK_WORDS) ? 0 : -ENOMEM;
    struct timeline timelines[SUMMARY_GROUP_MAX];
    uint32_t categories[SUMMARY_GROUP_MAX];
    for (size_t i = 0; i < SUMMARY_GROUP_MAX; i++)
        timelines[i] = batch->common;
    while (at < end && !status && feed->summary->routes.count <= ROUTES_CACHED) {
        at = entry_read(at, feed->points.items, timelines, categories);
        status = summary_add(feed->summary, timelines, *categories);
    }
    while (at < end && !status) {
        size_t count = 0;
        for (struct point *points = feed->points.items; at < end && count < SUMMARY_GROUP_MAX;
             points += timelines[count++].count)
            at = entry_read(at, points, &timelines[count], &categories[count]);
        status = summary_add_group(feed->summary, timelines, categories, count);
    }
    return status;
}

static int batch_pass(struct feed *feed)
{
    if (!feed->at)
        return 0;
    struct batch *batch = &feed->batches[feed->relay.slot];
    batch->words.count = (size_t)(feed->at - batch->words.items);
    feed->at = feed->end = NULL;
    return relay_pass(&feed->relay);
}

static int feed_add(void *context, const struct timeline *timeline, uint32_t category);

/* For a timeline that has no place in the batch. */
NO_INLINE static int feed_add_rare(struct feed *feed, const struct timeline *timeline,
                                   uint32_t category)
{
    /* The first timeline also makes the summary copy the metrics, which a filter may be running. */
    if (feed->points_alone < POINTS_ALONE) {
        feed->points_alone += timeline->count;
        return summary_add(feed->summary, timeline, category);
    }
    const int status = batch_pass(feed);
    if (status)
        return status;
    struct batch *batch = &feed->batches[feed->relay.slot];
    const size_t words = MAX(entry_words(timeline->count, timeline->columns), BATCH_WORDS);
    if (!ARRAY_RESERVE(batch->words, words))
        return -ENOMEM;
    batch->common = (struct timeline){.catalog = timeline->catalog, .columns = timeline->columns};
    /* The other core holds these lines. One sweep takes them back far sooner than single stores. */
    feed->at = memset(batch->words.items, 0, words * sizeof(int64_t));
    feed->end = feed->at + words;
    return feed_add(feed, timeline, category);
}

static int feed_add(void *context, const struct timeline *timeline, uint32_t category)
{
    struct feed *feed = context;
    const size_t count = timeline->count, columns = timeline->columns;
    if (UNLIKELY(entry_words(count, columns) > (size_t)(feed->end - feed->at)))
        return feed_add_rare(feed, timeline, category);
    struct entry *entry = (struct entry *)feed->at;
    feed->at += entry_words(count, columns);
    entry->count = (uint32_t)count;
    entry->category = category;
    int64_t *out = entry->words;
    for (const struct point *in = timeline->points, *end = in + count; in < end; in++)
        out = mempcpy(out, in, MARK_WORDS * sizeof(*out));
    if (columns)
        memcpy(out, timeline->deltas, count * columns * sizeof(*out));
    return 0;
}

int feed_read(struct query *query, struct summary *summary, const char *path, struct error *error)
{
    struct feed feed = {.summary = summary, .relay = {batch_take, &feed}};
    const bool relayed = relay_has_core();
    query->handler = relayed ? feed_add : summary_add;
    query->context = relayed ? (void *)&feed : summary;
    const int status = query_read(query, path, error);
    query->handler = NULL;
    query->context = NULL;
    batch_pass(&feed);
    const int added = relay_wait(&feed.relay);
    for (size_t i = 0; i < RELAY_SLOTS; i++)
        free(feed.batches[i].words.items);
    free(feed.points.items);
    return status || !added ? status : error_set(error, ENOMEM, "out of memory");
}
