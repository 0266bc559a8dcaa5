/* Stands in for the traders: the same stream of FIX messages on every run. */
#pragma once

#include "risk.h"

enum { CLIENT_REMEMBERS = 256 };

struct client {
    struct fix_session session;
    uint64_t random;
    int32_t drift_cents[INSTRUMENT_COUNT]; /* of each market from its reference price */
    uint64_t recent_ids[CLIENT_REMEMBERS]; /* of orders that it may cancel */
};

void client_init(struct client *client);
/* Writes the next message into FIX_BYTES_MAX bytes, and returns its length. */
size_t client_next(struct client *client, char *out);
