/* How every transaction turned out. */
#pragma once

#include "base/array.h"
#include <stdint.h>

enum outcome {
    OUTCOME_CANCELLED,
    OUTCOME_ABANDONED,
    /* The rest are the ways to be incomplete. */
    OUTCOME_NO_BEGIN,
    OUTCOME_NO_SUSPEND,
    OUTCOME_NEVER_RESUMED,
    OUTCOME_KEY_REUSED,
    OUTCOME_STILL_OPEN,
    OUTCOME_LOST,
    OUTCOME_DAMAGED,
    OUTCOME_TOGGLED,
    OUTCOME_CLOCK,
    OUTCOME_LIMIT,
    OUTCOME_COUNT
};

struct outcome_info {
    const char *key;    /* for JSON */
    const char *phrase; /* in plain words, to follow a count */
};
extern const struct outcome_info outcomes[OUTCOME_COUNT];

/* The point is the cancel for CANCELLED; the stray one for NO_BEGIN and NO_SUSPEND; the hand-off
 * for NEVER_RESUMED and KEY_REUSED; and else the last that the transaction reached. */
struct tally_row {
    uint64_t counts[OUTCOME_COUNT];
};

/* All zeros is an empty one. */
struct tally {
    uint64_t transactions; /* that finished, before any filter */
    uint64_t counts[OUTCOME_COUNT];
    ARRAY(struct tally_row) by_name; /* by the point's name; may be shorter than the names */
};

void tally_add(struct tally *tally, enum outcome outcome, uint16_t name, uint64_t count);
/* Both number their names alike. */
void tally_merge(struct tally *into, const struct tally *from);
uint64_t tally_incomplete(const struct tally *tally);
void tally_free(struct tally *tally);
