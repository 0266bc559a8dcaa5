#include "timeline/timeline_codec.h"

#include <errno.h>

#include "timeline/engine.h"

/* The low bits of a point's first varint. The rest are its probe's id. */
enum { WAITED = 1, OS_STORED = 2, OS_UNKNOWN = 4, MARK_BITS = 3, TID_MAX = (1 << 24) - 1 };

uint8_t *timeline_put_head(struct timeline_head head, struct timeline_head before, uint8_t *out)
{
    out = varint_put(out, zigzag(head.end_ticks - before.end_ticks));
    out = varint_put(out, zigzag((int64_t)head.pid - before.pid));
    return varint_put(out, zigzag((int64_t)head.tid - before.tid));
}

static inline uint8_t *put_deltas(uint8_t *out, const int64_t *deltas, size_t count)
{
    for (size_t i = 0; i < count; i++)
        out = varint_put(out, deltas[i] == COUNTER_NONE ? 0 : (uint64_t)deltas[i] + 1);
    return out;
}

/* Most segments met nothing of the kernel's. */
static inline unsigned os_mark(const int64_t *os)
{
    if (LIKELY(!(os[OS_PREEMPTED_TICKS] | os[OS_BLOCKED_TICKS] | os[OS_SWITCHES] |
                 os[OS_MIGRATIONS] | os[OS_FAULTS])))
        return 0;
    for (size_t i = 0; i < OS_COLUMN_COUNT; i++)
        if (os[i] != COUNTER_NONE)
            return OS_STORED;
    return OS_UNKNOWN;
}

static inline uint8_t *put_payload(uint8_t *restrict out, const struct point *point, unsigned words)
{
    if (words > 0)
        out = varint_put(out, zigzag(point->data[0]));
    return words > 1 ? varint_put(out, zigzag(point->data[1])) : out;
}

ALWAYS_INLINE uint8_t *put_segments(const struct timeline *timeline, size_t counters,
                                    uint8_t *restrict out)
{
    const size_t columns = counters + OS_COLUMN_COUNT;
    const struct point *point = timeline->points, *end = point + timeline->count;
    for (const int64_t *row = timeline->deltas; ++point < end;) {
        row += columns;
        const unsigned mark = point->waited ? WAITED : os_mark(row + counters);
        out = varint_put(out, (uint64_t)point->probe << MARK_BITS | mark);
        out = varint_put(out, (uint64_t)(point->ticks - point[-1].ticks));
        out = put_payload(out, point, kinds[point->kind].words);
        if (mark == WAITED)
            out = varint_put(out, zigzag((int64_t)point->tid - point[-1].tid));
        else if (counters || mark == OS_STORED)
            out = put_deltas(out, row, mark == OS_STORED ? columns : counters);
    }
    return out;
}

uint8_t *timeline_put_body(const struct timeline *timeline, uint8_t *restrict out)
{
    const size_t counters = timeline->catalog->counter_count;
    const struct point *first = timeline->points;
    const bool is_arrival = first->kind == KIND_ARRIVED;
    out = varint_put(out, (uint64_t)timeline->count << 1 | is_arrival);
    out = varint_put(out, (uint64_t)first->probe << MARK_BITS);
    out = put_payload(out, first, kinds[is_arrival ? KIND_BEGIN_AT : first->kind].words);
    /* The constant makes a shorter loop of the usual case. */
    return counters ? put_segments(timeline, counters, out) : put_segments(timeline, 0, out);
}

struct cursor {
    const uint8_t *at, *end; /* `at` is NULL after a failure */
};

static uint64_t get(struct cursor *in, uint64_t most)
{
    uint64_t value = 0;
    in->at = varint_get(in->at, in->end, &value);
    if (value > most)
        in->at = NULL;
    return in->at ? value : 0;
}

/* A value from 0 to `most`, which is stored as its difference from `before`. */
static int64_t get_changed(struct cursor *in, int64_t before, uint64_t most)
{
    const uint64_t value = (uint64_t)before + (uint64_t)unzigzag(get(in, UINT64_MAX));
    if (value > most)
        in->at = NULL;
    return in->at ? (int64_t)value : 0;
}

