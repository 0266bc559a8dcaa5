/* What may be traded, and the limits that each order must pass before it reaches a book. */
#pragma once

#include "fix.h"

enum {
    INSTRUMENT_COUNT = 6,
    ACCOUNT_COUNT = 4096,
    COLLAR_CENTS = 200, /* the furthest that a price may be from its instrument's reference */
};

struct instrument {
    char symbol[SYMBOL_BYTES];
    uint32_t reference_cents;
};

extern const struct instrument instruments[INSTRUMENT_COUNT];

/* All zeros at the start of the day. */
struct risk {
    int64_t net_cents[ACCOUNT_COUNT][INSTRUMENT_COUNT]; /* bought less sold, were all to fill */
};

/* NULL if the order passes, and else the reason why not. Sets its instrument. */
const char *risk_check(struct risk *risk, struct request *order);
