/* Cube's profiles: a tar archive of anchor.xml, which describes the metrics, the call tree and the
 * threads, and of ID.index and ID.data for each metric. The data has a row for each position that
 * the index lists, and in it a value for each thread. */
#pragma once

#include "formats/source.h"
#include "profile/profile.h"

#define CUBEX_BYTES_MAX (UINT64_C(4) << 30)
#define CUBEX_ANCHOR_BYTES_MAX (UINT64_C(1) << 30)
#define CUBEX_INDEX_MAGIC "CUBEX.INDEX"
#define CUBEX_DATA_MAGIC "CUBEX.DATA"
/* Cube's readers want one root. This attribute says that the root only joins our several. */
#define CUBEX_JOINED_KEY "nanolap.joined_roots"

enum { CUBEX_METRICS_MAX = 4096, CUBEX_INDEX_HEADER_BYTES = 18 };
enum { CUBEX_SPARSE = 1, CUBEX_DENSE = 3 };

/* Fills in and finishes an empty profile. */
int cubex_read(struct profile *profile, struct source *source, struct error *error);

/* The node at each position, for free(). Nodes are numbered depth first, and ends[n] is the first
 * after n's subtree. Rows of exclusive values are in that order. Those of inclusive values have a
 * root and then, for each node of its tree in that order, all its children. */
uint32_t *cubex_positions(const uint32_t *ends, uint32_t count, enum profile_scope scope);
