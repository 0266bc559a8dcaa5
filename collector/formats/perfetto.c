#include "formats/perfetto.h"

#include <math.h>

#include "base/must.h"
#include "formats/escape.h"
#include "profile/from_trace.h"
#include "trace/os.h"

void perfetto_open(struct perfetto *out, FILE *file)
{
    *out = (struct perfetto){.from_ticks = INT64_MIN, .to_ticks = INT64_MAX};
    stream_open(&out->stream, file);
    stream_text(&out->stream, "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n"
                              "{\"ph\":\"M\",\"pid\":0,\"tid\":0,\"name\":\"process_name\","
                              "\"args\":{\"name\":\"nanolap\"}}");
}

static bool is_shown(const struct perfetto *out, int64_t from_ticks, int64_t to_ticks)
{
    return to_ticks >= out->from_ticks && from_ticks <= out->to_ticks;
}

/* Both ends of a slice are rounded alike, so that slices nest exactly. */
static double whole_ns(const struct perfetto *out, int64_t ticks)
{
    return rint(catalog_ns(out->catalog, out->catalog->origin_ticks, ticks));
}

/* Leaves the event open inside its name. `phase` is the value of "ph", and any fixed fields. */
ALWAYS_INLINE void put_head(struct perfetto *out, const char *phase, uint32_t tid, int64_t from,
                            int64_t to)
{
    struct stream *stream = &out->stream;
    const double start_ns = whole_ns(out, from);
    stream_text(stream, ",\n{\"ph\":");
    stream_text(stream, phase);
    stream_text(stream, ",\"pid\":");
    stream_integer(stream, (int64_t)map_get(&out->pids, tid));
    stream_text(stream, ",\"tid\":");
    stream_integer(stream, tid);
    stream_text(stream, ",\"ts\":");
    stream_fixed(stream, start_ns / 1000, 3);
    if (phase[1] == 'X') {
        stream_text(stream, ",\"dur\":");
        stream_fixed(stream, (whole_ns(out, to) - start_ns) / 1000, 3);
    }
    stream_text(stream, ",\"name\":\"");
}

static void put_point_name(struct perfetto *out, uint16_t name)
{
    while (out->names.count <= name) {
        const char *text = names_text(out->catalog->names, (uint32_t)out->names.count);
        MUST(ARRAY_PUSH(out->names, escape_text(text, strlen(text), &json_escapes)));
    }
    stream_text(&out->stream, out->names.items[name]);
}

static void put_id(struct perfetto *out, int64_t id)
{
    stream_text(&out->stream, "\",\"id\":");
    stream_integer(&out->stream, id);
}

static void put_track_name(struct perfetto *out, const char *what, uint32_t tid, const char *name)
{
    put_head(out, "\"M\"", tid, out->catalog->origin_ticks, 0);
    stream_text(&out->stream, what);
    stream_text(&out->stream, "\",\"args\":{\"name\":");
    stream_json_string(&out->stream, name, strlen(name));
    stream_text(&out->stream, "}}");
}

static void put_os_events(struct perfetto *out, struct record record)
{
    static const char *const names[OS_KIND_COUNT] = {"watched", "unwatched", "preempted",
                                                     "blocked", "running",   "page_fault"};
    const uint32_t tid = catalog_thread(out->catalog, record.events.thread).tid;
    for (struct os_event event = {0}; os_next(&record, &event);) {
        if (!is_shown(out, event.ticks, event.ticks))
            continue;
        put_head(out, "\"i\",\"s\":\"t\",\"cat\":\"os\"", tid, event.ticks, 0);
        stream_text(&out->stream, names[event.kind]);
        stream_text(&out->stream, "\",\"args\":{\"cpu\":");
        stream_integer(&out->stream, event.cpu);
        stream_text(&out->stream, "}}");
    }
}

int perfetto_add_record(struct perfetto *out, const struct catalog *catalog,
                        const struct record *record)
{
    out->catalog = catalog;
    if (record->type == RECORD_OS)
        put_os_events(out, *record);
    if (record->type == RECORD_THREAD) {
        const struct catalog_process process = catalog_process(catalog, record->thread.process);
        const uint32_t tid = (uint32_t)record->thread.tid;
        if (process.pid)
            MUST(map_put(&out->pids, tid, process.pid));
        put_track_name(out, "process_name", tid, process.name ?: "");
        put_track_name(out, "thread_name", tid, record->name);
    }
    return out->stream.failed;
}

