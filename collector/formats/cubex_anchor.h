/* What a .cubex's anchor.xml says. Strings belong to the profile. */
#pragma once

#include "formats/cubex.h"

struct anchor_metric {
    uint32_t id;
    const char *type, *name, *value_type, *unit; /* NULL if not given */
};

/* All zeros is an empty one. */
struct anchor {
    ARRAY(struct anchor_metric) metrics;
    ARRAY(uint32_t) ends; /* of each cnode's subtree, in document order */
    bool joined;          /* the first cnode is not in the profile, so cnode n is node n - 1 */
};

/* Adds the nodes and the threads to an empty profile. Free the anchor even on failure. */
int anchor_read(struct anchor *anchor, struct profile *profile, const uint8_t *bytes, size_t size,
                struct error *error);
void anchor_free(struct anchor *anchor);
