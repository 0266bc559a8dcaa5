/* LEB128 integers, with zigzag for signed ones. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { VARINT_BYTES_MAX = 10 };

static inline uint64_t zigzag(int64_t value)
{
    return (uint64_t)value << 1 ^ (uint64_t)(value >> 63);
}

static inline int64_t unzigzag(uint64_t value)
{
    return (int64_t)(value >> 1 ^ -(value & 1));
}

static inline uint8_t *varint_put(uint8_t *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *out++ = (uint8_t)(value | 0x80);
    *out++ = (uint8_t)value;
    return out;
}

/* NULL if the input is cut or too long. `in` may be NULL, so that one check serves many calls. */
static inline const uint8_t *varint_get(const uint8_t *in, const uint8_t *end, uint64_t *value)
{
    *value = 0;
    for (unsigned shift = 0; in && in < end && shift < 64; shift += 7) {
        *value |= (uint64_t)(*in & 0x7f) << shift;
        if (*in++ < 0x80)
            return in;
    }
    return NULL;
}
