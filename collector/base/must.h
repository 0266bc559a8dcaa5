/* For code that runs only in the command (profile/ and below), where lack of memory ends the run.
 * The library must return -ENOMEM instead. */
#pragma once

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
