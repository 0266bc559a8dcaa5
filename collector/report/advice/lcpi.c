/* Local cycles per instruction: what each kind of event would cost if none overlapped another. */
#include <strings.h>

#include "report/advice/formulas.h"

#define ALL(name, source)        \
    {                            \
        name, source, VENDOR_ANY \
    }
#define INTEL(name, source)        \
    {                              \
        name, source, VENDOR_INTEL \
    }
#define AMD(name, source)        \
    {                            \
        name, source, VENDOR_AMD \
    }
#define ARM(name, source)        \
    {                            \
        name, source, VENDOR_ARM \
    }

const struct formula cost_formulas[] = {
    ALL("overall", "cycles / instructions"),
    ALL("data", "data.l1 + data.l2 + data.l3 + data.memory"),
    ALL("data.l1", "l1_loads * l1_latency / instructions"),
    ALL("data.l2", "l2_loads * l2_latency / instructions"),
    ALL("data.l3", "l3_loads * l3_latency / instructions"),
    ALL("data.memory", "memory_loads * memory_latency / instructions"),
    ALL("instruction", "instruction.l2 + instruction.memory"),
    ARM("instruction", "instruction.l2"),
    ALL("instruction.l2", "l2_fetches * l2_latency / instructions"),
    ALL("instruction.memory", "memory_fetches * memory_latency / instructions"),
    ALL("tlb", "tlb.data + tlb.instruction"),
    ALL("tlb.data", "data_walk_cycles / instructions"),
    ALL("tlb.instruction", "code_walk_cycles / instructions"),
    ALL("branch", "branch.predicted + branch.mispredicted"),
    ALL("branch.predicted", "branches * branch_latency / instructions"),
    ALL("branch.mispredicted", "branch-misses * branch_miss_latency / instructions"),
    ALL("fp", "fp.fast + fp.slow"),
    ARM("fp", "fp.fast"),
    ALL("fp.fast", "fp_operations * fp_latency / instructions"),
    ALL("fp.slow", "divide_cycles / instructions"),
    {0},
};

/* perf's cache-references and cache-misses are of level 3 on Intel, 2 on AMD and 1 on Arm. */
const struct formula input_formulas[] = {
    INTEL("l1_loads", "MEM_UOPS_RETIRED.ALL_LOADS"),
    INTEL("l1_loads", "MEM_INST_RETIRED.ALL_LOADS"),
    ALL("l1_loads", "L1-dcache-loads"),
    INTEL("l2_loads", "L2_RQSTS.DEMAND_DATA_RD_HIT"),
    INTEL("l2_loads", "MEM_LOAD_RETIRED.L2_HIT"),
    INTEL("l2_loads", "MEM_LOAD_UOPS_RETIRED.L2_HIT"),
    ARM("l2_loads", "cache-misses"),
    ALL("l2_loads", "L1-dcache-load-misses"),
    INTEL("l3_loads", "MEM_LOAD_RETIRED.L3_HIT"),
    INTEL("l3_loads", "MEM_LOAD_UOPS_RETIRED.L3_HIT"),
    ALL("l3_loads", "LLC-loads"),
    INTEL("l3_loads", "cache-references"),
    AMD("l3_loads", "cache-misses"),
    ARM("l3_loads", "r17"), /* L2D_CACHE_REFILL */
    INTEL("memory_loads", "MEM_LOAD_RETIRED.L3_MISS"),
    INTEL("memory_loads", "MEM_LOAD_UOPS_RETIRED.L3_MISS"),
    ALL("memory_loads", "LLC-load-misses"),
    INTEL("memory_loads", "cache-misses"),
    AMD("memory_loads", "r4843"), /* demand fills from DRAM, near or far */
    ARM("memory_loads", "r37"),   /* LL_CACHE_MISS_RD */
    INTEL("l2_fetches", "L2_RQSTS.CODE_RD_HIT"),
    INTEL("l2_fetches", "ICACHE.MISSES"),
    ALL("l2_fetches", "L1-icache-load-misses"),
    ALL("memory_fetches", "PAPI_L2_ICM"),
    INTEL("memory_fetches", "L2_RQSTS.CODE_RD_MISS"),
    AMD("memory_fetches", "r164"), /* instruction fills that miss level 2 */
    ARM("memory_fetches", "r28"),  /* L2I_CACHE_REFILL */
    INTEL("data_walk_cycles", "DTLB_LOAD_MISSES.WALK_DURATION"),
    INTEL("data_walk_cycles", "DTLB_LOAD_MISSES.WALK_ACTIVE"),
    ALL("data_walk_cycles", "dTLB-load-misses * tlb_latency"),
    INTEL("code_walk_cycles", "ITLB_MISSES.WALK_DURATION"),
    INTEL("code_walk_cycles", "ITLB_MISSES.WALK_ACTIVE"),
    ALL("code_walk_cycles", "iTLB-load-misses * tlb_latency"),
    ALL("fp_operations", "PAPI_FP_INS"),
    ALL("fp_operations", "PAPI_FP_OPS"),
    INTEL("fp_operations", "FP_ARITH_INST_RETIRED.SCALAR + FP_ARITH_INST_RETIRED.VECTOR"),
    INTEL("fp_operations", "FP_COMP_OPS_EXE.X87 + FP_COMP_OPS_EXE.SSE_SCALAR_SINGLE + "
                           "FP_COMP_OPS_EXE.SSE_SCALAR_DOUBLE"),
    INTEL("fp_operations", "rffc7"), /* FP_ARITH_INST_RETIRED, of every width */
    AMD("fp_operations", "rf03"),    /* RETIRED_SSE_AVX_FLOPS, of every kind */
    ARM("fp_operations", "r75"),     /* VFP_SPEC */
    ALL("divide_cycles", "PAPI_FDV_INS * fp_slow_latency"),
    INTEL("divide_cycles", "ARITH.FPU_DIV * fp_slow_latency"),
    INTEL("divide_cycles", "ARITH.FPU_DIV_ACTIVE"),
    INTEL("divide_cycles", "ARITH.FPDIV_ACTIVE"),
    INTEL("divide_cycles", "ARITH.DIVIDER_ACTIVE"),
    AMD("divide_cycles", "r403 * fp_slow_latency"), /* RETIRED_SSE_AVX_FLOPS:DIV_FLOPS */
    ARM("divide_cycles", "null"),
    {0},
};

