#include "metrics/plan.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>

#include "metrics/formulas.h"
#include "runtime/macros.h"

static const char watchdog_remedy[] =
    " The NMI watchdog holds one; 'sysctl kernel.nmi_watchdog=0' frees it.";

#define BIT(index) (UINT32_C(1) << (index))

static uint8_t fixed_counter(const struct cpu_model *model, struct event_code code)
{
    static const uint8_t generic[] = {[PERF_COUNT_HW_CPU_CYCLES] = FIXED_CYCLES,
                                      [PERF_COUNT_HW_INSTRUCTIONS] = FIXED_INSTRUCTIONS,
                                      [PERF_COUNT_HW_REF_CPU_CYCLES] = FIXED_REFERENCE};
    code = event_canonical(model, code);
    if (code.type == PERF_TYPE_RAW && code.config == INTEL_SLOTS_CONFIG)
        return model->fixed & FIXED_SLOTS;
    for (uint64_t config = 0; config < COUNT_OF(generic); config++) {
        const struct event_code own = {.type = PERF_TYPE_HARDWARE, .config = config};
        if (event_same(event_canonical(model, own), code))
            return model->fixed & generic[config];
    }
    return 0;
}

static uint32_t allowed_counters(const struct cpu *cpu, struct event_code code)
{
    const uint32_t all = BIT(MIN(cpu->general, 31)) - 1;
    MODEL_EACH (event, cpu->model->events)
        if (event->counters && event_same(event_of_model(event), code))
            return event->counters & all;
    return all;
}

/* Sets of allowed counters nest, so it is enough that none is asked for more than it has. Where
 * the CPU is unknown, the kernel decides. */
static bool fits(const struct cpu *cpu, const struct counter_plan *plan, uint32_t group)
{
    if (!cpu->model)
        return true;
    uint32_t needs[COUNTERS_MAX + 1], count = 0;
    uint8_t fixed_taken = 0;
    if (cpu->watchdog && cpu->model->fixed)
        fixed_taken = FIXED_CYCLES;
    else if (cpu->watchdog)
        needs[count++] = allowed_counters(cpu, (struct event_code){0});
    for (uint32_t i = 0; i < plan->count; i++) {
        if (!(group & BIT(i)))
            continue;
        const uint8_t fixed = fixed_counter(cpu->model, plan->counters[i].code) & ~fixed_taken;
        fixed_taken |= fixed;
        if (!fixed)
            needs[count++] = allowed_counters(cpu, plan->counters[i].code);
    }
    for (uint32_t i = 0; i < count; i++) {
        int within = 0;
        for (uint32_t k = 0; k < count; k++)
            within += !(needs[k] & ~needs[i]);
        if (within > __builtin_popcount(needs[i]))
            return false;
    }
    return true;
}

/* Returns its column. A name that the user gave keeps its own column, even if another spelling of
 * it is there. */
static int add_counter(const struct cpu *cpu, struct counter_plan *plan, const char *name,
                       struct event_code code, bool by_name, struct error *error)
{
    for (uint32_t i = 0; i < plan->count; i++) {
        const struct event_code known = plan->counters[i].code;
        if (strcasecmp(plan->counters[i].name, name) == 0 ||
            (!by_name && known.exclude_kernel &&
             event_same(event_canonical(cpu->model, known), event_canonical(cpu->model, code))))
            return (int)i;
    }
    if (plan->count == COUNTERS_MAX)
        return error_set(error, ENOSPC, "a trace holds at most %d counters; record twice",
                         COUNTERS_MAX);
    struct planned_counter *counter = &plan->counters[plan->count];
    snprintf(counter->name, sizeof(counter->name), "%s", name);
    counter->code = code;
    return (int)plan->count++;
}

static int add_event(const struct cpu *cpu, struct counter_plan *plan, const char *name,
                     bool by_name, struct error *error)
{
    struct event_code code;
    const int status = event_encode(cpu, name, &code, error);
    return status < 0 ? status : add_counter(cpu, plan, name, code, by_name, error);
}

static int add_named(const struct cpu *cpu, struct counter_plan *plan, const char *name,
                     struct error *error)
{
    for (const struct ratio *ratio = ratios; ratio->name; ratio++) {
        if (!event_is_named(ratio->name, name))
            continue;
        const int status = add_event(cpu, plan, ratio->denominator, false, error);
        return status < 0 ? status : add_event(cpu, plan, ratio->numerator, false, error);
    }
    return add_event(cpu, plan, name, true, error);
}

