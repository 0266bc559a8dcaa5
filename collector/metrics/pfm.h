/* libpfm4's names. The library is loaded on first use, so a host that needs none of them never
 * pays for it, and needs it neither to link nor to start. It knows CPUs other than this one only
 * if LIBPFM_ENCODE_INACTIVE=1 is in the environment by then. */
#pragma once

#include "metrics/event.h"

/* False if it does not know the name, or is not installed. */
bool pfm_encode(const struct cpu *cpu, const char *name, struct event_code *code);

typedef void (*pfm_visitor)(void *context, const char *name, const char *about);
/* Visits each event of the CPU's cores, once for each of its unit masks. */
void pfm_each(const struct cpu *cpu, pfm_visitor visit, void *context);
