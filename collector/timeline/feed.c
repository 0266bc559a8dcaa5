#include "timeline/feed.h"

#include <errno.h>

#include "base/relay.h"
#include "timeline/kept.h"

enum {
    BATCH_WORDS = 1 << 16,  /* enough to be worth waking a thread for */
    POINTS_ALONE = 1 << 15, /* are added before there is a thread */
    ROUTES_CACHED = 512,    /* more are added in groups */
    FETCH_WORDS = 256,      /* ahead of the entry that is being read */
    MARK_WORDS = offsetof(struct point, data) / sizeof(int64_t),
};

/* A timeline in a batch. Its points follow, without their payloads; then its deltas, with the
 * totals in their first row; and then its metrics, which the reading thread has the time to work
 * out. */
struct entry {
    uint32_t count, category;
    int64_t words[];
};

/* What a trace's entries have in common. */
struct shape {
    const struct catalog *catalog;
    uint32_t columns;
    size_t point_words; /* in all the parts of an entry */
};

/* What one thread often writes shares no cache line with what the other reads. */
struct feed {
    int64_t *at, *end;     /* the room in the batch that is being filled; NULL if none is */
    int64_t points_alone;  /* still to be added without a batch */
    query_handler handler; /* the query's own */
    void *context;

    _Alignas(64) struct summary *summary;
    struct shape shape;
    ARRAY(int64_t) batches[RELAY_SLOTS];
    struct relay relay;
    ARRAY(struct point) points; /* the second thread's */
};

/* Returns where the next entry starts. */
ALWAYS_INLINE const int64_t *entry_read(const struct shape *shape, const int64_t *at,
                                        struct point *points, struct summary_item *item)
{
    const struct entry *entry = (const struct entry *)at;
    const size_t count = entry->count;
    const int64_t *deltas = entry->words + count * MARK_WORDS;
    __builtin_prefetch(at + FETCH_WORDS);
    __builtin_prefetch(at + FETCH_WORDS + 8);
    for (size_t i = 0; i < count; i++)
        memcpy(&points[i], entry->words + i * MARK_WORDS, MARK_WORDS * sizeof(*at));
    *item = (struct summary_item){.timeline = {.catalog = shape->catalog,
                                               .count = entry->count,
                                               .points = points,
                                               .deltas = deltas,
                                               .columns = shape->columns},
                                  .category = entry->category,
                                  .totals = deltas,
                                  .values = (const double *)(deltas + count * shape->columns)};
    return entry->words + count * shape->point_words;
}

static int batch_take(void *context, size_t slot)
{
    struct feed *feed = context;
    const struct shape shape = feed->shape;
    const size_t words = feed->batches[slot].count;
    const int64_t *at = feed->batches[slot].items, *end = at + words;
    int status = ARRAY_RESERVE(feed->points, words / MARK_WORDS) ? 0 : -ENOMEM;
    struct summary_item items[SUMMARY_GROUP_MAX];
    const bool alone =
        shape.point_words == MARK_WORDS && feed->summary->routes.count <= ROUTES_CACHED;
    while (alone && at < end && !status) {
        at = entry_read(&shape, at, feed->points.items, items);
        status = summary_add(feed->summary, &items->timeline, items->category);
    }
    while (at < end && !status) {
        size_t count = 0;
        for (struct point *points = feed->points.items; at < end && count < SUMMARY_GROUP_MAX;
             points += items[count++].timeline.count)
            at = entry_read(&shape, at, points, &items[count]);
        status = summary_add_group(feed->summary, items, count);
    }
    return status;
}

static int batch_pass(struct feed *feed)
{
    if (!feed->at)
        return 0;
    const size_t slot = feed->relay.slot;
    feed->batches[slot].count = (size_t)(feed->at - feed->batches[slot].items);
    feed->at = feed->end = NULL;
    return relay_pass(&feed->relay);
}

static size_t entry_words(const struct feed *feed, const struct timeline *timeline)
{
    return 1 + timeline->count * feed->shape.point_words;
}

NO_INLINE static int counts_write(const struct timeline *timeline, int64_t *deltas)
{
    const size_t words = (size_t)timeline->count * timeline->columns;
    if (words)
        memcpy(deltas, timeline->deltas, words * sizeof(*deltas));
    timeline_work_out(timeline, deltas, (double *)(deltas + words));
    return 0;
}

ALWAYS_INLINE int entry_write(struct feed *feed, const struct timeline *timeline, uint32_t category)
{
    struct entry *entry = (struct entry *)feed->at;
    int64_t *out = entry->words, *after = feed->at += entry_words(feed, timeline);
    entry->count = timeline->count;
    entry->category = category;
    for (const struct point *in = timeline->points, *end = in + timeline->count; in < end; in++)
        out = mempcpy(out, in, MARK_WORDS * sizeof(*out));
    return out < after ? counts_write(timeline, out) : 0;
}

/* For a timeline that has no place in a batch. */
NO_INLINE static int feed_add_rare(struct feed *feed, const struct timeline *timeline,
                                   uint32_t category)
{
    const struct catalog *catalog = timeline->catalog;
    if (feed->points_alone > 0) {
        feed->shape =
            (struct shape){catalog, timeline->columns,
                           MARK_WORDS + timeline->columns + metric_set_count(catalog->metrics)};
        feed->points_alone -= timeline->count;
        return summary_add(feed->summary, timeline, category);
    }
    const int status = batch_pass(feed);
    const size_t words = MAX(entry_words(feed, timeline), BATCH_WORDS);
    if (status || !ARRAY_RESERVE(feed->batches[feed->relay.slot], words))
        return -ENOMEM;
    /* The other core holds these lines. One sweep takes them back far sooner than single stores. */
    feed->at = memset(feed->batches[feed->relay.slot].items, 0, words * sizeof(int64_t));
    feed->end = feed->at + words;
    return entry_write(feed, timeline, category);
}

static int feed_add(void *context, const struct timeline *timeline, uint32_t category)
{
    struct feed *feed = context;
    return LIKELY(entry_words(feed, timeline) <= (size_t)(feed->end - feed->at))
               ? entry_write(feed, timeline, category)
               : feed_add_rare(feed, timeline, category);
}

static int feed_both(void *context, const struct timeline *timeline, uint32_t category)
{
    struct feed *feed = context;
    const int status = feed->handler(feed->context, timeline, category);
    return status ? status : feed_add(feed, timeline, category);
}

int feed_read(struct query *query, struct summary *summary, const char *path, struct error *error)
{
    const bool relayed = relay_has_core();
    struct feed feed = {.points_alone = relayed ? POINTS_ALONE : INT64_MAX,
                        .handler = query->handler,
                        .context = query->context,
                        .summary = summary,
                        .relay = {batch_take, &feed}};
    query->handler = feed.handler ? feed_both : relayed ? feed_add : summary_add;
    query->context = feed.handler || relayed ? (void *)&feed : summary;
    query->wants_totals = !feed.handler;
    int status = query_read(query, path, error);
    query->wants_totals = false;
    query->handler = feed.handler;
    query->context = feed.context;
    batch_pass(&feed);
    const int added = relay_wait(&feed.relay);
    for (size_t i = 0; i < RELAY_SLOTS; i++)
        free(feed.batches[i].items);
    free(feed.points.items);
    if (!status && (status = kept_summarise(query, summary, error)) < 0)
        return error_prefix(error, status, "%s", path);
    return status || !added ? status : error_set(error, ENOMEM, "out of memory");
}
