/* Chrome's trace JSON, as Perfetto opens it. Segments and regions are slices of their threads;
 * transactions and hand-offs, which cross threads, are asynchronous spans and flows. */
#pragma once

#include "formats/stream.h"
#include "timeline/query.h"

struct perfetto {
    struct stream stream;
    int64_t from_ticks, to_ticks; /* only what overlaps this is written */
    const struct catalog *catalog;
    ARRAY(char *) names; /* of points, escaped */
    struct map pids;     /* by tid */
    int64_t flows;
};

void perfetto_open(struct perfetto *out, FILE *file);
/* These two return 1 after a write error, to stop the query. */
int perfetto_add_record(struct perfetto *out, const struct catalog *catalog,
                        const struct record *record);
int perfetto_add_timeline(struct perfetto *out, const struct timeline *timeline,
                          const char *category);
/* After the query, while its catalog lasts: reads the trace again if it has regions. */
int perfetto_add_regions(struct perfetto *out, const char *path, struct error *error);
/* Unless it is `whole`, the document is left without its end. */
void perfetto_close(struct perfetto *out, bool whole);
