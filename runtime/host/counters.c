/* Groups take turns by the clock, so that the threads of one transaction mostly agree. A thread
 * changes its group just after a transaction ends, where the system calls delay nothing that is
 * measured. One that only hands transactions on does so just before its next. */
#include "runtime/host/counters.h"

#include "runtime/host/allocator.h"

ptrdiff_t counters_offsets[COUNTER_SOURCE_COUNT];

void counters_attach(const struct pool *pool)
{
    const struct counter_setup *setup = &pool->settings.counters;
    if (setup->pmu_mask)
        meters_prepare();
    EACH_COLUMN (column, setup->allocator_mask) {
        const enum counter_source source = setup->sources[column];
        counters_offsets[source] = allocator_find(source);
        if (!counters_offsets[source])
            pool->header->uncounted |= UINT32_C(1) << column;
    }
}

/* The first turn starts with the recording's first probe, so that a short run has the first group.
 */
static uint32_t group_at(struct counters *counters, const struct pool *pool, int64_t ticks)
{
    const struct counter_setup *setup = &pool->settings.counters;
    int64_t origin = 0;
    if (atomic_compare_exchange_strong(&pool->header->first_turn_ticks, &origin, ticks))
        origin = ticks;
    const uint64_t since = ticks > origin ? (uint64_t)ticks - (uint64_t)origin : 0;
    const uint64_t turn = since / setup->turn_ticks;
    counters->turn_ends_ticks = ticks + (int64_t)(setup->turn_ticks - since % setup->turn_ticks);
    return setup->groups[turn % setup->group_count];
}

void counters_start(struct counters *counters, uint64_t word, int64_t ticks)
{
    const uint32_t members = group_at(counters, gate_pool(word), ticks);
    counters->regions = counters->scope_level = 0;
    counters->is_open = counters->saw_end = false;
    entry_call((long)&counters->meter, (long)word, members, 0, (void (*)(void))meter_start);
    counters->word = word;
}

static void turn(struct counters *counters, uint64_t word, int64_t ticks)
{
    if (ticks < counters->turn_ends_ticks || !counters->meter)
        return;
    const uint32_t members = group_at(counters, gate_pool(word), ticks);
    if (members != counters->meter->group.members)
        entry_call((long)counters->meter, (long)word, members, 0, (void (*)(void))meter_turn);
}

void counters_before_point(struct counters *counters, uint64_t word, enum probe_kind kind,
                           int64_t ticks)
{
    counters->regions += kind_is_scope(kind);
    if (counters->scope_level || !(kind_is_begin(kind) || kind == KIND_RESUME))
        return;
    /* A TXN_SCOPE nests in what is open; the others abandon it. */
    const bool nests = kind == KIND_TXN_SCOPE;
    if (!counters->saw_end && !(nests && counters->is_open))
        turn(counters, word, ticks);
    counters->saw_end = false;
    counters->is_open |= !nests;
    counters->scope_level = nests ? counters->regions : 0;
}

/* A stub does not say which kind of region it ends. */
void counters_after_point(struct counters *counters, uint64_t word, enum probe_kind kind,
                          int64_t ticks)
{
    bool ends = kind == KIND_END || kind == KIND_CANCEL;
    if (kind_is_scope_end(kind) && counters->regions) {
        ends = counters->scope_level == counters->regions--;
        counters->scope_level = ends ? 0 : counters->scope_level;
    } else if (!counters->scope_level && (ends || (kind_is_handoff(kind) && kind != KIND_RESUME))) {
        counters->is_open = false;
    }
    if (counters->scope_level || counters->is_open)
        return;
    counters->saw_end |= ends;
    if (ends || (kind_is_scope_end(kind) && !counters->regions))
        turn(counters, word, ticks);
}
