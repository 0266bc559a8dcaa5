/* The one hash: XXH3, compiled in, so that nothing more is linked. */
#pragma once

#include <stddef.h>
#include <stdint.h>

uint64_t hash_bytes(const void *bytes, size_t length, uint64_t seed);
