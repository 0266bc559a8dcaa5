#include "expr/value.h"

#include <ctype.h>
#include <errno.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/macros.h"

struct value value_scan(const char *text, const char **end)
{
    *end = text;
    if (!isdigit((unsigned char)text[text[0] == '.']))
        return value_null();
    const bool hex = text[0] == '0' && (text[1] == 'x' || text[1] == 'X');
    char *whole_end, *real_end;
    errno = 0;
    const uint64_t whole = strtoull(text, &whole_end, hex ? 16 : 10);
    const bool fits = !errno && (hex || whole <= INT64_MAX);
    if (hex) {
        *end = whole_end;
        return fits ? value_integer((int64_t)whole) : value_null();
    }
    /* The host may have chosen a locale with a decimal comma. */
    const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain)
        return value_null();
    const double real = strtod_l(text, &real_end, plain);
    freelocale(plain);
    *end = real_end;
    return fits && real_end == whole_end ? value_integer((int64_t)whole) : value_real(real);
}

struct value value_parse(struct value text)
{
    char copy[64];
    if (text.type != VALUE_TEXT || text.length >= sizeof(copy))
        return value_null();
    memcpy(copy, text.text, text.length);
    copy[text.length] = '\0';
    const bool negative = copy[0] == '-';
    const char *end;
    const struct value number = value_scan(copy + negative, &end);
    if (*end)
        return value_null();
    if (!negative)
        return number;
    return number.type == VALUE_INTEGER ? value_integer((int64_t) - (uint64_t)number.integer)
                                        : value_real(-value_number(number));
}

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static int compare_mixed(int64_t integer, double real)
{
    if ((double)integer != real)
        return ORDER((double)integer, real);
    return real >= 0x1p63 ? -1 : ORDER(integer, (int64_t)real);
}

int value_compare(struct value a, struct value b)
{
    if (a.type == VALUE_TEXT) {
        const int order = memcmp(a.text, b.text, MIN(a.length, b.length));
        return order ? order : ORDER(a.length, b.length);
    }
    if (a.type == b.type)
        return a.type == VALUE_REAL ? ORDER(a.real, b.real) : ORDER(a.integer, b.integer);
    return a.type == VALUE_REAL ? -compare_mixed(b.integer, a.real)
                                : compare_mixed(a.integer, b.real);
}
