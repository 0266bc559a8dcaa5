/* Arm's topdown method, which has no level 2 of Intel's kind. */
#include "metrics/cpu.h"

static const struct pmu_event common[] = {
    {"C", "cycles", 0x11, 1, 0},
    {"N", "instructions", 0x08, 0, 0},
    {0},
};

static const struct pmu_event stalls[] = {
    {"SF", "STALL_FRONTEND", 0x23, 1, 0},
    {"SB", "STALL_BACKEND", 0x24, 1, 0},
    {0},
};

static const struct pmu_event slots[] = {
    {"M", "BR_MIS_PRED", 0x10, 1, 0},
    {"OP", "OP_RETIRED", 0x3a, 1, 0},
    {"OS", "OP_SPEC", 0x3b, 1, 0},
    {"SB", "STALL_SLOT_BACKEND", 0x3d, 1, 0},
    {"SF", "STALL_SLOT_FRONTEND", 0x3e, 1, 0},
    {"SS", "STALL_SLOT", 0x3f, 1, 0},
    {"SM", "STALL_BACKEND_MEM", 0x4005, 0, 0},
    {0},
};

static const struct topdown_term stall_terms[] = {{"FE", "SF / C"}, {"BE", "SB / C"}, {0}};

/* K is the stalled slots that a core counts in error each cycle. FM and BM are the cycles of a
 * mispredict that show as stalls at either end. */
static const struct topdown_term v1[] = {{"K", "0"}, {"FM", "4"}, {"BM", "0"}, {0}};
static const struct topdown_term early_n2[] = {{"K", "1"}, {"FM", "1"}, {"BM", "3"}, {0}};
static const struct topdown_term n2_and_v2[] = {{"K", "0"}, {"FM", "1"}, {"BM", "3"}, {0}};

static const struct topdown_term slot_terms[] = {
    {"S", "width * C"},
    {"USED", "1 - (SS - K * C) / S"},
    {"RET", "OP / OS * USED"},
    {"BAD", "USED - RET + 4 * M / C"},
    {"FE", "(SF - K * C) / S - FM * M / C"},
    {"BE", "SB / S - BM * M / C"},
    {0},
};

#define ARM(names_, title_, models_)                                                            \
    .names = (names_), .title = (title_), .vendor = "Arm", .family = 0x41, .models = (models_), \
    .general = 6, .fixed = FIXED_CYCLES

const struct cpu_model arm_models[] = {
    {ARM("arm_n1 n1 neoverse-n1", "Neoverse N1", "D0C-*"), .width = 4, .events = {common, stalls},
     .terms = {stall_terms},
     .caveat = "This CPU counts stalled cycles and not slots, so topdown has only two parts."},
    {ARM("arm_v1 v1 neoverse-v1", "Neoverse V1", "D40-*"), .width = 8, .events = {common, slots},
     .terms = {v1, slot_terms}},
    {ARM("arm_n2 n2 neoverse-n2", "Neoverse N2 from r0p3", "D49-r0p[3-9] D49-r[1-9]*"), .width = 5,
     .events = {common, slots}, .terms = {n2_and_v2, slot_terms}},
    {ARM("arm_n2_r0p2 n2-r0p2", "Neoverse N2 up to r0p2", "D49-r0p[012]"), .width = 5,
     .events = {common, slots}, .terms = {early_n2, slot_terms}},
    {ARM("arm_v2 v2 neoverse-v2", "Neoverse V2", "D4F-*"), .width = 8, .events = {common, slots},
     .terms = {n2_and_v2, slot_terms}},
    {0},
};
