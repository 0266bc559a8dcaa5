#include <errno.h>
#include <linux/perf_event.h>
#include <stdio.h>

#include "metrics/pfm.h"
#include "metrics/plan.h"
#include "metrics/set.h"
#include "tests/support/shell.h"

static struct cpu cpu_named(const char *id)
{
    struct cpu cpu;
    struct error error;
    cr_assert_eq(cpu_parse(id, &cpu, &error), 0, "%s", error.text);
    return cpu;
}

static uint64_t raw_config(const struct cpu_model *model, const char *name)
{
    struct event_code code;
    cr_assert(event_parse(model, name, &code), "%s on %s", name, model->title);
    code = event_canonical(model, code);
    cr_assert_eq(code.type, PERF_TYPE_RAW, "%s on %s", name, model->title);
    return code.config;
}

Test(events, cpus_are_found_by_id_or_name)
{
    static const char *const same[][2] = {
        {"GenuineIntel-6-55-7", "clx"},  {"genuineintel-6-8f", "SPR"},
        {"GenuineIntel-6-AD-1", "gnr"},  {"AuthenticAMD-25-11-1", "zen4"},
        {"AuthenticAMD-26-2-1", "zen5"}, {"0x00000000410fd492", "n2-r0p2"},
        {"0x00000000410fd493", "n2"},    {"0x00000000413fd0c1", "neoverse-n1"}};
    for (size_t i = 0; i < COUNT_OF(same); i++) {
        cr_assert(cpu_model_find(same[i][0]), "%s", same[i][0]);
        cr_assert_eq(cpu_model_find(same[i][0]), cpu_model_find(same[i][1]), "%s", same[i][0]);
    }
    cr_assert_null(cpu_named("AuthenticAMD-25-1-1").model, "Zen 3 has no slot events");
    cr_assert_eq(cpu_parse("pentium", &(struct cpu){0}, NULL), -ENOENT);
    cr_assert_eq(cpu_model_find(cpu_this().id), cpu_this().model);
}

