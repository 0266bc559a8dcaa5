#include "trace/os.h"

#include "trace/varint.h"

enum { KIND_BITS = 3 };

void os_encode(const struct os_event *events, size_t count, uint8_t *out, struct record *record)
{
    record->blob = out;
    record->events.count = (int64_t)count;
    for (size_t i = 0; i < count; i++) {
        out = varint_put(out, zigzag(events[i].ticks - (i ? events[i - 1].ticks : 0)));
        out = varint_put(out, (uint64_t)events[i].cpu << KIND_BITS | events[i].kind);
    }
    record->blob_bytes = (size_t)(out - record->blob);
}

bool os_next(struct record *record, struct os_event *event)
{
    if (!record->blob_bytes)
        return false;
    const uint8_t *end = record->blob + record->blob_bytes;
    uint64_t step, what;
    const uint8_t *next = varint_get(varint_get(record->blob, end, &step), end, &what);
    const uint64_t ticks = (uint64_t)event->ticks + (uint64_t)unzigzag(step);
    if (!next || ticks > TICKS_MAX || what % (1 << KIND_BITS) >= OS_KIND_COUNT)
        return false;
    *event =
        (struct os_event){(int64_t)ticks, what % (1 << KIND_BITS), (uint32_t)(what >> KIND_BITS)};
    record->blob = next;
    record->blob_bytes = (size_t)(end - next);
    return true;
}
