/* The events that have one name on every CPU. */
#include <linux/perf_event.h>

#include "metrics/event.h"

#define HARDWARE(event) SOURCE_HARDWARE, PERF_TYPE_HARDWARE, PERF_COUNT_HW_##event
#define SOFTWARE(event) SOURCE_SOFTWARE, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##event
#define CACHE(cache, operation, result)                                         \
    SOURCE_HARDWARE, PERF_TYPE_HW_CACHE,                                        \
        PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_OP_##operation << 8 | \
            PERF_COUNT_HW_CACHE_RESULT_##result << 16

const struct generic_event generic_events[] = {
    {"page-faults faults", SOFTWARE(PAGE_FAULTS), "page faults"},
    {"minor-faults", SOFTWARE(PAGE_FAULTS_MIN), "page faults that read no disk"},
    {"major-faults", SOFTWARE(PAGE_FAULTS_MAJ), "page faults that waited for a disk"},
    {"task-clock cpu-clock", SOFTWARE(TASK_CLOCK), "nanoseconds on a CPU"},
    {"context-switches cs", SOURCE_CONTEXT_SWITCHES, PERF_TYPE_SOFTWARE,
     PERF_COUNT_SW_CONTEXT_SWITCHES, "times that the thread left its CPU"},
    {"allocated-bytes", SOURCE_ALLOCATED_BYTES, 0, 0, "bytes taken from the allocator"},
    {"freed-bytes", SOURCE_FREED_BYTES, 0, 0, "bytes given back to the allocator"},
    {"allocations", SOURCE_ALLOCATIONS, 0, 0, "calls that allocate"},

    {"cycles cpu-cycles CPU_CLK_UNHALTED.THREAD CPU_CLK_UNHALTED.THREAD_P CPU_CLK_UNHALTED.CORE "
     "CPU_CLK_UNHALTED.CORE_P CPU_CLK_UNHALTED UNHALTED_CORE_CYCLES CYCLES_NOT_IN_HALT "
     "ls_not_halted_cyc PERF_COUNT_HW_CPU_CYCLES",
     HARDWARE(CPU_CYCLES), "core clock cycles"},
    {"instructions INST_RETIRED.ANY INST_RETIRED.ANY_P INST_RETIRED INSTRUCTION_RETIRED "
     "INSTRUCTIONS_RETIRED RETIRED_INSTRUCTIONS ex_ret_instr PERF_COUNT_HW_INSTRUCTIONS",
     HARDWARE(INSTRUCTIONS), "instructions retired"},
    {"ref-cycles CPU_CLK_UNHALTED.REF_TSC UNHALTED_REFERENCE_CYCLES", HARDWARE(REF_CPU_CYCLES),
     "cycles at the nominal frequency"},
    {"branches branch-instructions BR_INST_RETIRED.ALL_BRANCHES BRANCH_INSTRUCTIONS_RETIRED "
     "RETIRED_BRANCH_INSTRUCTIONS ex_ret_brn PERF_COUNT_HW_BRANCH_INSTRUCTIONS",
     HARDWARE(BRANCH_INSTRUCTIONS), "branches retired"},
    {"branch-misses BR_MISP_RETIRED.ALL_BRANCHES MISPREDICTED_BRANCH_RETIRED "
     "RETIRED_BRANCH_INSTRUCTIONS_MISPREDICTED ex_ret_brn_misp PERF_COUNT_HW_BRANCH_MISSES",
     HARDWARE(BRANCH_MISSES), "branches mispredicted"},
    {"cache-references LONGEST_LAT_CACHE.REFERENCE LLC_REFERENCES PERF_COUNT_HW_CACHE_REFERENCES",
     HARDWARE(CACHE_REFERENCES), "accesses to an outer cache"},
    {"cache-misses LONGEST_LAT_CACHE.MISS LLC_MISSES PERF_COUNT_HW_CACHE_MISSES",
     HARDWARE(CACHE_MISSES), "misses in that cache"},
    {"stalled-cycles-frontend idle-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND),
     "cycles with nothing to issue"},
    {"stalled-cycles-backend idle-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND),
     "cycles with no room to issue"},
    {"bus-cycles", HARDWARE(BUS_CYCLES), "bus clock cycles"},
    {"L1-dcache-loads", CACHE(L1D, READ, ACCESS), "loads"},
    {"L1-dcache-load-misses", CACHE(L1D, READ, MISS), "loads that miss level 1"},
    {"L1-dcache-stores", CACHE(L1D, WRITE, ACCESS), "stores"},
    {"L1-icache-loads", CACHE(L1I, READ, ACCESS), "instruction fetches"},
    {"L1-icache-load-misses", CACHE(L1I, READ, MISS), "fetches that miss level 1"},
    {"LLC-loads", CACHE(LL, READ, ACCESS), "loads that reach the last level"},
    {"LLC-load-misses", CACHE(LL, READ, MISS), "loads that miss it"},
    {"LLC-stores", CACHE(LL, WRITE, ACCESS), "stores that reach the last level"},
    {"LLC-store-misses", CACHE(LL, WRITE, MISS), "stores that miss it"},
    {"dTLB-loads", CACHE(DTLB, READ, ACCESS), "loads' address translations"},
    {"dTLB-load-misses", CACHE(DTLB, READ, MISS), "loads that miss the TLB"},
    {"dTLB-store-misses", CACHE(DTLB, WRITE, MISS), "stores that miss the TLB"},
    {"iTLB-loads", CACHE(ITLB, READ, ACCESS), "fetches' address translations"},
    {"iTLB-load-misses", CACHE(ITLB, READ, MISS), "fetches that miss the TLB"},
    {0},
};
