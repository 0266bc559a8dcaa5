/* What the commands that describe a CPU share. */
#pragma once

#include "cli/command.h"
#include "formats/json.h"
#include "metrics/cpu.h"

extern const struct option_spec cpu_options[]; /* --cpu */

/* The CPU that was asked for, or this one. Prints any error. Returns an exit status. */
int cpu_option(const struct arguments *arguments, struct cpu *cpu);
/* {"cpu", "cpu_name"} */
json_t *cpu_json(const struct cpu *cpu);
void cpu_print_title(const struct cpu *cpu);
