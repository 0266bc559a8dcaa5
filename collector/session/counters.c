#include "session/counters.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "runtime/counter_kernel.h"

enum { TURN_NS = 23000000 /* in step with no round period */, COST_ROUNDS = 9, COST_READS = 16 };

int counters_plan(const char *list, struct counter_plan *plan, struct error *error)
{
    const struct cpu cpu = cpu_this();
    const int status = plan_make(&cpu, list, plan, error);
    if (status == 0 && !plan->count)
        return error_set(error, EINVAL, "name a counter; 'nanolap events' lists them");
    if (status == 0)
        return plan_try(plan, error);
    /* With no PMU, advice on how to fit it would mislead. */
    struct counter_plan cycles;
    struct error obstacle;
    if ((status == -ENOSPC || strcasestr(list, "topdown")) &&
        plan_make(&cpu, "cycles", &cycles, &obstacle) == 0) {
        snprintf(cycles.counters->name, sizeof(cycles.counters->name), "%s",
                 status == -ENOSPC ? "these counters" : "topdown");
        if (plan_try(&cycles, &obstacle) == -ENODEV) {
            *error = obstacle;
            return -ENODEV;
        }
    }
    return status;
}

int counters_check(const struct counter_plan *plan, const struct pool *pool, struct error *error)
{
    EACH_COLUMN (column, pool->header->uncounted & pool->settings.counters.allocator_mask)
        return error_set(error, ENOTSUP,
                         "cannot count %s in a process whose allocator keeps no such count. Start "
                         "it with LD_PRELOAD=libnanolap-alloc.so, or with jemalloc for bytes; "
                         "neither reaches a linked-in allocator or a sanitizer's.",
                         plan->counters[column].name);
    return 0;
}

int counters_review(const struct counter_plan *plan, const struct pool *pool, struct error *error)
{
    const int cause = (int)pool->header->counter_errno;
    char text[128];
    if (!cause)
        return counters_check(plan, pool, error);
    return error_set(error, EIO, "some threads have no hardware counters: %s",
                     cause == EBUSY ? "they were off the PMU. Another profiler may hold it, or the "
                                      "threads ran on another kind of core."
                                    : access_obstacle(cause, text, sizeof(text)));
}

static enum counter_source source_of(const struct event_code *code)
{
    static const enum counter_source sources[] = {[SOURCE_HARDWARE] = COUNTER_PMU,
                                                  [SOURCE_CONTEXT_SWITCHES] = COUNTER_SWITCHES,
                                                  [SOURCE_ALLOCATED_BYTES] =
                                                      COUNTER_ALLOCATED_BYTES,
                                                  [SOURCE_FREED_BYTES] = COUNTER_FREED_BYTES,
                                                  [SOURCE_ALLOCATIONS] = COUNTER_ALLOCATIONS};
    return code->source != SOURCE_SOFTWARE                 ? sources[code->source]
           : code->config == PERF_COUNT_SW_PAGE_FAULTS     ? COUNTER_FAULTS
           : code->config == PERF_COUNT_SW_PAGE_FAULTS_MIN ? COUNTER_MINOR_FAULTS
           : code->config == PERF_COUNT_SW_PAGE_FAULTS_MAJ ? COUNTER_MAJOR_FAULTS
                                                           : COUNTER_TASK_CLOCK;
}

void counters_configure(const struct counter_plan *plan, double ticks_per_ns,
                        struct pool_settings *settings)
{
    if (!plan)
        return;
    struct counter_setup *setup = &settings->counters;
    settings->counter_count = plan->count;
    setup->group_count = plan->group_count;
    setup->turn_ticks = (uint32_t)(TURN_NS * ticks_per_ns);
    memcpy(setup->groups, plan->groups, sizeof(setup->groups));
    for (uint32_t column = 0; column < plan->count; column++) {
        const enum counter_source source = source_of(&plan->counters[column].code);
        uint32_t *mask = source == COUNTER_PMU          ? &setup->pmu_mask
                         : source <= COUNTER_SWITCHES   ? &setup->usage_mask
                         : source == COUNTER_TASK_CLOCK ? &setup->clock_mask
                                                        : &setup->allocator_mask;
        *mask |= UINT32_C(1) << column;
        setup->sources[column] = source;
        setup->events[column] = event_for_pmu(&plan->counters[column].code);
    }
}

void counters_describe(const struct counter_plan *plan, struct trace_writer *writer)
{
    for (uint32_t i = 0; plan && i < plan->count; i++)
        trace_write(writer, &(struct record){RECORD_COUNTER, .counter = {i},
                                             .name = plan->counters[i].name});
}

static long call_kernel(long number, long a, long b, long c)
{
    return syscall(number, a, b, c);
}

int64_t counters_measure(const struct pool_settings *settings, struct pmu_group *group)
{
    const struct counter_setup *setup = &settings->counters;
    if (!settings->counter_count ||
        (setup->pmu_mask && pmu_group_open(group, setup, setup->groups[0]) < 0))
        return 0;
    int64_t readings[COUNTERS_MAX] = {0}, least_ns = INT64_MAX;
    const int reads = setup->pmu_mask | setup->usage_mask | setup->clock_mask ? COST_READS : 1024;
    for (int round = 0; round < COST_ROUNDS; round++) {
        const int64_t start_ns = clock_ns(CLOCK_MONOTONIC_RAW);
        for (int read = 0; read < reads; read++) {
            pmu_group_read(group, readings);
            counter_read_kernel(setup, call_kernel, readings);
            EACH_COLUMN (column, setup->allocator_mask) /* a load, as in a host */
                readings[column] = *(const volatile int64_t *)&start_ns;
            __asm__ volatile("" : : "r"(readings) : "memory");
        }
        const int64_t ns = clock_ns(CLOCK_MONOTONIC_RAW) - start_ns;
        least_ns = MIN(least_ns, ns);
    }
    const bool was_off = group->members && readings[__builtin_ctz(group->members)] == COUNTER_NONE;
    return was_off ? 0 : least_ns * 1000 / reads;
}
