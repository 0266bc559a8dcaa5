/* What a flight trace says of its whole run, kept or not: the blob of its TOTALS records. */
#pragma once

#include "timeline/summary_codec.h"
#include "timeline/tally.h"

struct totals {
    struct catalog *catalog;
    struct tally *tally;
    struct summary *summary;
    struct summary_tables tables;
};

/* Replaces what `out` holds. Readers take the blob with the highest `generation`. With a `width`
 * above 0 the summary is thinned, and so must be finished. -ENOMEM. */
int totals_encode(const struct totals *totals, uint64_t generation, uint32_t width,
                  struct summary_bytes *out);
/* Reads the catalog's own blob. It sets the catalog's counts, and adds to the tally and the summary
 * unless they are NULL. The tally's transactions are left alone. -EBADMSG or -ENOMEM. */
int totals_decode(const struct totals *totals);

/* A tally's outcomes as records of `type`, which baselines hold too. False when memory is short. */
bool totals_put_tally(struct summary_bytes *out, int type, const struct tally *tally,
                      const struct names *names);
/* -EBADMSG */
int totals_take_outcome(struct tally *tally, struct names *names, const struct record *record);
