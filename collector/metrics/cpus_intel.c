/* Intel's top-down method, from ordinary counters: unlike PERF_METRICS, they subtract exactly.
 * config = event | umask << 8 | edge << 18 | any << 21 | invert << 23 | cmask << 24 */
#include "metrics/cpu.h"

#define NO_DELIVERY "IDQ_UOPS_NOT_DELIVERED.CYCLES_0_UOPS_DELIV.CORE"

static const struct pmu_event slots4[] = {
    {"C", "cycles", 0x3c, 1, 0},
    {"ND", "IDQ_UOPS_NOT_DELIVERED.CORE", 0x19c, 1, 0},
    {"ISS", "UOPS_ISSUED.ANY", 0x10e, 1, 0},
    {"RS", "UOPS_RETIRED.RETIRE_SLOTS", 0x2c2, 1, 0},
    {"N", "instructions", 0xc0, 2, 0},
    {"ND0", NO_DELIVERY, 0x400019c, 2, 0},
    {"BM", "branch-misses", 0xc5, 2, 0},
    {"MC", "MACHINE_CLEARS.COUNT", 0x10401c3, 2, 0},
    {"C_ANY", "CPU_CLK_UNHALTED.THREAD_P_ANY CPU_CLK_UNHALTED.THREAD_ANY", 0x20003c, 0, 0},
    {"BRANCHES", "branches", 0xc4, 0, 0},
    {0},
};

static const struct pmu_event before_skylake[] = {
    {"REC", "INT_MISC.RECOVERY_CYCLES", 0x100030d, 1, 0},
    {"REC_ANY", "INT_MISC.RECOVERY_CYCLES_ANY", 0x120030d, 0, 0},
    {"MS", "IDQ.MS_UOPS", 0x3079, 2, 0},
    {"SB", "RESOURCE_STALLS.SB", 0x8a2, 2, 0},
    {"RSE", "RS_EVENTS.EMPTY_CYCLES", 0x15e, 2, 0},
    {0},
};

static const struct pmu_event sandy_bridge[] = {
    {"ST", "CYCLE_ACTIVITY.CYCLES_NO_DISPATCH", 0x40004a3, 2, 0x0f},
    {"SM", "CYCLE_ACTIVITY.STALLS_L1D_PENDING", 0x60006a3, 2, 0x04},
    {"G", "UOPS_DISPATCHED.THREAD UOPS_EXECUTED.THREAD", 0x1b1, 0, 0},
    {"G1", "UOPS_DISPATCHED.THREAD:c=1", 0x10001b1, 2, 0},
    {"G2", "UOPS_DISPATCHED.THREAD:c=2", 0x20001b1, 2, 0},
    {"G3", "UOPS_DISPATCHED.THREAD:c=3", 0x30001b1, 2, 0},
    {0},
};

static const struct pmu_event ivy_stalls[] = {
    {"ST", "CYCLE_ACTIVITY.CYCLES_NO_EXECUTE CYCLE_ACTIVITY.STALLS_TOTAL", 0x40004a3, 2, 0x0f},
    {"SM", "CYCLE_ACTIVITY.STALLS_LDM_PENDING CYCLE_ACTIVITY.STALLS_MEM_ANY", 0x60006a3, 2, 0x0f},
    {0},
};

static const struct pmu_event ivy_executed[] = {
    {"G1", "UOPS_EXECUTED.CYCLES_GE_1_UOP_EXEC", 0x10001b1, 2, 0},
    {"G2", "UOPS_EXECUTED.CYCLES_GE_2_UOPS_EXEC", 0x20001b1, 2, 0},
    {"G3", "UOPS_EXECUTED.CYCLES_GE_3_UOPS_EXEC", 0x30001b1, 2, 0},
    {0},
};

static const struct pmu_event haswell_executed[] = {
    {"G", "UOPS_EXECUTED.CORE", 0x2b1, 0, 0},
    {"G1", "UOPS_EXECUTED.CORE:c=1", 0x10002b1, 2, 0},
    {"G2", "UOPS_EXECUTED.CORE:c=2", 0x20002b1, 2, 0},
    {"G3", "UOPS_EXECUTED.CORE:c=3", 0x30002b1, 2, 0},
    {0},
};

