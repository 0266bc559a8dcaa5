/* The Perfetto export's later passes: what the threads did besides their transactions. */
#include <errno.h>

#include "base/must.h"
#include "formats/escape.h"
#include "formats/perfetto_event.h"
#include "profile/from_trace.h"
#include "trace/block.h"
#include "trace/os.h"

#define INSTANT(category) "\"i\",\"s\":\"t\",\"cat\":\"" category "\""

struct pass {
    struct perfetto *out;
    bool selective; /* only what the chosen transactions hold is wanted */
    struct catalog catalog;
    struct block_codec *codec;
    struct block block;
    phrases regions; /* their names, by probe; blank until used */
};

static int by_start(const void *a, const void *b)
{
    const int64_t left = ((const struct tick_range *)a)->from,
                  right = ((const struct tick_range *)b)->from;
    return (left > right) - (left < right);
}

/* Sorts the stretches, and joins those that meet. */
static void track_settle(struct perfetto_track *track)
{
    struct tick_range *stretches = track->stretches.items;
    bool sorted = true;
    for (size_t i = 1; i < track->stretches.count; i++)
        sorted &= stretches[i - 1].from <= stretches[i].from;
    if (!sorted)
        qsort(stretches, track->stretches.count, sizeof(*stretches), by_start);
    size_t kept = 0;
    for (size_t i = 0; i < track->stretches.count; i++) {
        if (kept && stretches[i].from <= stretches[kept - 1].to)
            stretches[kept - 1].to = MAX(stretches[kept - 1].to, stretches[i].to);
        else
            stretches[kept++] = stretches[i];
    }
    track->stretches.count = kept;
}

/* The place of the first stretch that has not ended before `ticks`. */
static size_t track_seek(const struct perfetto_track *track, int64_t ticks)
{
    return ARRAY_SEEK(track->stretches, to, ticks);
}

static bool is_wanted(const struct pass *pass, uint32_t tid, struct tick_range ticks)
{
    if (!pass->selective)
        return ranges_meet(pass->out->window, ticks);
    const struct perfetto_track *track = track_of(pass->out, tid);
    const size_t place = track_seek(track, ticks.from);
    return place < track->stretches.count && ranges_meet(track->stretches.items[place], ticks);
}

static void put_point(struct pass *pass, const struct point *point)
{
    struct perfetto *out = pass->out;
    char *at = event_open_at(out, INSTANT("point"), point->tid, point->ticks);
    at = PUT(event_point_name(out, at, point), "\",\"args\":{\"kind\":\"");
    at = PUT(stpcpy(at, kinds[point->kind].name), "\"");
    event_close(out, event_point_values(out, at, point), "}}");
}

/* Those of no finished transaction. The first pass has reported any damage. */
static void put_loose_points(struct pass *pass, const struct record *record, uint32_t tid)
{
    const int status = block_decode(pass->codec, record, tid, &pass->catalog, &pass->block);
    MUST(status != -ENOMEM);
    if (status || !pass->block.points.count)
        return;
    event_learn_names(pass->out);
    const struct perfetto_track *track = track_of(pass->out, tid);
    const struct tick_range *stretches = track->stretches.items;
    size_t place = track_seek(track, pass->block.points.items->ticks);
    ARRAY_EACH (point, pass->block.points) {
        while (place < track->stretches.count && stretches[place].to < point->ticks)
            place++;
        const bool held = place < track->stretches.count && stretches[place].from <= point->ticks;
        if (!held && !kind_is_scope(point->kind) && !kind_is_scope_end(point->kind) &&
            is_wanted(pass, tid, (struct tick_range){point->ticks, point->ticks}))
            put_point(pass, point);
    }
}

static void put_os_events(struct pass *pass, struct record record, uint32_t tid)
{
    static const char *const names[OS_KIND_COUNT] = {"watched", "unwatched", "preempted",
                                                     "blocked", "running",   "page_fault"};
    for (struct os_event event = {0}; os_next(&record, &event);) {
        if (!is_wanted(pass, tid, (struct tick_range){event.ticks, event.ticks}))
            continue;
        char *at =
            stpcpy(event_open_at(pass->out, INSTANT("os"), tid, event.ticks), names[event.kind]);
        event_close(pass->out, digits_whole(PUT(at, "\",\"args\":{\"cpu\":"), event.cpu), "}}");
    }
}

