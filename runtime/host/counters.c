/* Groups take turns by the clock, so that the threads of one transaction mostly agree. A thread
 * changes its group just after a transaction ends, where the system calls delay nothing that is
 * measured. One that only hands transactions on does so just before its next. */
#include "runtime/host/counters.h"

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

static bool find_loads(struct counters *counters, const struct pool_settings *settings)
{
    const uint32_t count = settings->counter_count;
    bool are_all = count && count <= COUNT_OF(counters->loads) &&
                   settings->counters.allocator_mask == (1u << count) - 1;
    for (size_t i = 0; i < count && are_all; i++) {
        const ptrdiff_t offset = counters_offsets[settings->counters.sources[i]];
        counters->loads[i] = (const void *)((const char *)__builtin_thread_pointer() + offset);
        are_all = offset;
    }
    return are_all;
}

void counters_start(struct counters *counters, uint64_t word, int64_t ticks)
{
    const struct pool_settings *settings = &gate_pool(word)->settings;
    counters->regions = counters->scope_level = 0;
    counters->is_open = counters->saw_end = false;
    if (settings->counters.pmu_mask)
        entry_call((long)&counters->meter, (long)word, group_at(counters, gate_pool(word), ticks),
                   0, (void (*)(void))meter_start);
    counters->count = settings->counter_count;
    counters->pmu_mask = settings->counters.pmu_mask;
    const bool is_one_group = settings->counters.group_count == 1 &&
                              counters->pmu_mask == (UINT64_C(1) << counters->count) - 1;
    const bool is_short =
        !(settings->fence | settings->clock) && (is_one_group || find_loads(counters, settings));
    atomic_signal_fence(memory_order_release);
    counters->short_word = is_short ? word : 1;
    counters->word = word;
}

void counters_turn(struct counters *counters, uint64_t word, int64_t ticks)
{
    if (ticks < counters->turn_ends_ticks || !counters->meter)
        return;
    const uint32_t members = group_at(counters, gate_pool(word), ticks);
    if (members != counters->meter->group.members)
        entry_call((long)counters->meter, (long)word, members, 0, (void (*)(void))meter_turn);
}

static enum chance follow_start(struct counters *counters, enum probe_kind kind)
{
    /* A TXN_SCOPE nests in what is open; the others abandon it. */
    const bool nests = kind == KIND_TXN_SCOPE;
    const bool is_due = !counters->saw_end && !(nests && counters->is_open);
    counters->saw_end = false;
    counters->is_open |= !nests;
    counters->scope_level = nests ? counters->regions : 0;
    return is_due ? CHANCE_BEFORE : CHANCE_NONE;
}

/* A stub does not say which kind of region it ends. */
enum chance counters_follow(struct counters *counters, enum probe_kind kind)
{
    counters->regions += kind_is_scope(kind);
    if (kind_is_begin(kind) || kind == KIND_RESUME)
        return counters->scope_level ? CHANCE_NONE : follow_start(counters, kind);
    bool ends = kind == KIND_END || kind == KIND_CANCEL;
    if (kind_is_scope_end(kind) && counters->regions) {
        ends = counters->scope_level == counters->regions--;
        counters->scope_level = ends ? 0 : counters->scope_level;
    } else if (!counters->scope_level && (ends || kind_is_handoff(kind))) {
        counters->is_open = false;
    }
    if (counters->scope_level || counters->is_open)
        return CHANCE_NONE;
    counters->saw_end |= ends;
    return ends || (kind_is_scope_end(kind) && !counters->regions) ? CHANCE_AFTER : CHANCE_NONE;
}