static void get_row(struct timeline_decoder *decoder, struct cursor *in, size_t index,
                    uint64_t mark)
{
    const size_t counters = decoder->catalog->counter_count, columns = decoder->timeline.columns;
    const bool is_blank = !index || (mark & WAITED);
    for (size_t i = 0; i < counters + OS_COLUMN_COUNT; i++) {
        const bool is_stored = !is_blank && (i < counters || (mark & OS_STORED));
        const uint64_t code = is_stored ? get(in, INT64_MAX) : !is_blank && !(mark & OS_UNKNOWN);
        if (i < columns)
            decoder->deltas.items[index * columns + i] = code ? (int64_t)code - 1 : COUNTER_NONE;
    }
}

/* Its ticks count from the first point. */
static int get_point(struct timeline_decoder *decoder, struct cursor *in, size_t index,
                     bool is_arrival)
{
    const uint64_t mark = get(in, ((UINT16_MAX + 1) << MARK_BITS) - 1);
    const uint16_t id = (uint16_t)(mark >> MARK_BITS);
    const struct catalog *catalog = decoder->catalog;
    /* Without its definition, there is no telling how long the point is. */
    if (id >= catalog->probes.count || catalog->probes.items[id].source.kind == KIND_UNKNOWN)
        return -EBADMSG;
    const struct catalog_probe *probe = &catalog->probes.items[id];
    if (is_arrival && probe->source.kind != KIND_BEGIN_AT)
        return -EBADMSG;
    struct point *point = &decoder->points.items[index];
    *point = (struct point){.probe = id,
                            .name = is_arrival ? probe->arrived : probe->name,
                            .kind = is_arrival ? KIND_ARRIVED : probe->source.kind,
                            .waited = index && (mark & WAITED),
                            .tid = index ? point[-1].tid : decoder->head.tid};
    if (index)
        point->ticks = point[-1].ticks + (int64_t)get(in, (uint64_t)(TICKS_MAX - point[-1].ticks));
    for (unsigned word = 0; word < kinds[probe->source.kind].words; word++)
        point->data[word] = unzigzag(get(in, UINT64_MAX));
    if (point->waited)
        point->tid = (uint32_t)get_changed(in, point->tid, TID_MAX);
    get_row(decoder, in, index, mark);
    return in->at ? 0 : -EBADMSG;
}

static int get_timeline(struct timeline_decoder *decoder, struct cursor *in)
{
    struct timeline_head *head = &decoder->head;
    head->end_ticks = get_changed(in, head->end_ticks, TICKS_MAX);
    head->pid = (uint32_t)get_changed(in, head->pid, UINT32_MAX);
    head->tid = (uint32_t)get_changed(in, head->tid, TID_MAX);
    const uint64_t shape = get(in, (uint64_t)ENGINE_POINTS_MAX << 1 | 1);
    const size_t count = shape >> 1;
    struct timeline *timeline = &decoder->timeline;
    if (!in->at || count < 2 || count > (size_t)(in->end - in->at))
        return -EBADMSG;
    if (!ARRAY_RESERVE(decoder->points, count) ||
        !ARRAY_RESERVE(decoder->deltas, count * timeline->columns))
        return -ENOMEM;
    for (size_t i = 0; i < count; i++)
        if (get_point(decoder, in, i, !i && (shape & 1)) < 0)
            return -EBADMSG;
    struct point *points = decoder->points.items;
    const int64_t start_ticks = head->end_ticks - points[count - 1].ticks;
    for (size_t i = 0; i < count; i++)
        points[i].ticks += start_ticks;
    timeline->pid = head->pid;
    timeline->count = (uint32_t)count;
    timeline->points = points;
    timeline->deltas = decoder->deltas.items;
    return 0;
}

int timelines_decode(struct timeline_decoder *decoder, const struct record *record,
                     uint64_t *last_id, timeline_handler handler, void *context)
{
    decoder->head = (struct timeline_head){0};
    decoder->timeline = (struct timeline){.catalog = decoder->catalog,
                                          .columns = decoder->catalog->counter_count +
                                                     (decoder->os ? OS_COLUMN_COUNT : 0)};
    struct cursor in = {record->blob, record->blob + record->blob_bytes};
    int status = 0;
    while (!status && in.at != in.end) {
        status = get_timeline(decoder, &in);
        if (status)
            break;
        decoder->timeline.id = ++*last_id;
        status = handler(context, &decoder->timeline);
    }
    return status;
}

void timeline_decoder_free(struct timeline_decoder *decoder)
{
    free(decoder->points.items);
    free(decoder->deltas.items);
    *decoder = (struct timeline_decoder){0};
}
