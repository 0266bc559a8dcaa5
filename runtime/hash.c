#include "runtime/hash.h"

#ifndef __clang_analyzer__ /* it cannot follow the library's own length checks */
#define XXH_INLINE_ALL
#endif
#include <xxhash.h>

uint64_t hash_bytes(const void *bytes, size_t length, uint64_t seed)
{
    return XXH3_64bits_withSeed(bytes, length, seed);
}
