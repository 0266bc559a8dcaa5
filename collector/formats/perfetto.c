/* The Perfetto export's first pass: transactions, their segments and their hand-offs. */
#include "base/must.h"
#include "formats/perfetto_event.h"

#define SPAN_BEGIN "\"b\",\"cat\":\"txn\""
#define SPAN_END "\"e\",\"cat\":\"txn\""

static int take_record(void *context, const struct record *record)
{
    struct perfetto *out = context;
    out->catalog = out->query->catalogs.items[0];
    if (record->type == RECORD_THREAD)
        track_describe(out, record);
    out->has_txn_scopes |= record->type == RECORD_PROBE && record->probe.kind == KIND_TXN_SCOPE;
    return out->stream.failed;
}

/* What the OS did is given only where it did something. */
static char *put_deltas(struct perfetto *out, char *at, const struct timeline *timeline,
                        uint32_t segment)
{
    static const char *const os_keys[OS_COLUMN_COUNT] = {"preempted_ns", "blocked_ns", "switches",
                                                         "migrations", "faults"};
    const uint32_t counters = timeline->columns - OS_COLUMN_COUNT;
    const int64_t *deltas = timeline_row(timeline, segment), *os = deltas + counters;
    for (uint32_t i = 0; i < counters; i++) {
        if (deltas[i] == COUNTER_NONE)
            continue;
        stream_commit(&out->stream, at);
        at = PUT(stream_room(&out->stream, EVENT_ROOM), ",\"");
        at = stream_phrase(&out->stream, at, EVENT_ROOM, out->counters.items[i]);
        at = digits_integer(PUT(at, "\":"), deltas[i]);
    }
    for (int i = 0; i < OS_COLUMN_COUNT; i++)
        if (UNLIKELY(os[i] > 0))
            at = event_number(out, at, os_keys[i],
                              i <= OS_BLOCKED_TICKS ? rint(catalog_ns(out->catalog, 0, os[i]))
                                                    : (double)os[i]);
    return at;
}

ALWAYS_INLINE char *put_segment_name(struct perfetto *out, char *at, const struct point *to)
{
    return event_point_name(out, PUT(event_point_name(out, at, to - 1), " -> "), to);
}

ALWAYS_INLINE void close_segment(struct perfetto *out, char *at, const struct timeline *timeline,
                                 const struct point *to)
{
    at = digits_whole(PUT(at, ",\"args\":{\"txn\":"), timeline->id);
    if (kinds[to->kind].words)
        at = event_point_values(out, at, to);
    event_close(out, put_deltas(out, at, timeline, (uint32_t)(to - timeline->points)), "}}");
}

/* A flow's end binds to a slice, so each gets one of no length. */
static void put_anchor(struct perfetto *out, const struct point *point)
{
    char *at = event_open_at(out, "\"X\",\"cat\":\"handoff\"", point->tid, point->ticks);
    event_close(out, event_point_name(out, at, point), "\"}");
}

ALWAYS_INLINE void put_flow_end(struct perfetto *out, const char *phase, const struct point *point)
{
    char *at = PUT(event_open_at(out, phase, point->tid, point->ticks), "handoff\",\"id\":");
    event_close(out, digits_whole(at, out->flows), "}");
}

/* Fan-outs and parks share a stretch among their branches, so one end may have its slice. */
static void put_flow(struct perfetto *out, const struct point *to, bool from_is_new, bool to_is_new)
{
    out->flows++;
    if (from_is_new)
        put_anchor(out, to - 1);
    put_flow_end(out, "\"s\",\"cat\":\"handoff\"", to - 1);
    if (to_is_new)
        put_anchor(out, to);
    put_flow_end(out, "\"f\",\"bp\":\"e\",\"cat\":\"handoff\"", to);
}

static void hold_stretch(struct perfetto *out, uint32_t tid, int64_t from, int64_t to)
{
    struct perfetto_track *track = track_of(out, tid);
    MUST(ARRAY_PUSH(track->stretches, (struct tick_range){from, to}));
}

static uint64_t stretch_key(const struct point *start)
{
    return (uint64_t)start->ticks +
           ((uint64_t)start->tid << 16 | start->probe) * 0x9e3779b97f4a7c15;
}

/* What has been written from a point on: as a stretch of its own, or inside an outer one. */
struct written {
    int64_t until; /* -1 if nothing has */
    bool own;
};

static struct written written_get(const struct perfetto *out, const struct point *start)
{
    const uint64_t value = map_get(&out->shared, stretch_key(start));
    return (struct written){(int64_t)(value >> 1) - 1, value & 1};
}

static void written_set(struct perfetto *out, const struct point *start, struct written written)
{
    MUST(map_put(&out->shared, stretch_key(start),
                 ((uint64_t)written.until + 1) << 1 | written.own));
}

/* Writes the segments between two hand-offs. Of two nested transactions either may finish first,
 * and that one has the segments of both. */
static void put_stretch(struct perfetto *out, const struct timeline *timeline,
                        const struct point *first, const struct point *last)
{
    hold_stretch(out, first->tid, first->ticks, last->ticks);
    int64_t skip_until = -1;
    for (const struct point *to = first + 1; to <= last; to++) {
        if (out->has_txn_scopes && (kind_is_begin(to[-1].kind) || to[-1].kind == KIND_RESUME)) {
            const int64_t until = written_get(out, to - 1).until;
            if (until < 0)
                written_set(out, to - 1, (struct written){last->ticks, false});
            skip_until = MAX(skip_until, until);
        }
        if (to->ticks <= skip_until)
            continue;
        char *at = event_open(out, "\"X\"", to->tid, (struct tick_range){to[-1].ticks, to->ticks});
        close_segment(out, PUT(put_segment_name(out, at, to), "\""), timeline, to);
    }
}

