/* Packs a column of integers: a base, the same few bits of each value above it, and a list of the
 * values that need more. Any 64-bit values round-trip. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    COLUMN_VALUES_MAX = 4096,
    COLUMN_VALUE_BYTES_MAX = 20,
};

/* Returns the end of what it wrote. */
uint8_t *column_put(uint8_t *out, const uint64_t *values, size_t count);
/* NULL if malformed, or if `in` is. */
const uint8_t *column_get(const uint8_t *in, const uint8_t *end, uint64_t *values, size_t count);
/* About how many bits each of two or more values would take, judged from a sample. */
unsigned column_bits(const uint64_t *values, size_t count);
