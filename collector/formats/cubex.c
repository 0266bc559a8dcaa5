#include "formats/cubex.h"

#include "base/must.h"

uint32_t *cubex_positions(const uint32_t *ends, uint32_t count, enum profile_scope scope)
{
    uint32_t *nodes = NEW_ARRAY(uint32_t, count), *next = nodes;
    for (uint32_t node = 0, root = 0; node < count; node++) {
        if (scope == EXCLUSIVE || node == root)
            *next++ = node;
        if (node == root)
            root = ends[node];
        for (uint32_t child = node + 1; scope == INCLUSIVE && child < ends[node];
             child = ends[child])
            *next++ = child;
    }
    return nodes;
}
