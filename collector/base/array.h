/* Growable arrays. All zeros is an empty one; free(array.items) releases it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>

#include "runtime/macros.h"

#define ARRAY(type)      \
    struct {             \
        type *items;     \
        size_t count;    \
        size_t capacity; \
    }

/* Room for `wanted` items in all. False when memory is short; the array is then unchanged. */
#define ARRAY_RESERVE(array, wanted)         \
    (LIKELY((wanted) <= (array).capacity) || \
     array_grow(&(array).items, &(array).capacity, (wanted), sizeof(*(array).items)))

/* Appends a value. False when memory is short. */
#define ARRAY_PUSH(array, ...)                  \
    (ARRAY_RESERVE(array, (array).count + 1) && \
     ((array).items[(array).count] = (__VA_ARGS__), (array).count++, true))

#define ARRAY_EACH(item, array) \
    for (__auto_type item = (array).items; item && item < (array).items + (array).count; item++)

/* In an array that is sorted by `field`, the place of the first item that is not below `value`. */
#define ARRAY_SEEK(array, field, value)                                 \
    ({                                                                  \
        size_t seek_low = 0;                                            \
        for (size_t seek_high = (array).count; seek_low < seek_high;) { \
            const size_t seek_middle = (seek_low + seek_high) / 2;      \
            if ((array).items[seek_middle].field < (value))             \
                seek_low = seek_middle + 1;                             \
            else                                                        \
                seek_high = seek_middle;                                \
        }                                                               \
        seek_low;                                                       \
    })

bool array_grow(void *items, size_t *capacity, size_t wanted, size_t item_bytes);
