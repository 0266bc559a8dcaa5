#include "session/flight_history.h"

#include <errno.h>

enum { HISTORY_BYTES_MAX = 64 << 20, SCRATCH_BYTES_USUAL = 2 << 20 };
/* What is to be kept waits this long, in case a longer transaction wants what came before it. */
static const double lag_ns = 0.5e9;
static const double horizon_ns = 5e9, review_ns = 0.05e9;

static bool need(struct history *history, bool allocated)
{
    return store_need(history->store, allocated ? 0 : -ENOMEM);
}

int history_open(struct history *history)
{
    STAILQ_INIT(&history->passes);
    history->retired_ticks = history->announced_ticks = -1;
    history->codec = block_codec_new();
    history->input = malloc(sizeof(*history->input));
    return history->codec && history->input ? 0 : -ENOMEM;
}

void history_add_record(struct history *history, const struct record *record)
{
    need(history, RECORD_APPEND(history->records, record));
}

void history_add_timeline(struct history *history, const struct timeline *timeline)
{
    struct held_timeline held = {.head = timeline_head(timeline)};
    const size_t at = history->timelines.count, body_at = at + sizeof(held);
    if (!need(history, ARRAY_RESERVE(history->timelines, body_at + timeline_body_bound(timeline))))
        return;
    uint8_t *bytes = history->timelines.items;
    history->timelines.count = (size_t)(timeline_put_body(timeline, bytes + body_at) - bytes);
    held.body_bytes = (uint32_t)(history->timelines.count - body_at);
    memcpy(bytes + at, &held, sizeof(held));
}

const struct span *history_window(const struct history *history, int64_t ticks)
{
    const size_t place = spans_find(&history->windows, ticks);
    return place < history->windows.list.count ? &history->windows.list.items[place] : NULL;
}

/* Unlike spans_add(), this takes them in any order, and never widens one. */
void history_add_window(struct history *history, struct span window)
{
    __auto_type list = &history->windows.list;
    if (!need(history, ARRAY_RESERVE(*list, list->count + 1)))
        return;
    const size_t first = spans_find(&history->windows, window.from);
    size_t end = first;
    for (; end < list->count && list->items[end].from <= window.to; end++)
        window = (struct span){MIN(window.from, list->items[end].from),
                               MAX(window.to, list->items[end].to)};
    memmove(list->items + first + 1, list->items + end, (list->count - end) * sizeof(window));
    list->count = list->count + first + 1 - end;
    list->items[first] = window;
    history->has_match = true;
}

/* A pass also has events from after its watermark. */
static struct span pass_span(const struct held_pass *pass)
{
    const struct held_pass *next = STAILQ_NEXT(pass, link);
    return (struct span){pass->from_ticks, next ? next->began_ticks : INT64_MAX};
}

static size_t pass_bytes(const struct held_pass *pass)
{
    return sizeof(*pass) + pass->record_bytes + pass->timeline_bytes;
}

static void release_oldest(struct history *history)
{
    struct held_pass *pass = STAILQ_FIRST(&history->passes);
    release_pass(history, pass, pass_span(pass));
    STAILQ_REMOVE_HEAD(&history->passes, link);
    history->bytes -= pass_bytes(pass);
    free(pass);
}

/* A thread that was held up inside a probe can end a transaction long before its pass, so a window
 * outlasts its time by the whole history. */
static void retire_windows(struct history *history)
{
    __auto_type list = &history->windows.list;
    const struct held_pass *oldest = STAILQ_FIRST(&history->passes);
    const int64_t ticks = oldest ? oldest->from_ticks : history->watermark;
    const size_t count = spans_find(&history->windows,
                                    ticks - (int64_t)(horizon_ns / history->catalog->ns_per_tick));
    if (!count)
        return;
    history->retired_ticks = list->items[count - 1].to;
    list->count -= count;
    memmove(list->items, list->items + count, list->count * sizeof(*list->items));
}

static double age_ns(const struct history *history, const struct held_pass *pass)
{
    return catalog_ns(history->catalog, pass->to_ticks, history->watermark);
}

/* Writing a pass settles it, so one that a later window could want more of must wait longer. */
static bool pass_is_due(const struct history *history, const struct held_pass *pass,
                        double window_ns)
{
    const struct span *window = history_window(history, pass->from_ticks);
    if (!pass->has_match && (!window || window->from > pass->to_ticks))
        return false;
    const bool is_covered =
        window && window->from <= pass->from_ticks && window->to >= pass->to_ticks;
    return (is_covered && window->to == INT64_MAX) ||
           age_ns(history, pass) >= lag_ns + (is_covered ? 0 : window_ns);
}

static void review(struct history *history, double window_ns)
{
    size_t count = 0, due = 0;
    const struct held_pass *pass;
    STAILQ_FOREACH(pass, &history->passes, link)
    {
        count++;
        if (pass_is_due(history, pass, window_ns) || age_ns(history, pass) > horizon_ns + window_ns)
            due = count;
    }
    while (due--)
        release_oldest(history);
    retire_windows(history);
    history->reviewed_ticks = history->watermark;
}

void history_end_pass(struct history *history, int64_t watermark, int64_t began_ticks,
                      int64_t window_ticks)
{
    const size_t record_bytes = history->records.count, timeline_bytes = history->timelines.count;
    struct held_pass *pass = malloc(sizeof(*pass) + record_bytes + timeline_bytes);
    if (!need(history, pass) || !pass)
        return;
    *pass = (struct held_pass){.from_ticks = history->watermark,
                               .to_ticks = watermark,
                               .began_ticks = MAX(began_ticks, watermark),
                               .has_match = history->has_match,
                               .record_bytes = record_bytes,
                               .timeline_bytes = timeline_bytes};
    if (record_bytes)
        memcpy(pass->bytes, history->records.items, record_bytes);
    if (timeline_bytes)
        memcpy(pass->bytes + record_bytes, history->timelines.items, timeline_bytes);
    history->records.count = history->timelines.count = 0;
    /* A pass that had to catch up must not set the size for good. */
    if (history->timelines.capacity > MAX(SCRATCH_BYTES_USUAL, 4 * timeline_bytes)) {
        free(history->timelines.items);
        free(history->records.items);
        memset(&history->timelines, 0, sizeof(history->timelines));
        memset(&history->records, 0, sizeof(history->records));
    }
    history->has_match = false;
    history->watermark = watermark;
    STAILQ_INSERT_TAIL(&history->passes, pass, link);
    history->bytes += pass_bytes(pass);
    while (history->bytes > HISTORY_BYTES_MAX && !STAILQ_EMPTY(&history->passes))
        release_oldest(history);
    const struct catalog *catalog = history->catalog;
    if (__builtin_fabs(catalog_ns(catalog, history->reviewed_ticks, watermark)) >= review_ns)
        review(history, catalog_ns(catalog, 0, window_ticks));
}

void history_release_all(struct history *history)
{
    while (!STAILQ_EMPTY(&history->passes))
        release_oldest(history);
}

void history_free(struct history *history)
{
    for (struct held_pass *pass; (pass = STAILQ_FIRST(&history->passes)); free(pass))
        STAILQ_REMOVE_HEAD(&history->passes, link);
    map_free_all(&history->threads);
    map_free_all(&history->processes);
    block_free(&history->block);
    free(history->records.items);
    free(history->timelines.items);
    free(history->windows.list.items);
    free(history->out.items);
    free(history->codec);
    free(history->input);
}