static const struct pmu_event skylake[] = {
    {"REC", "INT_MISC.RECOVERY_CYCLES", 0x10d, 1, 0},
    {"REC_ANY", "INT_MISC.RECOVERY_CYCLES_ANY", 0x20010d, 0, 0},
    {"MF", "UOPS_RETIRED.MACRO_FUSED", 0x4c2, 2, 0},
    {"BS", "EXE_ACTIVITY.BOUND_ON_STORES", 0x40a6, 2, 0},
    {0},
};

static const struct pmu_event skylake_stalls[] = {
    {"ST", "CYCLE_ACTIVITY.STALLS_TOTAL", 0x40004a3, 2, 0},
    {"SM", "CYCLE_ACTIVITY.STALLS_MEM_ANY", 0x140014a3, 2, 0},
    {"P1", "EXE_ACTIVITY.1_PORTS_UTIL", 0x2a6, 2, 0},
    {"P2", "EXE_ACTIVITY.2_PORTS_UTIL", 0x4a6, 2, 0},
    {0},
};

static const struct pmu_event counted_slots[] = {
    {"SLOTS", "TOPDOWN.SLOTS slots", INTEL_SLOTS_CONFIG, 1, 0},
    {"SLOTS_P", "TOPDOWN.SLOTS_P", 0x1a4, 0, 0},
    {"ND", "IDQ_UOPS_NOT_DELIVERED.CORE IDQ_BUBBLES.CORE", 0x19c, 1, 0},
    {"BB", "TOPDOWN.BACKEND_BOUND_SLOTS", 0x2a4, 1, 0},
    {"RS", "UOPS_RETIRED.SLOTS", 0x2c2, 1, 0},
    {"N", "instructions", 0xc0, 0, 0},
    {"BRANCHES", "branches", 0xc4, 0, 0},
    {0},
};

static const struct pmu_event ice_lake[] = {
    {"C", "cycles", 0x3c, 0, 0},
    {"DROP", "INT_MISC.UOP_DROPPING", 0x100d, 1, 0},
    {"CL", "INT_MISC.CLEARS_COUNT", 0x104010d, 1, 0},
    {"ND0", NO_DELIVERY, 0x500019c, 2, 0},
    {"BM", "branch-misses", 0xc5, 2, 0},
    {"MC", "MACHINE_CLEARS.COUNT", 0x10401c3, 2, 0},
    {"BS", "EXE_ACTIVITY.BOUND_ON_STORES", 0x20040a6, 2, 0},
    {"ISS", "UOPS_ISSUED.ANY", 0x10e, 2, 0},
    {"MS", "IDQ.MS_UOPS", 0x3079, 2, 0x0f},
    {"MITE", "IDQ.MITE_UOPS", 0x479, 2, 0x0f},
    {"D0", "UOPS_DECODED.DEC0", 0x156, 2, 0x0f},
    {"D0C1", "UOPS_DECODED.DEC0:c=1", 0x1000156, 2, 0x0f},
    {0},
};

static const struct pmu_event split_slots[] = {
    {"BRS", "TOPDOWN.BR_MISPREDICT_SLOTS", 0x8a4, 2, 0x01},
    {"MEMS", "TOPDOWN.MEMORY_BOUND_SLOTS", 0x10a4, 2, 0},
    {"HV", "UOPS_RETIRED.HEAVY", 0x1c2, 2, 0},
    {"BADS", "TOPDOWN.BAD_SPEC_SLOTS", 0x4a4, 0, 0x01},
    {"BM", "branch-misses", 0xc5, 0, 0},
    {0},
};

static const struct pmu_event golden_cove[] = {
    {"C", "cycles", 0x3c, 0, 0},
    {"DROP", "INT_MISC.UOP_DROPPING", 0x10ad, 1, 0},
    {"ND0", NO_DELIVERY " IDQ_BUBBLES.CYCLES_0_UOPS_DELIV.CORE", 0x600019c, 2, 0},
    {"CL", "INT_MISC.CLEARS_COUNT", 0x10401ad, 0, 0},
    {0},
};

static const struct pmu_event lion_cove[] = {
    {"C", "cycles", 0x3c, 2, 0},
    {"ND0", "IDQ_BUBBLES.FETCH_LATENCY", 0x49c, 2, 0},
    {0},
};