static bool may_share(const struct perfetto *out, const struct timeline *timeline)
{
    bool shares = out->has_txn_scopes;
    for (uint32_t i = 0; i < timeline->count; i++)
        shares |= timeline->points[i].kind == KIND_FANOUT || timeline->points[i].kind == KIND_PARK;
    return shares;
}

static void put_stretches(struct perfetto *out, const struct timeline *timeline)
{
    const struct point *end = timeline->points + timeline->count;
    const bool shares = may_share(out, timeline);
    bool was_new = false;
    /* Until a begin, its thread did other work, whenever the transaction arrived. */
    for (const struct point *first = timeline->points + (timeline->points->kind == KIND_ARRIVED),
                            *last = first;
         first < end; first = ++last) {
        while (last + 1 < end && !last[1].waited)
            last++;
        const struct written written = shares ? written_get(out, first) : (struct written){0};
        const bool is_new = !written.own || written.until < last->ticks;
        if (first->waited && (was_new || is_new))
            put_flow(out, first, was_new, is_new);
        if (is_new)
            put_stretch(out, timeline, first, last);
        if (is_new && shares)
            written_set(out, first, (struct written){last->ticks, true});
        was_new = is_new;
    }
}

/* A merged segment may hide a hand-off, so it goes under its transaction and not on a thread. */
static void put_route(struct perfetto *out, const struct timeline *timeline)
{
    const struct point *first = timeline->points;
    for (const struct point *to = first + 1; to < first + timeline->count; to++) {
        char *at =
            put_segment_name(out, event_open_at(out, SPAN_BEGIN, first->tid, to[-1].ticks), to);
        close_segment(out, digits_whole(PUT(at, "\",\"id\":"), timeline->id), timeline, to);
        at = put_segment_name(out, event_open_at(out, SPAN_END, first->tid, to->ticks), to);
        event_close(out, digits_whole(PUT(at, "\",\"id\":"), timeline->id), "}");
        if (to->waited || to->tid != to[-1].tid)
            put_flow(out, to, true, true);
        else
            hold_stretch(out, to->tid, to[-1].ticks, to->ticks);
    }
}

static char *put_summary(struct perfetto *out, char *at, const struct timeline *timeline,
                         uint32_t category)
{
    const struct metric_set *set = out->catalog->metrics;
    const char *name = names_text(&out->query->categories, category);
    at = digits_fixed(PUT(at, ",\"args\":{\"total_ns\":"), MIN(timeline_total_ns(timeline), 0x1p62),
                      3);
    if (category)
        at = event_text(out, at, "category", name, strlen(name));
    if (set->metrics.count)
        timeline_run_metrics(timeline, 0, timeline->count - 1);
    for (size_t i = 0; i < set->metrics.count; i++)
        at = event_number(out, at, set->metrics.items[i].name, metric_set_value(set, i));
    return PUT(at, "}");
}

static int take_timeline(void *context, const struct timeline *timeline, uint32_t category)
{
    struct perfetto *out = context;
    const struct point *first = timeline->points, *last = first + timeline->count - 1;
    if (!ranges_meet(out->window, (struct tick_range){first->ticks, last->ticks}))
        return 0;
    out->extent =
        (struct tick_range){MIN(out->extent.from, first->ticks), MAX(out->extent.to, last->ticks)};
    event_learn_names(out);
    char *at =
        event_point_name(out, event_open_at(out, SPAN_BEGIN, first->tid, first->ticks), first);
    at = digits_whole(PUT(at, "\",\"id\":"), timeline->id);
    if (category || out->catalog->metrics->metrics.count || first->kind == KIND_ARRIVED)
        at = put_summary(out, at, timeline, category);
    event_close(out, at, "}");
    if (out->query->options.route)
        put_route(out, timeline);
    else
        put_stretches(out, timeline);
    at = event_point_name(out, event_open_at(out, SPAN_END, first->tid, last->ticks), first);
    event_close(out, digits_whole(PUT(at, "\",\"id\":"), timeline->id), "}");
    return out->stream.failed;
}

void perfetto_open(struct perfetto *out, struct query *query, struct tick_range window, FILE *file)
{
    *out = (struct perfetto){.query = query, .window = window, .extent = window};
    query->options.os = true;
    query->handler = take_timeline;
    query->observer = take_record;
    query->context = out;
    stream_open(&out->stream, file);
    stream_text(&out->stream, "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n"
                              "{\"ph\":\"M\",\"pid\":0,\"tid\":0,\"name\":\"process_name\","
                              "\"args\":{\"name\":\"nanolap\"}}");
}

void perfetto_free(struct perfetto *out)
{
    for (size_t i = 0; i < out->tracks.capacity; i++) {
        struct perfetto_track *track = out->tracks.entries[i].pointer;
        if (!track)
            continue;
        free(track->head.text);
        free(track->stretches.items);
        free(track);
    }
    map_free(&out->tracks);
    map_free(&out->shared);
    phrases_free(&out->names);
    phrases_free(&out->counters);
}
