/* An exact set of probes to turn on, such as a baseline's, which patterns would match too slowly.
 * It is a sorted array of keys, each with the wanted state in its low bit. */
#pragma once

#include "runtime/probe.h"

enum { CHOICES_PER_PROBE = 2 };

/* Returns how many it wrote. `choices` has room for CHOICES_PER_PROBE * count. */
size_t choices_make(const struct probe *probes, size_t count, uint64_t *choices);
/* A probe that has moved, or changed in kind, is known by its name. */
bool choices_want(const uint64_t *choices, size_t count, const struct probe *probe);
