/* AMD's pipeline utilisation. Bits 8 to 11 of an event's number are bits 32 to 35 of its config. */
#include "metrics/cpu.h"

static const struct pmu_event zen[] = {
    {"C", "cycles", 0x76, 1, 0},
    {"F", "DISPATCH_STALLS_1:FE_NO_OPS de_no_dispatch_per_slot.no_ops_from_frontend", 0x1000001a0,
     1, 0},
    {"B", "DISPATCH_STALLS_1:BE_STALLS de_no_dispatch_per_slot.backend_stalls", 0x100001ea0, 1, 0},
    {"D", "OPS_SOURCE_DISPATCHED_FROM_DECODER:DECODER:OPCACHE:LOOP_BUFFER de_src_op_disp.all",
     0x7aa, 1, 0},
    {"R", "RETIRED_OPS ex_ret_ops", 0xc1, 1, 0},
    {"NL", "CYCLES_NO_RETIRE:NOT_COMPLETE_MISSING_LOAD ex_no_retire.load_not_complete", 0xa2d6, 2,
     0},
    {"NC", "CYCLES_NO_RETIRE:NOT_COMPLETE_LOAD_AND_ALU ex_no_retire.not_complete", 0x2d6, 2, 0},
    {"U", "RETIRED_UCODE_OPS ex_ret_ucode_ops", 0x1000000c2, 2, 0},
    {"BM", "branch-misses", 0xc3, 2, 0},
    {"T", "DISPATCH_STALLS_1:SMT_CONTENTION de_no_dispatch_per_slot.smt_contention", 0x1000060a0, 0,
     0},
    {"N", "instructions", 0xc0, 0, 0},
    {"BRANCHES", "branches", 0xc2, 0, 0},
    {0},
};

static const struct pmu_event zen4[] = {
    {"RY", "RESYNCS resyncs_or_nc_redirects", 0x96, 2, 0},
    {"FW", "DISPATCH_STALLS_1:FE_NO_OPS:c=6", 0x1060001a0, 2, 0},
    {0},
};

static const struct pmu_event zen5[] = {
    {"RY", "RESYNCS bp_redirects.resync", 0x19f, 2, 0},
    {"FW", "DISPATCH_STALLS_1:FE_NO_OPS:c=8", 0x1080001a0, 2, 0},
    {0},
};

/* The other thread's share is the remainder, which leaves a counter for the NMI watchdog. */
static const struct topdown_term zen_terms[] = {
    {"S", "width * C"},
    {"FE", "F / S"},
    {"BAD", "(D - R) / S"},
    {"BE", "B / S"},
    {"RET", "R / S"},
    {"SMT", "1 - FE - BAD - BE - RET"},
    {"FL", "width * FW / S"},
    {"BR", "BAD * BM / (BM + RY)"},
    {"MEM", "BE * NL / NC"},
    {"HEAVY", "RET * U / R"},
    {0},
};

const struct cpu_model amd_models[] = {
    {"amd64_fam19h_zen4 zen4", "Zen 4", "AuthenticAMD", 25, "[16789A]?", .width = 6, .general = 6,
     .events = {zen, zen4}, .terms = {zen_terms}},
    {"amd64_fam1ah_zen5 zen5", "Zen 5", "AuthenticAMD", 26, "[012467]?", .width = 8, .general = 6,
     .events = {zen, zen5}, .terms = {zen_terms}},
    {0},
};
