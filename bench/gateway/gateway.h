/* An order's way through the gateway, with its probes. One thread parses it and checks its risk;
 * another matches it and replies. */
#pragma once

#include <stdio.h>

#include "book.h"
#include "queue.h"

/* What one of the two threads has sent. */
struct outbox {
    _Alignas(CACHE_LINE_BYTES) struct fix_session session;
    uint64_t traded_quantity;
    size_t used;
    char bytes[1 << 16];
};

struct gateway {
    struct queue queue;
    struct outbox rejects, reports; /* the first thread's, and the second's */
    struct risk risk;
    struct books *books;
    FILE *wire; /* where the replies go, a batch at a time */
};

void gateway_open(struct gateway *gateway, FILE *wire);
/* Sends the last replies. */
void gateway_close(struct gateway *gateway);

/* The first thread's work. The queue must have room. */
void gateway_receive(struct gateway *gateway, const char *message, size_t bytes);
/* The second thread's work. False if there was none. */
bool gateway_serve(struct gateway *gateway);