/* Typical of a server. Latencies are in cycles. */
const struct formula machine_formulas[] = {
    ALL("l1_latency", "4"),           ALL("l2_latency", "14"),
    ALL("l3_latency", "50"),          ALL("memory_latency", "300"),
    ALL("tlb_latency", "40"),         ALL("branch_latency", "1"),
    ALL("branch_miss_latency", "16"), ALL("fp_latency", "3"),
    ALL("fp_slow_latency", "14"),     ALL("good_cpi", "0.5"),
    ALL("page_fault_ns", "1000"),     ALL("switch_ns", "5000"),
    ALL("migration_ns", "10000"),     ALL("allocation_ns", "40"),
    ALL("allocated_byte_ns", "0.1"),  {0},
};

const char *counter_aliases(const char *name)
{
    static const char *const aliases[][2] = {
        {"cycles", "PAPI_TOT_CYC"},
        {"instructions", "PAPI_TOT_INS"},
        {"branches", "PAPI_BR_INS PAPI_BR_CN"},
        {"branch-misses", "PAPI_BR_MSP BR_MIS_PRED"},
        {"L1-dcache-loads", "PAPI_LD_INS PAPI_L1_DCA"},
        {"L1-dcache-load-misses", "PAPI_L1_DCM PAPI_L1_LDM PAPI_L2_DCA L1D_CACHE_REFILL"},
        {"L1-icache-load-misses", "PAPI_L1_ICM PAPI_L2_ICA L1I_CACHE_REFILL"},
        {"LLC-loads", "PAPI_L2_DCM PAPI_L2_TCM PAPI_L3_DCA PAPI_L3_TCA L2D_CACHE_REFILL"},
        {"LLC-load-misses", "PAPI_L3_DCM PAPI_L3_LDM PAPI_L3_TCM LL_CACHE_MISS_RD"},
        {"dTLB-load-misses", "PAPI_TLB_DM"},
        {"iTLB-load-misses", "PAPI_TLB_IM"},
    };
    for (size_t i = 0; i < COUNT_OF(aliases); i++)
        if (strcasecmp(aliases[i][0], name) == 0)
            return aliases[i][1];
    return "";
}