static const struct pmu_event atom[] = {
    {"C", "cycles", 0x3c, 1, 0},
    {"F", "TOPDOWN_FE_BOUND.ALL", 0x71, 1, 0},
    {"B", "TOPDOWN_BE_BOUND.ALL", 0x74, 1, 0},
    {"N", "instructions", 0xc0, 0, 0},
    {0},
};

static const struct pmu_event gracemont[] = {{"R", "TOPDOWN_RETIRING.ALL", 0xc2, 1, 0}, {0}};
static const struct pmu_event crestmont[] = {{"R", "TOPDOWN_RETIRING.ALL", 0x72, 1, 0}, {0}};

/* Events that count both threads of a core are halved. */
static const struct topdown_term slots4_terms[] = {
    {"CLOCKS", "C_ANY / 2"},
    {"CLOCKS", "C"},
    {"RECOVERY", "REC_ANY / 2"},
    {"RECOVERY", "REC"},
    {"S", "width * CLOCKS"},
    {"FE", "ND / S"},
    {"BAD", "(ISS - RS + width * RECOVERY) / S"},
    {"RET", "RS / S"},
    {"BE", "1 - FE - BAD - RET"},
    {"BR", "BAD * BM / (BM + MC)"},
    {0},
};

static const struct topdown_term capped_terms[] = {
    {"FL", "width * min(ND0, C) / S"},
    {"STALLS", "min(ST, C)"},
    {"LOADS", "min(SM, C)"},
    {0},
};

static const struct topdown_term broadwell_terms[] = {
    {"FL", "width * ND0 / S"},
    {"STALLS", "ST"},
    {"LOADS", "SM"},
    {0},
};

#define FEW_UOPS "G1 - (N / C > 1.8 ? G3 : G2)"

/* Haswell's Gk count both threads, which shows that they ran only if C_ANY was chosen. */
static const struct topdown_term haswell_terms[] = {
    {"FEW", "(" FEW_UOPS ") * CLOCKS / C_ANY"},
    {0},
};

static const struct topdown_term before_skylake_terms[] = {
    {"FEW", FEW_UOPS},
    {"MEM", "BE * (LOADS + SB) / (STALLS + FEW - (FL > 0.1 ? RSE : 0) + SB)"},
    {"HEAVY", "RS / ISS * MS / S"},
    {0},
};

#define SKYLAKE_MEMORY "BE * (SM + BS) / (ST + P1 + RET * P2 + BS)"

static const struct topdown_term skylake_terms[] = {
    {"FL", "width * ND0 / S"},
    {"MEM", SKYLAKE_MEMORY},
    {"HEAVY", "(RS + MF - N) / S"},
    {0},
};

static const struct topdown_term counted_slots_terms[] = {
    {"S", "SLOTS"},
    {"S", "SLOTS_P"},
    {"RET", "RS / S"},
    {0},
};

static const struct topdown_term dropping_terms[] = {
    {"FE", "(ND - DROP) / S"},
    {"FL", "(width * ND0 - DROP) / S"},
    {0},
};

#define REMAINDER "max(0, 1 - FE - BE - RET)"

static const struct topdown_term ice_lake_terms[] = {
    {"BE", "(BB + width * CL) / S"},
    {"BAD", REMAINDER},
    {"BR", "BAD * BM / (BM + MC)"},
    {"MEM", SKYLAKE_MEMORY},
    {"HEAVY", "RS / ISS * MS / S + RET * (D0 - D0C1) / MITE"},
    {0},
};

static const struct topdown_term lion_cove_terms[] = {{"FE", "ND / S"}, {"FL", "ND0 / C"}, {0}};

static const struct topdown_term split_slots_terms[] = {
    {"BE", "BB / S"},    {"BAD", REMAINDER},  {"BR", "BRS / S"},
    {"MEM", "MEMS / S"}, {"HEAVY", "HV / S"}, {0},
};

static const struct topdown_term atom_terms[] = {
    {"S", "width * C"}, {"FE", "F / S"}, {"BE", "B / S"}, {"RET", "R / S"}, {"BAD", REMAINDER}, {0},
};