Test(events, every_spelling_gives_one_code)
{
    static const char *const spellings[] = {"IDQ_UOPS_NOT_DELIVERED.CYCLES_0_UOPS_DELIV.CORE",
                                            "skx::idq_uops_not_delivered:cycles_0_uops_deliv_core",
                                            "IDQ_UOPS_NOT_DELIVERED:CORE:c=4",
                                            "IDQ_UOPS_NOT_DELIVERED.CORE:c4:u",
                                            "r400019c",
                                            "0x400019C",
                                            "cpu/event=0x9c,umask=1,cmask=4/"};
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        cr_assert_eq(raw_config(cpu_model_find("skx"), spellings[i]), 0x400019c);
    cr_assert_eq(raw_config(cpu_model_find("skx"), "CPU_CLK_UNHALTED:THREAD_P:t=1"), 0x20003c);
    cr_assert_eq(raw_config(cpu_model_find("zen4"), "cpu/event=0x1a0,umask=0x1e/"), 0x100001ea0);
    struct event_code code;
    cr_assert(event_parse(NULL, "cycles:k", &code) && code.exclude_user && !code.exclude_kernel);
    cr_assert(event_parse(NULL, "cycles:u:k", &code) && !code.exclude_user && !code.exclude_kernel);
    static const char *const wrong[] = {"", "r", "rxyz", "cycles:q", "r3c:c=256", "allocations:k"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        cr_assert_not(event_parse(cpu_model_find("skx"), wrong[i], &code), "%s", wrong[i]);
}

static uint8_t counters_of(const struct cpu_model *model, uint64_t config)
{
    MODEL_EACH (event, model->events)
        if (event->config == config)
            return event->counters;
    return 0;
}

Test(events, tables_agree_with_intels_own)
{
    need_data();
    char *path, line[256], pmu[16], name[128];
    cr_assert(asprintf(&path, "%s/../reference/intel-encodings.csv", getenv("NANOLAP_DATA")) > 0);
    FILE *file = fopen(path, "r");
    free(path);
    if (!file)
        cr_skip_test("the data has no list of Intel's encodings beside it");
    int checked = 0;
    for (int at; fgets(line, sizeof(line), file);) {
        if (at = 0, sscanf(line, "%15[^,],%127[^,],0x%n", pmu, name, &at), !at)
            continue;
        char *rest;
        const uint64_t config = strtoull(line + at, &rest, 16);
        const struct cpu_model *model = cpu_model_find(pmu);
        cr_assert_eq(raw_config(model, name), config, "%s on %s", name, pmu);
        if (rest[3] == '"')
            cr_assert_eq(counters_of(model, config), 1 << (rest[2] - '0'), "%s on %s", name, pmu);
        if (model->general > 4 && strncmp(rest, ",\"0,1,2,3\"", 10) == 0)
            cr_assert_eq(counters_of(model, config), 0x0f, "%s on %s", name, pmu);
        checked++;
    }
    fclose(file);
    cr_assert_gt(checked, 200);
}

#if defined(__x86_64__)
/* libpfm4 4.13 has wrong codes for TOPDOWN's masks, which is why the tables come first. */
Test(events, tables_agree_with_libpfm_but_for_its_known_faults)
{
    setenv("LIBPFM_ENCODE_INACTIVE", "1", true);
    static const char *const ids[] = {"snb", "ivb", "hsw", "bdw", "skl",
                                      "skx", "icl", "icx", "spr", "zen4"};
    for (size_t i = 0; i < COUNT_OF(ids); i++) {
        const struct cpu cpu = cpu_named(ids[i]);
        int checked = 0;
        MODEL_EACH (event, cpu.model->events) {
            char name[EVENT_NAME_BYTES];
            struct event_code code;
            word_next(&(const char *){event->names}, name, sizeof(name));
            if (strncmp(name, "TOPDOWN.", 8) == 0 || !pfm_encode(&cpu, name, &code))
                continue;
            cr_expect_eq(code.config, event->config, "%s on %s: %#lx", name, ids[i], code.config);
            checked++;
        }
        cr_assert_geq(checked, 4, "%s", ids[i]);
    }
    const struct cpu cpu = cpu_named("spr");
    struct event_code code;
    cr_assert_eq(event_encode(&cpu, "TOPDOWN:BACKEND_BOUND_SLOTS", &code, NULL), 0);
    cr_assert_eq(code.config, 0x2a4);
    cr_assert_eq(event_encode(&cpu, "MEM_LOAD_RETIRED.L3_MISS", &code, NULL), 0);
    cr_assert(code.config == 0x20d1 && code.exclude_kernel && !code.exclude_user);
}
#endif

static struct counter_plan planned(struct cpu cpu, const char *list)
{
    struct counter_plan plan;
    struct error error;
    cr_assert_eq(plan_make(&cpu, list, &plan, &error), 0, "%s", error.text);
    return plan;
}

static size_t parts_of(const char *id, const struct counter_plan *plan)
{
    struct catalog_info info = {"cpu", id};
    struct catalog catalog = {.info = {&info, 1}, .counter_count = plan->count};
    for (uint32_t i = 0; i < plan->count; i++)
        catalog.counters[i] = plan->counters[i].name;
    struct metric_set *set;
    cr_assert_eq(metric_set_make(&catalog, &(struct metric_definitions){0}, &set, NULL), 0);
    size_t parts = 0;
    ARRAY_EACH (metric, set->metrics)
        parts += metric->part != NULL;
    metric_set_free(set);
    return parts;
}

Test(events, what_is_planned_on_each_cpu_gives_all_its_topdown_parts)
{
    const struct cpu_model *model;
    for (size_t i = 0; (model = cpu_model_at(i)); i++) {
        char id[32];
        word_next(&(const char *){model->names}, id, sizeof(id));
        const struct counter_plan one = planned(cpu_named(id), "cycles, instructions,topdown");
        const struct counter_plan two = planned(cpu_named(id), "topdown2");
        const bool amd = model->family > 6 && model->family < 30, n1 = strcmp(id, "arm_n1") == 0;
        const bool arm = strcmp(model->vendor, "Arm") == 0, atom = strstr(model->title, "E-cores");
        cr_expect_eq(parts_of(id, &one), n1 ? 2 : 4 + amd, "%s", id);
        cr_expect_eq(parts_of(id, &two), n1 ? 2 : arm || atom ? 4 : 12 + amd, "%s", id);
        cr_expect_eq(planned(cpu_named(id), "topdown").group_count, 1, "%s", id);
        cr_expect(one.group_count == 1 || (arm && *one.note), "%s", id);
    }
}

Test(events, groups_take_turns_only_where_level_2_does_not_fit)
{
    cr_assert_eq(planned(cpu_named("spr"), "cycles,instructions,topdown2").group_count, 1);
    const struct counter_plan plan = planned(cpu_named("skx"), "page-faults,ipc,topdown2");
    cr_assert_eq(plan.group_count, 4);
    assert_contains(plan.note, "level 2 is estimated");
    uint32_t seen = 0;
    for (uint32_t i = 0; i < plan.group_count; i++) {
        cr_assert_eq(plan.groups[i] & 7, 6, "cycles and instructions are in each, and no software");
        cr_assert_leq(__builtin_popcount(plan.groups[i]), 2 + 4);
        seen |= plan.groups[i];
    }
    cr_assert_eq(seen + 1, (UINT32_C(1) << plan.count) - 1);
}

Test(events, the_watchdog_takes_a_counter)
{
    struct cpu cpu = cpu_named("skx");
    cpu.watchdog = true;
    assert_contains(planned(cpu, "topdown").note, "nmi_watchdog=0");
}

Test(events, a_set_that_does_not_fit_is_refused_with_a_split)
{
    const struct cpu skx = cpu_named("skx"), spr = cpu_named("spr");
    struct counter_plan plan;
    struct error error;
    cr_assert_eq(plan_make(&skx, "cycles,r1,r2,r3,r4,r5", &plan, &error), -ENOSPC);
    assert_contains(error.text, "\n  -c cycles,r1,r2,r3,r4\n  -c r5");
    cr_assert_eq(plan_make(&skx, "r1,r2,r3,r4,topdown", &plan, &error), -ENOSPC);
    assert_contains(error.text, "\n  -c r1,r2,r3,r4\n  -c topdown");
    cr_assert_eq(plan_make(&spr, "r8a4,r4a4", &plan, &error), -ENOSPC, "both need counter 0");
    cr_assert_eq(plan_make(&skx, "cylces", &plan, &error), -ENOENT);
    assert_contains(error.text, "'cycles'");
}

Test(events, software_counters_need_no_group)
{
    const struct counter_plan plan =
        planned(cpu_this(), "page-faults,cs,allocated-bytes,freed-bytes,allocations,page-faults");
    cr_assert(plan.count == 5 && plan.group_count == 0);
    for (uint32_t i = 0; i < plan.count; i++)
        cr_assert_eq(plan.counters[i].code.source, SOURCE_SOFTWARE + i);
}
