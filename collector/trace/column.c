#include "trace/column.h"

#include <string.h>

#include "runtime/macros.h"
#include "trace/varint.h"

enum { SAMPLES_MAX = 48, WIDTH_MAX = 56, EXCEPTION_BITS = 14, HAS_EXCEPTIONS = 0x80 };

struct layout {
    uint64_t base;
    unsigned width, bits;
};

static unsigned bit_length(uint64_t value)
{
    return value ? 64 - (unsigned)__builtin_clzll(value) : 0;
}

/* The first value is left out of the sample, since it often has nothing to be a difference from. */
static struct layout choose_layout(const uint64_t *values, size_t count)
{
    const size_t first = count > 1, stride = (count + SAMPLES_MAX - 1) / SAMPLES_MAX;
    int64_t base = INT64_MAX;
    for (size_t i = first; i < count; i += stride)
        base = MIN(base, (int64_t)values[i]);
    uint8_t of_length[65] = {0};
    unsigned samples = 0, longest = 0;
    for (size_t i = first; i < count; i += stride, samples++) {
        const unsigned length = bit_length(values[i] - (uint64_t)base);
        of_length[length]++;
        longest = MAX(longest, length);
    }
    struct layout best = {(uint64_t)base, WIDTH_MAX, UINT32_MAX};
    unsigned exceptions = 0, excess = 0;
    for (int width = (int)longest; width >= 0; width--) {
        const unsigned bits = samples * (unsigned)width + exceptions * EXCEPTION_BITS + excess;
        if (width <= WIDTH_MAX && bits < best.bits)
            best = (struct layout){(uint64_t)base, (unsigned)width, bits};
        exceptions += of_length[width];
        excess += exceptions;
    }
    best.bits /= MAX(samples, 1);
    return best;
}

unsigned column_bits(const uint64_t *values, size_t count)
{
    return choose_layout(values, count).bits;
}

uint8_t *column_put(uint8_t *out, const uint64_t *values, size_t count)
{
    if (count <= 1)
        return count ? varint_put(out, zigzag((int64_t)values[0])) : out;
    const struct layout layout = choose_layout(values, count);
    const unsigned width = layout.width;
    const uint64_t mask = ((uint64_t)1 << width) - 1;
    uint8_t *shape = out++;
    out = varint_put(out, zigzag((int64_t)layout.base));
    /* The packed bits are stored a word at a time, so the exceptions wait a word further on. */
    uint8_t *const packed_end = out + (count * width + 7) / 8, *const list = packed_end + 8;
    uint8_t *list_end = list;
    uint64_t word = 0;
    unsigned filled = 0;
    for (size_t i = 0, after = 0; i < count; i++) {
        const uint64_t value = values[i] - layout.base;
        if (UNLIKELY(value > mask)) {
            list_end =
                varint_put(varint_put(list_end, i + 1 - after), zigzag((int64_t)value >> width));
            after = i + 1;
        }
        word |= (value & mask) << filled;
        memcpy(out, &word, sizeof(word));
        filled += width;
        out += filled / 8;
        word >>= filled & 56;
        filled %= 8;
    }
    *shape = (uint8_t)(width | (list_end > list ? HAS_EXCEPTIONS : 0));
    if (list_end > list)
        *list_end++ = 0;
    memmove(packed_end, list, (size_t)(list_end - list));
    return packed_end + (list_end - list);
}

static void unpack(const uint8_t *in, size_t readable, uint64_t base, unsigned width,
                   uint64_t *values, size_t count)
{
    const uint64_t mask = ((uint64_t)1 << width) - 1;
    const size_t whole = readable < 8 ? 0 : width ? MIN(count, (readable - 8) * 8 / width) : count;
    size_t i = 0, bit = 0;
    uint64_t word = 0;
    for (; i < whole; i++, bit += width) {
        memcpy(&word, in + bit / 8, sizeof(word));
        values[i] = base + (word >> bit % 8 & mask);
    }
    for (; i < count; i++, bit += width) {
        if (width)
            memcpy(&word, in + bit / 8, MIN(sizeof(word), readable - bit / 8));
        values[i] = base + (word >> bit % 8 & mask);
    }
}

const uint8_t *column_get(const uint8_t *in, const uint8_t *end, uint64_t *values, size_t count)
{
    uint64_t base, step, high;
    if (!count)
        return in;
    if (count == 1) {
        in = varint_get(in, end, &base);
        values[0] = (uint64_t)unzigzag(base);
        return in;
    }
    if (!in || in == end)
        return NULL;
    const unsigned shape = *in, width = shape & ~HAS_EXCEPTIONS;
    const size_t packed = (count * width + 7) / 8;
    in = varint_get(in + 1, end, &base);
    if (!in || width > WIDTH_MAX || packed > (size_t)(end - in))
        return NULL;
    unpack(in, (size_t)(end - in), (uint64_t)unzigzag(base), width, values, count);
    in += packed;
    for (size_t after = 0; shape & HAS_EXCEPTIONS && (in = varint_get(in, end, &step)) && step;) {
        if (step > count - after)
            return NULL;
        after += step;
        in = varint_get(in, end, &high);
        values[after - 1] += (uint64_t)unzigzag(high) << width;
    }
    return in;
}
