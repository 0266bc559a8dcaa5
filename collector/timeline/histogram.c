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

/* Places are all found before any count is stored, since some processors hold back every load until
 * they know where the stores before it go. */
bool histogram_add_each(struct histogram *histogram, uint32_t base, const uint16_t *offsets,
                        size_t count)
{
    uint32_t places[HISTOGRAM_BATCH_MAX]; /* a page too high; in the first if it has no page yet */
    const uint32_t first = base - histogram->first_page * PAGE_BUCKETS, span = histogram->span;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        const uint32_t at = first + offsets[i], page = at / PAGE_BUCKETS;
        places[i] =
            LIKELY(page < span) ? histogram->directory[page] * PAGE_BUCKETS + at % PAGE_BUCKETS : 0;
    }
    uint8_t *counts = histogram->counts;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        const int64_t at = (int64_t)places[i] - PAGE_BUCKETS;
        if (LIKELY(at >= 0 && counts[at] != UINT8_MAX))
            counts[at]++;
        else if (histogram_add(histogram, base + offsets[i], 1))
            counts = histogram->counts;
        else
            return false;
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
