/* What an expression gives. All zeros is null. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum value_type { VALUE_NULL, VALUE_INTEGER, VALUE_REAL, VALUE_TEXT };

struct value {
    enum value_type type;
    uint32_t length; /* of text, which need not end with a NUL */
    union {
        int64_t integer;
        double real; /* always finite */
        const char *text;
    };
};

static inline struct value value_null(void)
{
    return (struct value){0};
}

static inline struct value value_integer(int64_t integer)
{
    return (struct value){.type = VALUE_INTEGER, .integer = integer};
}

/* Null unless it is finite. */
static inline struct value value_real(double real)
{
    return isfinite(real) ? (struct value){.type = VALUE_REAL, .real = real} : value_null();
}

static inline struct value value_text(const char *text, size_t length)
{
    return (struct value){.type = VALUE_TEXT, .length = (uint32_t)length, .text = text};
}

/* NaN for null and for text. */
static inline double value_number(struct value value)
{
    return value.type == VALUE_REAL      ? value.real
           : value.type == VALUE_INTEGER ? (double)value.integer
                                         : NAN;
}

/* Any number but 0. */
static inline bool value_true(struct value value)
{
    return value.type == VALUE_INTEGER ? value.integer != 0
                                       : value.type == VALUE_REAL && value.real != 0;
}

/* An integer if `real` is whole and fits one. */
static inline struct value value_whole(double real)
{
    return fabs(real) < 0x1p63 && (double)(int64_t)real == real ? value_integer((int64_t)real)
                                                                : value_real(real);
}

/* Reads the unsigned number that `text` starts with, in any locale. Null if there is none. */
struct value value_scan(const char *text, const char **end);
/* The number that a text value spells, or null. */
struct value value_parse(struct value text);
/* Below, at or above 0. Both are numbers, or both text. Integers lose no digits. */
int value_compare(struct value a, struct value b);