/* Puts a counter in the first group with room, or in a new one that starts as `shared`. */
static bool place(const struct cpu *cpu, struct counter_plan *plan, uint32_t shared, uint32_t bit)
{
    for (uint32_t i = 0; i < PLAN_GROUPS_MAX; i++) {
        const uint32_t group = (i < plan->group_count ? plan->groups[i] : shared) | bit;
        if (fits(cpu, plan, group)) {
            plan->groups[i] = group;
            plan->group_count = MAX(plan->group_count, i + 1);
            return true;
        }
    }
    return false;
}

static int refuse(const struct cpu *cpu, struct counter_plan *plan, uint32_t named, int level,
                  struct error *error)
{
    plan->group_count = 0;
    for (uint32_t i = 0; i < plan->count; i++)
        if (named & BIT(i))
            place(cpu, plan, 0, BIT(i));
    char runs[800] = "";
    size_t used = 0;
    for (uint32_t group = 0; group < plan->group_count; group++)
        for (uint32_t i = 0, members = plan->groups[group]; i < plan->count; i++)
            if (members & BIT(i) && used < sizeof(runs))
                used += (size_t)snprintf(runs + used, sizeof(runs) - used, "%s%s",
                                         members & (BIT(i) - 1) ? "," : "\n  -c ",
                                         plan->counters[i].name);
    return error_set(error, ENOSPC,
                     "these counters do not fit at once: %s has %u general ones.%s Record once for "
                     "each of these:%s%s",
                     cpu->model->title, cpu->general, cpu->watchdog ? watchdog_remedy : "", runs,
                     level == 2   ? "\n  -c topdown2"
                     : level == 1 ? "\n  -c topdown"
                                  : "");
}

static int add_model_event(const struct cpu *cpu, struct counter_plan *plan,
                           const struct pmu_event *event, struct error *error)
{
    char name[EVENT_NAME_BYTES];
    word_next(&(const char *){event->names}, name, sizeof(name));
    return add_counter(cpu, plan, name, event_of_model(event), false, error);
}

/* -ENOSPC, with no message, if the named counters leave no room. */
static int add_level(const struct cpu *cpu, struct counter_plan *plan, uint32_t shared, int level,
                     struct error *error)
{
    MODEL_EACH (event, cpu->model->events) {
        if (event->level != level)
            continue;
        const int column = add_model_event(cpu, plan, event, error);
        if (column < 0 || (!(shared & BIT(column)) && !place(cpu, plan, shared, BIT(column))))
            return -ENOSPC;
    }
    return 0;
}

static int add_topdown(const struct cpu *cpu, struct counter_plan *plan, uint32_t named, int level,
                       struct error *error)
{
    if (!cpu->model)
        return error_set(
            error, ENOENT,
            "there are no topdown formulas for this CPU (%s). Count "
            "cycles,instructions instead; 'nanolap metrics' lists the CPUs that have them.",
            cpu->id);
    /* With the base in every group, counts from different groups can be put on one scale. */
    const int base = add_model_event(cpu, plan, cpu_model_base(cpu->model), error);
    if (base < 0)
        return base;
    const uint32_t shared = named | BIT(base);
    plan->groups[0] = shared;
    plan->group_count = 1;
    if (!fits(cpu, plan, shared) || add_level(cpu, plan, shared, 1, error) < 0)
        return refuse(cpu, plan, named, level, error);
    const bool first_level_split = plan->group_count > 1;
    if (level == 2 && add_level(cpu, plan, shared, 2, error) < 0)
        return refuse(cpu, plan, named, level, error);
    if (plan->group_count > 1)
        snprintf(plan->note, sizeof(plan->note),
                 "%u groups of counters take turns, so %s is estimated over many transactions.%s",
                 plan->group_count, first_level_split ? "topdown" : "topdown level 2",
                 cpu->watchdog && first_level_split ? watchdog_remedy : "");
    return 0;
}

int plan_make(const struct cpu *cpu, const char *list, struct counter_plan *plan,
              struct error *error)
{
    *plan = (struct counter_plan){0};
    int level = 0, status;
    for (char name[EVENT_NAME_BYTES]; (status = event_list_next(&list, name, error)) > 0;) {
        if (event_is_named("topdown2 topdown-2 topdown-l2 topdownl2", name))
            level = 2;
        else if (event_is_named("topdown topdown1 topdown-1 topdown-l1 topdownl1", name))
            level = MAX(level, 1);
        else if ((status = add_named(cpu, plan, name, error)) < 0)
            break;
    }
    if (status < 0)
        return status;
    uint32_t named = 0;
    for (uint32_t i = 0; i < plan->count; i++)
        named |= plan->counters[i].code.source == SOURCE_HARDWARE ? BIT(i) : 0;
    if (level)
        return add_topdown(cpu, plan, named, level, error);
    plan->groups[0] = named;
    plan->group_count = named != 0;
    return fits(cpu, plan, named) ? 0 : refuse(cpu, plan, named, 0, error);
}
