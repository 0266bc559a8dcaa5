#include "session/collector.h"

static void define(struct collector *collector, uint32_t id, const struct probe *probe,
                   enum probe_kind kind)
{
    collector->payloads[id] = kinds[kind].words;
    collector->sizes[id] =
        (uint8_t)(1 + kinds[kind].words + collector->pool.settings.counter_count);
    collector_write(collector, &(struct record){RECORD_PROBE, .probe = {id, kind, probe->line},
                                                .texts = {probe->name, probe->file, probe->function,
                                                          probe->module}});
}

static bool learn_site(struct collector *collector, uint16_t id)
{
    uint8_t packed[PROBE_PACKED_MAX];
    struct probe probe;
    if (collector->sizes[id] || !pool_definition(&collector->pool, id, packed, &probe))
        return false;
    collector->totals.probes++;
    define(collector, id, &probe, probe.kind);
    if (kind_is_scope(probe.kind) && !collector->sizes[id + 1])
        define(collector, id + 1u, &probe, probe.kind + 1);
    return true;
}

bool definitions_learn(struct collector *collector, uint16_t id)
{
    if (!collector->sizes[id] && !learn_site(collector, id))
        learn_site(collector, (uint16_t)(id - 1)); /* it may be a region's end */
    return collector->sizes[id];
}

void definitions_write_states(struct collector *collector)
{
    const struct pool *pool = &collector->pool;
    const uint32_t changes = pool->header->state_changes;
    if (changes == collector->state_changes)
        return;
    collector->state_changes = changes;
    const uint32_t next_id = pool->header->next_id;
    for (uint32_t id = 1; id < MIN(next_id, PROBE_ID_MAX); id++) {
        const uint8_t state = pool->probes->states[id];
        if (state == collector->states[id] || !definitions_learn(collector, (uint16_t)id))
            continue;
        collector->states[id] = state;
        collector->totals.enabled_probes += state == ID_ON && !collector->was_enabled[id];
        collector->was_enabled[id] |= state == ID_ON;
        collector_write(collector, &(struct record){RECORD_STATE, .state = {id, state == ID_ON,
                                                                            collector->now_ticks}});
    }
}

static void write_toggle(struct collector *collector, const struct process *process, int64_t from,
                         int64_t to)
{
    from = MIN(MAX(from, 0), TICKS_MAX);
    to = to == TOGGLE_UNFINISHED ? to : MIN(MAX(to, from), TICKS_MAX);
    collector_write(collector,
                    &(struct record){RECORD_TOGGLE, .toggle = {process->serial, from, to}});
}

void definitions_write_toggles(struct collector *collector, struct process *process)
{
    struct pool_process *shared = cell_process(&collector->pool, process->cell);
    /* [toggle] */
    const uint32_t ended = shared->toggles_ended, begun = shared->toggles_begun;
    if (ended == process->toggles_done && begun == process->toggles_told)
        return;
    struct {
        int64_t from, to;
    } spans[POOL_TOGGLES];
    for (size_t i = 0; i < POOL_TOGGLES; i++) {
        spans[i].from = shared->toggles[i].from_ticks;
        spans[i].to = shared->toggles[i].to_ticks;
    }
    if (shared->toggles_begun - process->toggles_done >= POOL_TOGGLES ||
        ended - process->toggles_done >= POOL_TOGGLES) {
        /* There were more than it keeps: all the time since the last look is in doubt. */
        write_toggle(collector, process, collector->previous_ticks,
                     clock_read(collector->timebase.source));
    } else {
        for (uint32_t i = process->toggles_done; i != ended; i++)
            write_toggle(collector, process, spans[i % POOL_TOGGLES].from,
                         spans[i % POOL_TOGGLES].to);
    }
    if (begun != ended)
        write_toggle(collector, process, spans[ended % POOL_TOGGLES].from, TOGGLE_UNFINISHED);
    process->toggles_done = ended;
    process->toggles_told = begun;
}
