/* The parts of an event. Private to the Perfetto export.
 *
 * event_open() gives a place in the stream with room for one event's numbers, short names and fixed
 * text. Each part is written there and returns the next place, and event_close() commits them. */
#pragma once

#include "formats/digits.h"
#include "formats/perfetto.h"

enum { EVENT_ROOM = 512 };

#define PUT(at, literal) ((char *)mempcpy(at, literal, sizeof(literal) - 1))

/* A thread's track, which is in process 0 until the trace says otherwise. */
struct perfetto_track *track_find(struct perfetto *out, uint32_t tid);

static inline struct perfetto_track *track_of(struct perfetto *out, uint32_t tid)
{
    return LIKELY(out->track && out->track->tid == tid) ? out->track : track_find(out, tid);
}

static inline bool ranges_meet(struct tick_range a, struct tick_range b)
{
    return a.to >= b.from && a.from <= b.to;
}

/* Both ends of a slice are rounded alike, so that slices nest exactly. Perfetto drops events from
 * before time 0, such as an early arrival. */
static inline uint64_t event_ns(const struct perfetto *out, int64_t ticks)
{
    const double ns = catalog_ns(out->catalog, out->catalog->origin_ticks, ticks);
    return ns > 0 ? (uint64_t)llrint(MIN(ns, 0x1p62)) : 0;
}

/* `phase` is the value of "ph", and any fixed fields. It ends inside the name's quotes. */
ALWAYS_INLINE char *event_open(struct perfetto *out, const char *phase, uint32_t tid,
                               struct tick_range ticks)
{
    const struct phrase head = track_of(out, tid)->head;
    const uint64_t start_ns = event_ns(out, ticks.from);
    char *at =
        mempcpy(PUT(stream_room(&out->stream, EVENT_ROOM), ",\n{\"ph\":"), phase, strlen(phase));
    at = digits_thousandths(stream_phrase(&out->stream, at, EVENT_ROOM, head), start_ns);
    if (phase[1] == 'X')
        at = digits_thousandths(PUT(at, ",\"dur\":"), event_ns(out, ticks.to) - start_ns);
    return PUT(at, ",\"name\":\"");
}

ALWAYS_INLINE char *event_open_at(struct perfetto *out, const char *phase, uint32_t tid,
                                  int64_t ticks)
{
    return event_open(out, phase, tid, (struct tick_range){ticks, ticks});
}

ALWAYS_INLINE char *event_point_name(struct perfetto *out, char *at, const struct point *point)
{
    return stream_phrase(&out->stream, at, EVENT_ROOM, out->names.items[point->name]);
}

/* `tail` closes whatever is open. */
ALWAYS_INLINE void event_close(struct perfetto *out, char *at, const char *tail)
{
    stream_commit(&out->stream, mempcpy(at, tail, strlen(tail)));
}

/* Escapes any names that are new. Call it before opening an event that has one. */
void event_learn_names(struct perfetto *out);
/* Adds a point's values or tag to arguments that already have a member. */
char *event_point_values(struct perfetto *out, char *at, const struct point *point);
/* Adds a member to an object that already has one, with text from any bytes. */
char *event_text(struct perfetto *out, char *at, const char *key, const char *text, size_t length);
/* The same with a number, unless that is NaN. */
char *event_number(struct perfetto *out, char *at, const char *key, double value);
/* Gives a thread its process, and both their names. */
void track_describe(struct perfetto *out, const struct record *thread);
