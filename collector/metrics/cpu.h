/* CPUs, and the events and topdown formulas of each. Adding one touches only a table. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

/* Lists of these end with an entry of zeros. */
struct pmu_event {
    const char *symbol; /* in formulas */
    /* A generic name in lower case; or the maker's in capitals, and any others, between spaces. */
    const char *names;
    uint64_t config;  /* for PERF_TYPE_RAW */
    uint8_t level;    /* of topdown that counts it, or 0 */
    uint8_t counters; /* a bit for each general counter that can; 0 for all */
};

/* A step towards the topdown parts, as a fraction of all slots. Of two with one symbol, the first
 * whose inputs were counted holds. Lists of these end with an entry of zeros. */
struct topdown_term {
    const char *symbol, *formula;
};

/* Events that have a counter of their own. */
enum { FIXED_CYCLES = 1, FIXED_INSTRUCTIONS = 2, FIXED_REFERENCE = 4, FIXED_SLOTS = 8 };
enum { MODEL_LISTS_MAX = 5, INTEL_SLOTS_CONFIG = 0x400 };

struct cpu_model {
    const char *names; /* for --cpu, between spaces; the first is libpfm4's */
    const char *title;
    const char *vendor;
    uint32_t family;
    const char *models; /* globs, between spaces, on the model in hex, or Arm's "PART-rXpY" */
    uint8_t width;      /* slots in a cycle */
    uint8_t general;    /* counters for each thread */
    uint8_t fixed;
    /* The first event of level 1 is what all the others are shares of. */
    const struct pmu_event *events[MODEL_LISTS_MAX];
    const struct topdown_term *terms[MODEL_LISTS_MAX];
    const char *caveat; /* for reports, or NULL */
};

#define MODEL_EACH(item, lists)                                                         \
    for (size_t item##_list = 0; item##_list < MODEL_LISTS_MAX && (lists)[item##_list]; \
         item##_list++)                                                                 \
        for (__auto_type item = (lists)[item##_list]; item->symbol; item++)

/* Each ends with an entry of zeros. */
extern const struct cpu_model intel_models[], amd_models[], arm_models[];
/* All of them in turn, from 0; NULL after the last. */
const struct cpu_model *cpu_model_at(size_t index);
/* By id or by name. NULL if there is no table for it, or `id` is NULL. */
const struct cpu_model *cpu_model_find(const char *id);
/* The event that topdown's others are shares of. */
const struct pmu_event *cpu_model_base(const struct cpu_model *model);

struct cpu {
    /* As perf has it, for a trace's "cpu": "GenuineIntel-6-55-7", or Arm's MIDR in hex. */
    char id[64];
    const struct cpu_model *model; /* or NULL */
    bool is_this;
    bool watchdog;   /* the kernel's NMI watchdog holds a counter of cycles */
    uint8_t general; /* counters for each thread; 0 if unknown */
};

struct cpu cpu_this(void);
/* For --cpu: an id or a model's name. -ENOENT, with the names, if it is neither. */
int cpu_parse(const char *id, struct cpu *cpu, struct error *error);

/* Copies the next of some words between spaces, and moves past it. False after the last. */
bool word_next(const char **words, char *word, size_t size);
