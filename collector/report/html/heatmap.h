/* Latency over time, counted in one pass and in fixed memory, however long the trace turns out to
 * be. All zeros is an empty one. */
#pragma once

#include "formats/json.h"

enum { HEATMAP_COLUMNS = 256, HEATMAP_FRACTION_BITS = 10 };

struct heatmap {
    struct heat_column *columns; /* a ring: column N is at N % HEATMAP_COLUMNS */
    int64_t first, last;         /* the columns in use. A start's column is start_ns >> shift */
    uint32_t shift;
    uint64_t count;
    /* The row within its octave, by the first bits of a fraction: a logarithm is too slow. */
    uint8_t octave_rows[1 << HEATMAP_FRACTION_BITS];
};

void heatmap_add(struct heatmap *heatmap, double start_ns, double total_ns);
/* {"start_ns", "column_ns", "edges_ns": [rows + 1], "columns": [{"count", "max_ns", "cells":
 * [rows]}]}, or null if it is empty. It first makes the map as coarse as its count calls for. */
json_t *heatmap_json(struct heatmap *heatmap);
void heatmap_free(struct heatmap *heatmap);
