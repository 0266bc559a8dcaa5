#include "formats/digits.h"

#define GROUP(a, b, c) \
    '0' + (a), '0' + (b), '0' + (c), ((a) + (b) + (c) > 0) + ((b) + (c) > 0) + ((c) > 0)
#define TEN(a, b)                                                                   \
    GROUP(a, b, 0), GROUP(a, b, 1), GROUP(a, b, 2), GROUP(a, b, 3), GROUP(a, b, 4), \
        GROUP(a, b, 5), GROUP(a, b, 6), GROUP(a, b, 7), GROUP(a, b, 8), GROUP(a, b, 9)
#define HUNDRED(a)                                                                          \
    TEN(a, 0), TEN(a, 1), TEN(a, 2), TEN(a, 3), TEN(a, 4), TEN(a, 5), TEN(a, 6), TEN(a, 7), \
        TEN(a, 8), TEN(a, 9)

const char digit_groups[] = {HUNDRED(0), HUNDRED(1), HUNDRED(2), HUNDRED(3), HUNDRED(4),
                             HUNDRED(5), HUNDRED(6), HUNDRED(7), HUNDRED(8), HUNDRED(9)};

char *digits_long(char *out, uint64_t value)
{
    const uint32_t low = value % 1000000000;
    out = digits_group(digits_whole(out, value / 1000000000), low / 1000000);
    return digits_group(digits_group(out, low / 1000 % 1000), low % 1000);
}
