/* Counts by bucket number, in memory that follows the buckets in use. All zeros is an empty one. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Counts are single bytes, in pages made on demand; each wrap of a byte is counted in `carry`.
 * The buckets in use may be up to 2^20 apart. */
struct histogram {
    uint32_t first_page;
    uint16_t span, pages;
    uint16_t *directory; /* for each page of the span: 1 + its place in `counts`, or 0 */
    uint8_t *counts;
    struct histogram *carry;
};

enum { HISTOGRAM_BATCH_MAX = 512 };

/* Both are false when memory is short. The second counts bucket base + offsets[i] for each i,
 * of at most HISTOGRAM_BATCH_MAX. */
bool histogram_add(struct histogram *histogram, uint32_t bucket, uint64_t count);
bool histogram_add_each(struct histogram *histogram, uint32_t base, const uint16_t *offsets,
                        size_t count);

typedef void (*histogram_visitor)(void *context, uint32_t bucket, uint64_t count);
void histogram_each(const struct histogram *histogram, bool ascending, histogram_visitor visit,
                    void *context);
void histogram_free(struct histogram *histogram);
