/* Chrome's trace JSON, as Perfetto opens it. Segments and regions are slices of their threads;
 * transactions and hand-offs, which cross threads, are asynchronous spans and flows.
 *
 * The query's pass writes the transactions, and notes which stretches of each thread they hold.
 * Later passes write the rest of each thread: points outside those stretches, OS events, regions.
 */
#pragma once

#include "formats/stream.h"
#include "timeline/query.h"

struct tick_range {
    int64_t from, to; /* both included */
};

struct perfetto_track {
    uint32_t tid;
    struct phrase head;                 /* an event's pid and tid, and the key of its time */
    ARRAY(struct tick_range) stretches; /* of the transactions written */
};

struct perfetto {
    struct stream stream;
    const struct query *query;
    struct tick_range window; /* only what overlaps this is written */
    struct tick_range extent; /* the window, and the transactions that overlap it */
    const struct catalog *catalog;
    phrases names;                /* of points, escaped */
    phrases counters;             /* the same */
    struct map tracks;            /* by tid */
    struct perfetto_track *track; /* the last one used */
    bool has_txn_scopes;
    struct map shared; /* what has been written that another transaction may have, by its start */
    uint64_t flows;
    uint64_t unmatched; /* regions that were left out */
};

/* Makes itself the query's handler and observer. */
void perfetto_open(struct perfetto *out, struct query *query, struct tick_range window, FILE *file);
/* After the query has read the trace at `path`: adds the rest, and ends the document. */
int perfetto_finish(struct perfetto *out, const char *path, struct error *error);
void perfetto_free(struct perfetto *out);
