/* An exact set of probes to turn on, such as a baseline's, which patterns would match too slowly.
 * It is a sorted array of keys, each with the wanted state in its low bit. */
#pragma once

#include "runtime/probe.h"

enum { CHOICES_PER_PROBE = 3 };

void choices_make(const struct probe *probe, uint64_t choices[CHOICES_PER_PROBE]);
void choices_sort(uint64_t *choices, size_t count);
/* A probe that has moved is known by its name and function, or else by its name. */
bool choices_want(const uint64_t *choices, size_t count, const struct probe *probe);
