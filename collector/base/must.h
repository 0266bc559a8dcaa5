/* For code that runs only in the command (profile/ and below), where lack of memory ends the run.
 * The library must return -ENOMEM instead. */
#pragma once

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

/* The value of an allocation, ARRAY_PUSH or map_put that succeeded. */
#define MUST(...)                                      \
    ({                                                 \
        __auto_type must_value = (__VA_ARGS__);        \
        if (!must_value) {                             \
            fputs("nanolap: out of memory\n", stderr); \
            exit(2);                                   \
        }                                              \
        must_value;                                    \
    })

/* `count` zeroed items, which may be none. */
#define NEW_ARRAY(type, count) ((type *)MUST(calloc((size_t)(count) + 1, sizeof(type))))

/* A new string, from a variadic function's last named parameter and the arguments after it. */
#define NEW_FORMATTED(format)                                \
    ({                                                       \
        char *new_text;                                      \
        va_list new_values;                                  \
        va_start(new_values, format);                        \
        MUST(vasprintf(&new_text, format, new_values) >= 0); \
        va_end(new_values);                                  \
        new_text;                                            \
    })
