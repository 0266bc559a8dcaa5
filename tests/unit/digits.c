#include <criterion/criterion.h>
#include <inttypes.h>
#include <stdio.h>

#include "formats/digits.h"
#include "tests/support/random.h"

static void expect_text(char *text, char *end, const char *wanted)
{
    *end = '\0';
    if (strcmp(text, wanted) != 0)
        cr_assert_fail("%s is written as %s", wanted, text);
}

static void check_integer(int64_t value)
{
    char text[DIGITS_ROOM], wanted[DIGITS_ROOM];
    snprintf(wanted, sizeof(wanted), "%" PRId64, value);
    expect_text(text, digits_integer(text, value), wanted);
}

Test(digits, integers_match_printf)
{
    uint64_t seed = 1;
    for (int i = 0; i < 100000; i++)
        check_integer((int64_t)random_next(&seed) >> i % 64);
    for (uint64_t power = 1; power <= INT64_MAX; power *= 10)
        for (int64_t near = -1; near <= 1; near++)
            check_integer((int64_t)power + near);
    check_integer(INT64_MIN);
    check_integer(INT64_MAX);
}

Test(digits, decimals_match_printf_less_the_last_zeros)
{
    uint64_t seed = 2;
    for (int i = 0; i < 100000; i++) {
        const int decimals = 1 + i % 9;
        const double value = (double)((int64_t)random_next(&seed) >> (24 + i % 40)) /
                             pow(10, (double)random_below(&seed, decimals + 1));
        char text[DIGITS_ROOM], wanted[DIGITS_ROOM];
        char *end = wanted + snprintf(wanted, sizeof(wanted), "%.*f", decimals, value);
        while (end[-1] == '0')
            end--;
        end[-(end[-1] == '.')] = '\0';
        expect_text(text, digits_fixed(text, value, decimals), wanted);
    }
}

Test(digits, rounding_carries_and_has_no_negative_zero)
{
    char text[DIGITS_ROOM];
    expect_text(text, digits_fixed(text, 999.9996, 3), "1000");
    expect_text(text, digits_fixed(text, -0.0004, 3), "0");
    expect_text(text, digits_fixed(text, 2.6, 0), "3");
    expect_text(text, digits_thousandths(text, 1050), "1.05");
}
