#include "timeline/os_state.h"

#include <string.h>

bool os_state_take(struct os_state *os, const struct record *record)
{
    if (os->next) {
        os->events.count -= os->next;
        memmove(os->events.items, os->events.items + os->next,
                os->events.count * sizeof(struct os_event));
        os->next = 0;
    }
    struct record rest = *record;
    for (struct os_event event = {0}; os_next(&rest, &event);)
        if (!ARRAY_PUSH(os->events, event))
            return false;
    return true;
}

static void apply(struct os_state *os, const struct os_event *event)
{
    switch (event->kind) {
    case OS_WATCHED:
    case OS_UNWATCHED:
        os->watched = event->kind == OS_WATCHED;
        os->was_unwatched |= !os->watched;
        os->has_cpu = false;
        os->last.kind = OS_RUNNING;
        return;
    case OS_FAULT:
        os->totals[OS_FAULTS]++;
        return;
    case OS_RUNNING:
        if (os->last.kind == OS_PREEMPTED || os->last.kind == OS_BLOCKED) {
            int64_t *total =
                &os->totals[os->last.kind == OS_BLOCKED ? OS_BLOCKED_TICKS : OS_PREEMPTED_TICKS];
            *total = MIN(*total + MAX(event->ticks - os->last.ticks, 0), TICKS_MAX);
        }
        os->totals[OS_MIGRATIONS] += os->has_cpu && os->last.cpu != event->cpu;
        break;
    default:
        os->totals[OS_SWITCHES]++;
    }
    os->last = *event;
    os->has_cpu = true;
}

void os_state_advance(struct os_state *os, int64_t ticks)
{
    while (os->next < os->events.count && os->events.items[os->next].ticks <= ticks)
        apply(os, &os->events.items[os->next++]);
}

int64_t os_state_read(struct os_state *os, int64_t ticks, int64_t *columns)
{
    os_state_advance(os, ticks);
    /* A thread that fires a probe is running: its switch back in is late only by rounding. */
    if (UNLIKELY(os->last.kind == OS_PREEMPTED || os->last.kind == OS_BLOCKED) &&
        os->next < os->events.count && os->events.items[os->next].kind == OS_RUNNING &&
        ticks - os->last.ticks > os->events.items[os->next].ticks - ticks)
        apply(os, &os->events.items[os->next++]);
    if (LIKELY(os->watched && !os->was_unwatched))
        memcpy(columns, os->totals, sizeof(os->totals));
    else
        for (size_t i = 0; i < OS_COLUMN_COUNT; i++)
            columns[i] = COUNTER_NONE;
    const bool steady =
        !os->was_unwatched && os->last.kind != OS_PREEMPTED && os->last.kind != OS_BLOCKED;
    os->was_unwatched = false;
    return !steady                       ? ticks
           : os->next < os->events.count ? os->events.items[os->next].ticks
                                         : INT64_MAX;
}