static void put_segment(struct perfetto *out, const struct timeline *timeline, uint32_t at)
{
    struct stream *stream = &out->stream;
    const struct point *from = &timeline->points[at - 1], *to = from + 1;
    put_head(out, "\"X\"", to->tid, from->ticks, to->ticks);
    put_point_name(out, from->name);
    stream_text(stream, " -> ");
    put_point_name(out, to->name);
    stream_text(stream, "\",\"args\":{\"txn\":");
    stream_integer(stream, (int64_t)timeline->id);
    for (int i = 0; i < kinds[to->kind].data_values; i++) {
        stream_text(stream, i ? ",\"data2\":" : ",\"data1\":");
        stream_integer(stream, to->data[i]);
    }
    if (to->kind == KIND_TAG) {
        stream_text(stream, ",\"tag\":");
        stream_json_string(stream, to->tag, strnlen(to->tag, TAG_BYTES));
    }
    for (uint32_t i = 0; i < out->catalog->counter_count; i++) {
        if (timeline_row(timeline, at)[i] == COUNTER_NONE)
            continue;
        stream_char(stream, ',');
        stream_json_string(stream, out->catalog->counters[i], strlen(out->catalog->counters[i]));
        stream_char(stream, ':');
        stream_integer(stream, timeline_row(timeline, at)[i]);
    }
    stream_text(stream, "}}");
}

/* A flow's end binds to a slice, so each gets one of no length. */
static void put_flow_end(struct perfetto *out, const char *phase, const struct point *point)
{
    put_head(out, "\"X\",\"cat\":\"handoff\"", point->tid, point->ticks, point->ticks);
    put_point_name(out, point->name);
    stream_text(&out->stream, "\"}");
    put_head(out, phase, point->tid, point->ticks, 0);
    stream_text(&out->stream, "handoff");
    put_id(out, out->flows);
    stream_char(&out->stream, '}');
}

int perfetto_add_timeline(struct perfetto *out, const struct timeline *timeline,
                          const char *category)
{
    const struct point *first = timeline->points, *last = first + timeline->count - 1;
    if (!is_shown(out, first->ticks, last->ticks))
        return 0;
    put_head(out, "\"b\",\"cat\":\"txn\"", first->tid, first->ticks, 0);
    put_point_name(out, first->name);
    put_id(out, (int64_t)timeline->id);
    if (*category) {
        stream_text(&out->stream, ",\"args\":{\"category\":");
        stream_json_string(&out->stream, category, strlen(category));
        stream_char(&out->stream, '}');
    }
    stream_char(&out->stream, '}');
    for (const struct point *to = first + 1; to <= last; to++) {
        if (to->waited || to->tid != to[-1].tid) {
            out->flows++;
            put_flow_end(out, "\"s\",\"cat\":\"handoff\"", to - 1);
            put_flow_end(out, "\"f\",\"bp\":\"e\",\"cat\":\"handoff\"", to);
        } else if (to[-1].kind != KIND_ARRIVED) { /* the thread did other work until then */
            put_segment(out, timeline, (uint32_t)(to - first));
        }
    }
    put_head(out, "\"e\",\"cat\":\"txn\"", first->tid, last->ticks, 0);
    put_point_name(out, first->name);
    put_id(out, (int64_t)timeline->id);
    stream_char(&out->stream, '}');
    return out->stream.failed;
}

static void put_region(void *context, const struct catalog *catalog, const struct invocation *call)
{
    struct perfetto *out = context;
    if (!call || !is_shown(out, call->begin_ticks, call->end_ticks))
        return;
    const char *name = catalog->probes.items[call->probe].source.name;
    put_head(out, "\"X\"", call->tid, call->begin_ticks, call->end_ticks);
    char *escaped = escape_text(name, strlen(name), &json_escapes);
    stream_text(&out->stream, escaped);
    free(escaped);
    stream_text(&out->stream, "\"}");
}

int perfetto_add_regions(struct perfetto *out, const char *path, struct error *error)
{
    bool any = false;
    ARRAY_EACH (probe, out->catalog->probes)
        any |= probe->hits && kind_is_scope(probe->source.kind);
    struct profile profile = {0};
    const struct trace_profile_options options = {.observer = put_region, .context = out};
    const int status = any ? profile_from_trace_with(&profile, path, &options, error) : 0;
    profile_free(&profile);
    return status;
}

void perfetto_close(struct perfetto *out, bool whole)
{
    if (whole) {
        stream_text(&out->stream, "\n]}\n");
        stream_flush(&out->stream);
    }
    ARRAY_EACH (name, out->names)
        free(*name);
    free(out->names.items);
    map_free(&out->pids);
}
