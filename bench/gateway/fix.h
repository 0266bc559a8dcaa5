/* The part of FIX 4.4 that an order gateway speaks. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { FIX_BYTES_MAX = 256, SYMBOL_BYTES = 8 };

enum fix_tag {
    TAG_ACCOUNT = 1,
    TAG_CHECKSUM = 10,
    TAG_CLIENT_ORDER_ID = 11,
    TAG_FILLED_QUANTITY = 14,
    TAG_SEQUENCE = 34,
    TAG_MESSAGE_TYPE = 35,
    TAG_QUANTITY = 38,
    TAG_ORDER_STATUS = 39,
    TAG_ORDER_TYPE = 40,
    TAG_ORIGINAL_ORDER_ID = 41,
    TAG_PRICE = 44,
    TAG_SENDER = 49,
    TAG_SIDE = 54,
    TAG_SYMBOL = 55,
    TAG_TARGET = 56,
    TAG_TEXT = 58,
    TAG_OPEN_QUANTITY = 151,
};

enum fix_type {
    FIX_HEARTBEAT = '0',
    FIX_EXECUTION_REPORT = '8',
    FIX_CANCEL_REJECT = '9',
    FIX_NEW_ORDER = 'D',
    FIX_CANCEL = 'F',
};

enum side { SIDE_BUY = 1, SIDE_SELL = 2 };

struct request {
    enum fix_type type;
    enum side side;
    uint64_t id, original_id; /* the second is the order to cancel */
    uint32_t account, quantity, price_cents;
    uint32_t instrument; /* set by the risk check */
    char symbol[SYMBOL_BYTES];
};

/* False if the message is garbled or fails its checksum. */
bool fix_parse(const char *message, size_t bytes, struct request *request);

/* One direction of a connection. */
struct fix_session {
    const char *sender, *target;
    uint64_t sequence;
};

/* A message being written into FIX_BYTES_MAX bytes. */
struct fix_writer {
    char *start, *at;
};

struct fix_writer fix_begin(char *out, struct fix_session *session, enum fix_type type);
void fix_put_text(struct fix_writer *writer, enum fix_tag tag, const char *text);
void fix_put_number(struct fix_writer *writer, enum fix_tag tag, uint64_t number);
void fix_put_price(struct fix_writer *writer, enum fix_tag tag, uint32_t cents);
/* Adds the length and the checksum. Returns the message's bytes. */
size_t fix_end(struct fix_writer *writer);
