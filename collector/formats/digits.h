/* Numbers as text, three digits at a time from a table. Within a group, lengths are worked out
 * without a branch, which would often be mispredicted. Each call returns the end of what it wrote,
 * and may overwrite anything within DIGITS_ROOM of its start. */
#pragma once

#include <math.h>
#include <stdint.h>
#include <string.h>

#include "runtime/macros.h"

enum { DIGITS_ROOM = 40 };

/* For 0 to 999: three digits, and how many are left without the zeros at the end. */
extern const char digit_groups[4 * 1000 + 4];

ALWAYS_INLINE char *digits_group(char *out, uint32_t group)
{
    return (char *)memcpy(out, digit_groups + 4 * (size_t)group, 4) + 3;
}

ALWAYS_INLINE char *digits_first_group(char *out, uint32_t group)
{
    const size_t zeros = (size_t)(group < 10) + (group < 100);
    return (char *)memcpy(out, digit_groups + 4 * (size_t)group + zeros, 4) + 3 - zeros;
}

/* For 10^9 and more. */
char *digits_long(char *out, uint64_t value);

ALWAYS_INLINE char *digits_whole(char *out, uint64_t value)
{
    const uint32_t low = (uint32_t)value;
    if (value < 1000)
        return digits_first_group(out, low);
    if (value < 1000000)
        return digits_group(digits_first_group(out, low / 1000), low % 1000);
    if (value >= 1000000000)
        return digits_long(out, value);
    out = digits_first_group(out, low / 1000000);
    return digits_group(digits_group(out, low / 1000 % 1000), low % 1000);
}

ALWAYS_INLINE char *digits_integer(char *out, int64_t value)
{
    if (UNLIKELY(value < 0))
        *out++ = '-';
    return digits_whole(out, value < 0 ? -(uint64_t)value : (uint64_t)value);
}

/* A point and `groups` groups of decimals, less the zeros at the end; nothing if all are zeros. */
ALWAYS_INLINE char *digits_fraction(char *out, uint32_t fraction, int groups)
{
    *out++ = '.';
    for (uint32_t unit = groups == 3 ? 1000000 : 1000; groups > 1; groups--, unit /= 1000) {
        if (fraction % unit == 0) {
            fraction /= unit;
            break;
        }
        out = digits_group(out, fraction / unit);
        fraction %= unit;
    }
    digits_group(out, fraction);
    return out + digit_groups[4 * fraction + 3] - !fraction;
}

ALWAYS_INLINE char *digits_thousandths(char *out, uint64_t value)
{
    return digits_fraction(digits_whole(out, value / 1000), value % 1000, 1);
}

/* `value` is within 2^63 of 0. It is rounded to `decimals` places, from 0 to 9. */
ALWAYS_INLINE char *digits_fixed(char *out, double value, int decimals)
{
    static const int32_t tens[] = {1,      10,      100,      1000,      10000,
                                   100000, 1000000, 10000000, 100000000, 1000000000};
    const int groups = (decimals + 2) / 3;
    int64_t whole = (int64_t)fabs(value);
    int64_t fraction = llrint((fabs(value) - (double)whole) * tens[decimals]);
    if (UNLIKELY(fraction == tens[decimals])) {
        whole++;
        fraction = 0;
    }
    if (UNLIKELY(value < 0) && (whole || fraction))
        *out++ = '-';
    return digits_fraction(digits_whole(out, whole), fraction * tens[3 * groups - decimals],
                           groups);
}
