#include "trace/column.h"

#include <string.h>

#include "runtime/macros.h"
#include "trace/varint.h"

enum { SAMPLES_MAX = 48 };
enum { WIDTH_MAX = 56, WIDTH_WHOLE = 64, EXCEPTION_BITS = 14, HAS_EXCEPTIONS = 0x80 };
/* So many values of a narrow column fit in one load or store. */
enum { GROUP = 4, NARROW_MAX = WIDTH_MAX / GROUP };

struct layout {
    uint64_t base;
    unsigned width, bits;
};

/* For values below 2^63. */
static unsigned bit_length(uint64_t value)
{
    return 63 - (unsigned)__builtin_clzll(value << 1 | 1);
}

/* The width that costs the least on a sample, with its exceptions. */
static struct layout fit_width(const uint64_t *values, unsigned samples, uint64_t base)
{
    uint8_t of_length[64] = {0};
    unsigned longest = 0;
    for (size_t i = 0; i < samples; i++) {
        const unsigned length = bit_length(zigzag((int64_t)(values[i] - base)) >> 1);
        of_length[length]++;
        longest = MAX(longest, length);
    }
    /* The bits in all, and below them the width. */
    unsigned best = samples * WIDTH_WHOLE << 8 | WIDTH_WHOLE, exceptions = 0, excess = 0;
    for (int width = (int)longest; width >= 0 && excess < best >> 8; width--) {
        const unsigned bits = samples * (unsigned)width + exceptions * EXCEPTION_BITS + excess;
        best = width <= WIDTH_MAX ? MIN(best, bits << 8 | (unsigned)width) : best;
        exceptions += of_length[width];
        excess += exceptions;
    }
    return (struct layout){base, best & 0xff, (best >> 8) / MAX(samples, 1)};
}

/* For two values or more. The first is left out, since it often has nothing to be a difference
 * from. A short column with no outlier is not worth a search. */
static struct layout choose_layout(const uint64_t *values, size_t count)
{
    const unsigned samples = (unsigned)MIN(count - 1, SAMPLES_MAX);
    const uint64_t *sample = values + 1;
    uint64_t picked[SAMPLES_MAX];
    if (samples < count - 1) {
        /* Scattered places, since even steps may keep time with a loop. */
        for (uint32_t i = 0, step = 0; i < SAMPLES_MAX; i++, step += 0x9e3779b9)
            picked[i] = sample[(uint32_t)((step ^ step >> 15) * 0x85ebca6b) * (count - 1) >> 32];
        sample = picked;
    }
    int64_t least = INT64_MAX, most = INT64_MIN;
    uint64_t sum = 0;
    for (size_t i = 0; i < samples; i++) {
        least = MIN(least, (int64_t)sample[i]);
        most = MAX(most, (int64_t)sample[i]);
        sum += sample[i];
    }
    const uint64_t base = (uint64_t)least, range = (uint64_t)most - base;
    if (sample != picked && range < 1 << NARROW_MAX &&
        range * samples <= 5 * (sum - base * samples))
        return (struct layout){base, bit_length(range), bit_length(range)};
    return fit_width(sample, samples, base);
}

unsigned column_bits(const uint64_t *values, size_t count)
{
    return choose_layout(values, count).bits;
}

struct packer {
    uint8_t *out;
    uint64_t word;
    unsigned filled;
};

static inline void pack_bits(struct packer *packer, uint64_t bits, unsigned count)
{
    packer->word |= bits << packer->filled;
    memcpy(packer->out, &packer->word, sizeof(packer->word));
    packer->filled += count;
    packer->out += packer->filled / 8;
    packer->word >>= packer->filled & 56;
    packer->filled %= 8;
}

/* Packs the low bits of each value. Lists the places of those that have more, and counts them. */
static size_t pack(uint8_t *out, const uint64_t *values, size_t count, struct layout layout,
                   uint16_t *places)
{
    const unsigned width = layout.width;
    const uint64_t mask = ((uint64_t)1 << width) - 1;
    struct packer packer = {0};
    packer.out = out;
    size_t i = 0, exceptions = 0;
    for (; width <= NARROW_MAX && i + GROUP <= count; i += GROUP) {
        uint64_t bits = 0;
#pragma GCC unroll 4
        for (size_t k = 0; k < GROUP; k++) {
            const uint64_t value = values[i + k] - layout.base;
            places[exceptions] = (uint16_t)(i + k);
            exceptions += value > mask;
            bits |= (value & mask) << k * width;
        }
        pack_bits(&packer, bits, GROUP * width);
    }
    for (; i < count; i++) {
        const uint64_t value = values[i] - layout.base;
        places[exceptions] = (uint16_t)i;
        exceptions += value > mask;
        pack_bits(&packer, value & mask, width);
    }
    return exceptions;
}

uint8_t *column_put(uint8_t *out, const uint64_t *values, size_t count)
{
    if (count <= 1)
        return count ? varint_put(out, zigzag((int64_t)values[0])) : out;
    const struct layout layout = choose_layout(values, count);
    uint8_t *shape = out++;
    if (layout.width == WIDTH_WHOLE) {
        *shape = WIDTH_WHOLE;
        return mempcpy(out, values, count * sizeof(*values));
    }
    out = varint_put(out, zigzag((int64_t)layout.base));
    uint16_t places[COLUMN_VALUES_MAX];
    const size_t exceptions = pack(out, values, count, layout, places);
    *shape = (uint8_t)(layout.width | (exceptions ? HAS_EXCEPTIONS : 0));
    out += (count * layout.width + 7) / 8;
    for (size_t i = 0, after = 0; i < exceptions; after = places[i++] + 1u) {
        const int64_t high = (int64_t)(values[places[i]] - layout.base) >> layout.width;
        out = varint_put(varint_put(out, places[i] + 1u - after), zigzag(high));
    }
    *out = 0;
    return out + (exceptions > 0);
}

static void unpack(const uint8_t *in, size_t readable, uint64_t base, unsigned width,
                   uint64_t *values, size_t count)
{
    const uint64_t mask = ((uint64_t)1 << width) - 1;
    const size_t whole = readable < 8 ? 0 : width ? MIN(count, (readable - 8) * 8 / width) : count;
    size_t i = 0, bit = 0;
    uint64_t word = 0;
    for (; width <= NARROW_MAX && i + GROUP <= whole; i += GROUP, bit += (size_t)GROUP * width) {
        memcpy(&word, in + bit / 8, sizeof(word));
        word >>= bit % 8;
#pragma GCC unroll 4
        for (size_t k = 0; k < GROUP; k++, word >>= width)
            values[i + k] = base + (word & mask);
    }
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
    if (shape == WIDTH_WHOLE && packed < (size_t)(end - in)) {
        memcpy(values, in + 1, packed);
        return in + 1 + packed;
    }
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
