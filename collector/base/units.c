#include "base/units.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/macros.h"

struct unit {
    const char *name;
    double scale;
};

static struct label scaled(double value, const struct unit *units, size_t count)
{
    struct label label = {"-"};
    if (isnan(value))
        return label;
    size_t i = 0;
    while (i + 1 < count && fabs(value) >= 999.5 * units[i].scale)
        i++;
    value /= units[i].scale;
    const int decimals = (i == 0 && value == rint(value)) || fabs(value) >= 99.95 ? 0
                         : fabs(value) >= 9.995                                   ? 1
                                                                                  : 2;
    snprintf(label.text, sizeof(label.text), "%.*f %s", decimals, value, units[i].name);
    return label;
}

struct label units_duration(double ns)
{
    static const struct unit units[] = {{"ns", 1}, {"us", 1e3}, {"ms", 1e6}, {"s", 1e9}};
    return scaled(ns, units, COUNT_OF(units));
}

struct label units_bytes(uint64_t bytes)
{
    static const struct unit units[] = {
        {"B", 1}, {"KiB", 0x1p10}, {"MiB", 0x1p20}, {"GiB", 0x1p30}, {"TiB", 0x1p40}};
    return scaled((double)bytes, units, COUNT_OF(units));
}

struct label units_count(uint64_t count)
{
    char digits[24];
    const int length = snprintf(digits, sizeof(digits), "%" PRIu64, count);
    struct label label = {""};
    for (int i = 0, at = 0; i < length; i++) {
        if (i && (length - i) % 3 == 0)
            label.text[at++] = ',';
        label.text[at++] = digits[i];
    }
    return label;
}

static int parse(const char *text, const struct unit *units, size_t count, int64_t *out)
{
    char *rest;
    const double number = strtod(text, &rest);
    rest += strspn(rest, " ");
    for (size_t i = 0; i < count; i++) {
        const double value = number * units[i].scale;
        if (strcasecmp(rest, units[i].name) == 0 && value >= 1 && value < 0x1p62) {
            *out = (int64_t)(value + 0.5);
            return 0;
        }
    }
    return -EINVAL;
}

int units_parse_duration(const char *text, int64_t *ns)
{
    static const struct unit units[] = {{"ns", 1},    {"us", 1e3},  {"µs", 1e3}, {"ms", 1e6},
                                        {"s", 1e9},   {"", 1e9},    {"m", 60e9}, {"min", 60e9},
                                        {"h", 36e11}, {"d", 864e11}};
    return parse(text, units, COUNT_OF(units), ns);
}

int units_parse_bytes(const char *text, int64_t *bytes)
{
    static const struct unit units[] = {{"", 1},        {"B", 1},        {"K", 0x1p10},
                                        {"KB", 0x1p10}, {"KiB", 0x1p10}, {"M", 0x1p20},
                                        {"MB", 0x1p20}, {"MiB", 0x1p20}, {"G", 0x1p30},
                                        {"GB", 0x1p30}, {"GiB", 0x1p30}};
    return parse(text, units, COUNT_OF(units), bytes);
}
