#include "timeline/histogram.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/macros.h"

enum { PAGE_BUCKETS = 32, PAGES_AT_ONCE = 8 };

/* The span grows by whole powers of two of the value, so it seldom moves. */
static bool histogram_cover(struct histogram *histogram, uint32_t page)
{
    enum { STEP = 32 };
    const uint32_t low = page / STEP * STEP, old = histogram->span ? histogram->first_page : low;
    const size_t first = MIN(old, low);
    const size_t span = MAX(old - first + histogram->span, low - first + STEP);
    uint16_t *directory = calloc(MAX(span, STEP), sizeof(*directory));
    if (!directory)
        return false;
    if (histogram->span)
        memcpy(directory + (old - first), histogram->directory,
               histogram->span * sizeof(*directory));
    free(histogram->directory);
    histogram->directory = directory;
    histogram->first_page = (uint32_t)first;
    histogram->span = (uint16_t)span;
    return true;
}

static uint8_t *histogram_count(struct histogram *histogram, uint32_t bucket)
{
    const uint32_t page = bucket / PAGE_BUCKETS;
    if (page - histogram->first_page >= histogram->span && !histogram_cover(histogram, page))
        return NULL;
    uint16_t *place = &histogram->directory[page - histogram->first_page];
    if (!*place) {
        const size_t pages = histogram->pages;
        if (pages % PAGES_AT_ONCE == 0) {
            uint8_t *counts = realloc(histogram->counts, (pages + PAGES_AT_ONCE) * PAGE_BUCKETS);
            if (!counts)
                return NULL;
            histogram->counts = counts;
        }
        memset(histogram->counts + pages * PAGE_BUCKETS, 0, PAGE_BUCKETS);
        *place = ++histogram->pages;
    }
    return &histogram->counts[(*place - 1) * PAGE_BUCKETS + bucket % PAGE_BUCKETS];
}

bool histogram_add(struct histogram *histogram, uint32_t bucket, uint64_t count)
{
    for (;; histogram = histogram->carry) {
        uint8_t *digit = histogram ? histogram_count(histogram, bucket) : NULL;
        if (!digit)
            return false;
        const unsigned sum = *digit + (unsigned)(count % 256);
        *digit = (uint8_t)sum;
        count = count / 256 + sum / 256;
        if (!count)
            return true;
        if (!histogram->carry)
            histogram->carry = calloc(1, sizeof(*histogram));
    }
}

bool histogram_add_each(struct histogram *histogram, uint32_t base, const uint16_t *offsets,
                        size_t count)
{
    /* A copy, since a store to a count could change any field as far as the compiler knows. */
    struct histogram known = *histogram;
    for (size_t i = 0; i < count; i++) {
        const uint32_t bucket = base + offsets[i], page = bucket / PAGE_BUCKETS - known.first_page;
        const size_t place = LIKELY(page < known.span) ? known.directory[page] : 0;
        const size_t at = (place - 1) * PAGE_BUCKETS + bucket % PAGE_BUCKETS;
        if (LIKELY(place && known.counts[at] != UINT8_MAX)) {
            known.counts[at]++;
            continue;
        }
        if (!histogram_add(histogram, bucket, 1))
            return false;
        known = *histogram;
    }
    return true;
}

static const uint8_t *histogram_page(const struct histogram *histogram, uint32_t page)
{
    const uint32_t at = page - histogram->first_page;
    if (at >= histogram->span || !histogram->directory[at])
        return NULL;
    return histogram->counts + (histogram->directory[at] - 1) * PAGE_BUCKETS;
}

void histogram_each(const struct histogram *histogram, bool ascending, histogram_visitor visit,
                    void *context)
{
    for (uint32_t p = 0; p < histogram->span; p++) {
        const uint32_t page = histogram->first_page + (ascending ? p : histogram->span - 1u - p);
        if (!histogram_page(histogram, page))
            continue;
        uint64_t counts[PAGE_BUCKETS] = {0};
        const uint8_t *digits;
        unsigned shift = 0;
        for (const struct histogram *level = histogram;
             level && shift < 64 && (digits = histogram_page(level, page)); level = level->carry) {
            for (uint32_t b = 0; b < PAGE_BUCKETS; b++)
                counts[b] |= (uint64_t)digits[b] << shift;
            shift += 8;
        }
        uint32_t used = 0;
        for (uint32_t b = 0; b < PAGE_BUCKETS; b++)
            used |= (uint32_t)(counts[b] != 0) << b;
        while (used) {
            const uint32_t b =
                (uint32_t)(ascending ? __builtin_ctz(used) : 31 - __builtin_clz(used));
            used ^= 1u << b;
            visit(context, page * PAGE_BUCKETS + b, counts[b]);
        }
    }
}

void histogram_free(struct histogram *histogram)
{
    if (histogram->carry)
        histogram_free(histogram->carry);
    free(histogram->carry);
    free(histogram->directory);
    free(histogram->counts);
}
