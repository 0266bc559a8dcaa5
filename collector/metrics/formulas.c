#include "metrics/formulas.h"

#include <stdio.h>
#include <string.h>

#define PER_THOUSAND(name, event, what)                                      \
    {                                                                        \
        name, event, "instructions", 1000, what " per thousand instructions" \
    }

const struct ratio ratios[] = {
    {"ipc", "instructions", "cycles", 1, "instructions per cycle"},
    PER_THOUSAND("branch_mpki", "branch-misses", "mispredicts"),
    PER_THOUSAND("branch_mpki", "BR_MIS_PRED", "mispredicts"),
    PER_THOUSAND("cache_mpki", "cache-misses", "outer cache misses"),
    PER_THOUSAND("l1d_mpki", "L1-dcache-load-misses", "level 1 load misses"),
    PER_THOUSAND("l1d_mpki", "MEM_LOAD_RETIRED.L1_MISS", "level 1 load misses"),
    PER_THOUSAND("l1d_mpki", "MEM_LOAD_UOPS_RETIRED.L1_MISS", "level 1 load misses"),
    PER_THOUSAND("l1d_mpki", "L1D_CACHE_REFILL", "level 1 load misses"),
    PER_THOUSAND("l1i_mpki", "L1-icache-load-misses", "level 1 fetch misses"),
    PER_THOUSAND("l2_mpki", "MEM_LOAD_RETIRED.L2_MISS", "level 2 load misses"),
    PER_THOUSAND("l2_mpki", "MEM_LOAD_UOPS_RETIRED.L2_MISS", "level 2 load misses"),
    PER_THOUSAND("l2_mpki", "L2D_CACHE_REFILL", "level 2 load misses"),
    PER_THOUSAND("llc_mpki", "LLC-load-misses", "last level load misses"),
    PER_THOUSAND("llc_mpki", "MEM_LOAD_RETIRED.L3_MISS", "last level load misses"),
    PER_THOUSAND("llc_mpki", "MEM_LOAD_UOPS_RETIRED.L3_MISS", "last level load misses"),
    PER_THOUSAND("dtlb_mpki", "dTLB-load-misses", "loads' TLB misses"),
    PER_THOUSAND("itlb_mpki", "iTLB-load-misses", "fetches' TLB misses"),
    {"branch_miss_percent", "branch-misses", "branches", 100, "share of branches mispredicted"},
    {"cache_miss_percent", "cache-misses", "cache-references", 100,
     "share of outer cache accesses that miss"},
    {"l1d_miss_percent", "L1-dcache-load-misses", "L1-dcache-loads", 100,
     "share of loads that miss level 1"},
    {"llc_miss_percent", "LLC-load-misses", "LLC-loads", 100,
     "share of last level loads that miss"},
    {"bytes_per_allocation", "allocated-bytes", "allocations", 1, "mean size of an allocation"},
    {0},
};

const struct topdown_part topdown_parts[] = {
    {"frontend_bound", NULL, "FE", 15, "instructions are not fetched and decoded fast enough"},
    {"fetch_latency", "frontend_bound", "FL", 10, "waiting for code: cache or TLB misses, jumps"},
    {"fetch_bandwidth", "frontend_bound", "FE - FL", 20, "code arrives, but is decoded slowly"},
    {"bad_speculation", NULL, "BAD", 15, "work is thrown away"},
    {"branch_mispredicts", "bad_speculation", "BR", 10, "branches go the unexpected way"},
    {"machine_clears", "bad_speculation", "BAD - BR", 10,
     "the pipeline is flushed, as by memory ordering"},
    {"backend_bound", NULL, "BE", 20, "instructions wait for data or for execution units"},
    {"memory_bound", "backend_bound", "MEM", 20, "waiting for loads and stores"},
    {"core_bound", "backend_bound", "BE - MEM", 10, "dependency chains, division or busy ports"},
    {"retiring", NULL, "RET", 70, "useful work: only fewer instructions will help"},
    {"heavy_operations", "retiring", "HEAVY", 10, "microcoded and many-part instructions"},
    {"light_operations", "retiring", "RET - HEAVY", 60, "simple instructions"},
    {"smt_contention", NULL, "SMT", 20, "the core's other thread has the slots"},
    {0},
};

void ratio_formula(const struct ratio *ratio, char *text, size_t size)
{
    if (ratio->scale == 1)
        snprintf(text, size, "%s / %s", ratio->numerator, ratio->denominator);
    else
        snprintf(text, size, "%d * %s / %s", ratio->scale, ratio->numerator, ratio->denominator);
}

const struct topdown_part *topdown_part_find(const char *name)
{
    for (const struct topdown_part *part = topdown_parts; part->name; part++)
        if (strcmp(part->name, name) == 0)
            return part;
    return NULL;
}

static const struct topdown_part *largest_below(const char *parent, const char *const *names,
                                                const double *values, size_t count)
{
    const struct topdown_part *largest = NULL;
    double most = 0;
    for (size_t i = 0; i < count; i++) {
        const struct topdown_part *part = topdown_part_find(names[i]);
        if (part && strcmp(part->parent ? part->parent : "", parent) == 0 &&
            values[i] > part->threshold && values[i] > most) {
            largest = part;
            most = values[i];
        }
    }
    return largest;
}

struct bottleneck bottleneck_find(const char *const *names, const double *values, size_t count)
{
    const struct topdown_part *part = largest_below("", names, values, count);
    return (struct bottleneck){part, part ? largest_below(part->name, names, values, count) : NULL};
}