static void put_gap(struct perfetto *out, const struct record *record, uint32_t tid)
{
    if (!ranges_meet(out->window,
                     (struct tick_range){record->gap.from_ticks, record->gap.to_ticks}))
        return;
    char *at =
        event_open_at(out, INSTANT("loss"), tid, MAX(record->gap.from_ticks, out->window.from));
    at = PUT(at, "lost_events\",\"args\":{\"count\":");
    event_close(out, digits_integer(at, record->gap.lost), "}}");
}

static int take_record(void *context, const struct record *record)
{
    struct pass *pass = context;
    const uint32_t tid = catalog_thread(&pass->catalog, record->events.thread).tid;
    if (record->type == RECORD_EVENTS && !pass->selective)
        put_loose_points(pass, record, tid);
    else if (record->type == RECORD_OS)
        put_os_events(pass, *record, tid);
    else if (record->type == RECORD_GAP && (record->gap.lost || !pass->catalog.flight.keep))
        put_gap(pass->out, record, tid);
    return pass->out->stream.failed;
}

static struct phrase region_name(struct pass *pass, const struct catalog *catalog, uint16_t probe)
{
    while (pass->regions.count <= probe)
        MUST(ARRAY_PUSH(pass->regions, (struct phrase){0}));
    struct phrase *name = &pass->regions.items[probe];
    if (UNLIKELY(!name->text))
        *name = phrase_escaped(catalog->probes.items[probe].source.name, &json_escapes);
    return *name;
}

/* One that outlasts a window is cut to it, or the viewer would open on the whole recording. */
static void put_region(void *context, const struct catalog *catalog, const struct invocation *call)
{
    struct pass *pass = context;
    struct perfetto *out = pass->out;
    if (!call ||
        !is_wanted(pass, call->tid, (struct tick_range){call->begin_ticks, call->end_ticks}))
        return;
    const struct tick_range shown = {MAX(call->begin_ticks, out->extent.from),
                                     MIN(call->end_ticks, out->extent.to)};
    const struct phrase name = region_name(pass, catalog, call->probe);
    char *at = event_open(out, "\"X\"", call->tid, shown);
    at = PUT(stream_phrase(&out->stream, at, EVENT_ROOM, name), "\"");
    if (UNLIKELY(shown.from != call->begin_ticks || shown.to != call->end_ticks)) {
        at = PUT(at, ",\"args\":{\"cut\":true");
        at = event_number(out, at, "whole_ns",
                          rint(catalog_ns(catalog, call->begin_ticks, call->end_ticks)));
        at = PUT(at, "}");
    }
    event_close(out, at, "}");
}

static int put_regions(struct pass *pass, const char *path, struct error *error)
{
    struct profile profile = {0};
    const struct trace_profile_options options = {.observer = put_region, .context = pass};
    const int status = profile_from_trace(&profile, path, &options, error);
    pass->out->unmatched = profile.unmatched;
    profile_free(&profile);
    return status;
}

int perfetto_finish(struct perfetto *out, const char *path, struct error *error)
{
    out->catalog = out->query->catalogs.items[0];
    for (size_t i = 0; i < out->tracks.capacity; i++)
        if (out->tracks.entries[i].pointer)
            track_settle(out->tracks.entries[i].pointer);
    struct pass pass = {.out = out,
                        .selective = out->query->options.where || out->query->options.route,
                        .codec = MUST(block_codec_new())};
    catalog_init(&pass.catalog, out->catalog->names);
    int status = trace_read_file(path, &pass.catalog, take_record, &pass, error);
    if (!status && query_has_regions(out->query))
        status = put_regions(&pass, path, error);
    if (!status) {
        stream_text(&out->stream, "\n]}\n");
        stream_flush(&out->stream);
    }
    catalog_free(&pass.catalog);
    free(pass.codec);
    block_free(&pass.block);
    phrases_free(&pass.regions);
    return MIN(status, 0);
}
