#include "formats/perfetto_event.h"

#include "base/must.h"
#include "formats/escape.h"

enum { NUMBER_DECIMALS = 6 };

static void track_place(struct perfetto_track *track, uint32_t pid)
{
    char head[64];
    const int length =
        snprintf(head, sizeof(head), ",\"pid\":%u,\"tid\":%u,\"ts\":", pid, track->tid);
    free(track->head.text);
    track->head = phrase_of(head, (size_t)length);
}

struct perfetto_track *track_find(struct perfetto *out, uint32_t tid)
{
    out->track = map_pointer(&out->tracks, tid);
    if (!out->track) {
        out->track = MUST(calloc(1, sizeof(*out->track)));
        out->track->tid = tid;
        track_place(out->track, 0);
        MUST(map_put(&out->tracks, tid, (uintptr_t)out->track));
    }
    return out->track;
}

static void put_track_name(struct perfetto *out, const char *what, uint32_t tid, const char *name)
{
    char *at = stpcpy(event_open_at(out, "\"M\"", tid, out->catalog->origin_ticks), what);
    stream_commit(&out->stream, PUT(at, "\",\"args\":{\"name\":"));
    stream_json_string(&out->stream, name, strlen(name));
    stream_text(&out->stream, "}}");
}

void track_describe(struct perfetto *out, const struct record *thread)
{
    const struct catalog_process process = catalog_process(out->catalog, thread->thread.process);
    const uint32_t tid = (uint32_t)thread->thread.tid;
    track_place(track_of(out, tid), process.pid);
    put_track_name(out, "process_name", tid, process.name);
    put_track_name(out, "thread_name", tid, thread->name);
}

void event_learn_names(struct perfetto *out)
{
    const struct names *names = out->catalog->names;
    while (out->names.count < names->texts.count)
        MUST(ARRAY_PUSH(out->names, phrase_escaped(names_text(names, (uint32_t)out->names.count),
                                                   &json_escapes)));
    while (out->counters.count < out->catalog->counter_count)
        MUST(ARRAY_PUSH(out->counters, phrase_escaped(out->catalog->counters[out->counters.count],
                                                      &json_escapes)));
}

static void put_key(struct stream *stream, char *at, const char *key)
{
    stream_commit(stream, PUT(at, ","));
    stream_json_string(stream, key, strlen(key));
    stream_char(stream, ':');
}

char *event_text(struct perfetto *out, char *at, const char *key, const char *text, size_t length)
{
    put_key(&out->stream, at, key);
    stream_json_string(&out->stream, text, length);
    return stream_room(&out->stream, EVENT_ROOM);
}

char *event_number(struct perfetto *out, char *at, const char *key, double value)
{
    if (!isfinite(value))
        return at;
    put_key(&out->stream, at, key);
    stream_fixed(&out->stream, value, NUMBER_DECIMALS);
    return stream_room(&out->stream, EVENT_ROOM);
}

char *event_point_values(struct perfetto *out, char *at, const struct point *point)
{
    if (kinds[point->kind].data_values > 0)
        at = digits_integer(PUT(at, ",\"data1\":"), point->data[0]);
    if (kinds[point->kind].data_values > 1)
        at = digits_integer(PUT(at, ",\"data2\":"), point->data[1]);
    if (point->kind == KIND_TAG)
        at = event_text(out, at, "tag", point->tag, strnlen(point->tag, TAG_BYTES));
    return at;
}