enum { THREE_FIXED = FIXED_CYCLES | FIXED_INSTRUCTIONS | FIXED_REFERENCE };

#define INTEL(names_, title_, models_) \
    .names = (names_), .title = (title_), .vendor = "GenuineIntel", .family = 6, .models = (models_)
#define SLOTS4                                      \
    .width = 4, .general = 4, .fixed = THREE_FIXED, \
    .caveat = "Topdown on this CPU holds while the core's other thread is idle."
#define SKYLAKE \
    SLOTS4, .events = {slots4, skylake, skylake_stalls}, .terms = {slots4_terms, skylake_terms}
#define ICE_LAKE                                                  \
    .width = 5, .general = 8, .fixed = THREE_FIXED | FIXED_SLOTS, \
    .events = {counted_slots, ice_lake, skylake_stalls},          \
    .terms = {counted_slots_terms, dropping_terms, ice_lake_terms}
#define GOLDEN_COVE                                               \
    .width = 6, .general = 8, .fixed = THREE_FIXED | FIXED_SLOTS, \
    .events = {counted_slots, split_slots, golden_cove},          \
    .terms = {counted_slots_terms, dropping_terms, split_slots_terms}
#define HYBRID .caveat = "On this CPU only the P-cores count; pin the threads to them."

const struct cpu_model intel_models[] = {
    {INTEL("snb sandybridge", "Sandy Bridge", "2A 2D"), SLOTS4,
     .events = {slots4, before_skylake, sandy_bridge},
     .terms = {slots4_terms, capped_terms, before_skylake_terms}},
    {INTEL("ivb ivybridge", "Ivy Bridge", "3A 3E"), SLOTS4,
     .events = {slots4, before_skylake, ivy_stalls, ivy_executed},
     .terms = {slots4_terms, capped_terms, before_skylake_terms}},
    {INTEL("hsw haswell", "Haswell", "3C 3F 45 46"), SLOTS4,
     .events = {slots4, before_skylake, ivy_stalls, haswell_executed},
     .terms = {slots4_terms, capped_terms, haswell_terms, before_skylake_terms}},
    {INTEL("bdw broadwell", "Broadwell", "3D 47 4F 56"), SLOTS4,
     .events = {slots4, before_skylake, ivy_stalls, ivy_executed},
     .terms = {slots4_terms, broadwell_terms, before_skylake_terms}},
    {INTEL("skl skylake", "Skylake to Comet Lake", "4E 5E 8E 9E A5 A6"), SKYLAKE},
    {INTEL("skx clx cascadelake", "Skylake server and Cascade Lake", "55"), SKYLAKE},
    {INTEL("icl tgl rkl icelake", "Ice Lake, Tiger Lake and Rocket Lake", "7D 7E 8C 8D A7"),
     ICE_LAKE},
    {INTEL("icx", "Ice Lake server", "6A 6C"), ICE_LAKE},
    {INTEL("spr sapphirerapids", "Sapphire Rapids", "8F"), GOLDEN_COVE},
    {INTEL("emr emeraldrapids", "Emerald Rapids", "CF"), GOLDEN_COVE},
    {INTEL("gnr graniterapids", "Granite Rapids", "AD AE"), GOLDEN_COVE},
    {INTEL("adl_glc adl rpl alderlake raptorlake", "Alder and Raptor Lake P-cores",
           "97 9A B7 BA BF"),
     GOLDEN_COVE, HYBRID},
    {INTEL("lnl arl lunarlake arrowlake", "Lunar and Arrow Lake P-cores", "BD C5 C6"), HYBRID,
     .width = 8, .general = 8, .fixed = THREE_FIXED | FIXED_SLOTS,
     .events = {counted_slots, split_slots, lion_cove},
     .terms = {counted_slots_terms, lion_cove_terms, split_slots_terms}},
    {INTEL("adl_grt gracemont", "Gracemont E-cores", "BE"), .width = 5, .general = 6,
     .fixed = THREE_FIXED, .events = {atom, gracemont}, .terms = {atom_terms}},
    {INTEL("srf crestmont sierraforest", "Crestmont E-cores", "AF B6"), .width = 6, .general = 8,
     .fixed = THREE_FIXED, .events = {atom, crestmont}, .terms = {atom_terms}},
    {0},
};
