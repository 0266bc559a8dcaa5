#include "risk.h"

#include <stdlib.h>
#include <string.h>

enum { QUANTITY_MAX = 10000 };

static const int64_t net_cents_max = 2000000000;

const struct instrument instruments[INSTRUMENT_COUNT] = {
    {"OAK", 18950}, {"ELM", 4125}, {"ASH", 9780}, {"FIR", 2310}, {"YEW", 31200}, {"BEECH", 6645},
};

const char *risk_check(struct risk *risk, struct request *order)
{
    order->instrument = 0;
    while (memcmp(instruments[order->instrument].symbol, order->symbol, SYMBOL_BYTES) != 0)
        if (++order->instrument == INSTRUMENT_COUNT)
            return "unknown symbol";
    if (order->account >= ACCOUNT_COUNT)
        return "unknown account";
    if (!order->quantity || order->quantity > QUANTITY_MAX)
        return "quantity over the limit";
    const int64_t price = order->price_cents;
    if (llabs(price - instruments[order->instrument].reference_cents) > COLLAR_CENTS)
        return "price outside the collar";
    int64_t *net = &risk->net_cents[order->account][order->instrument];
    const int64_t after = *net + (order->side == SIDE_BUY ? price : -price) * order->quantity;
    if (llabs(after) > net_cents_max)
        return "exposure over the limit";
    *net = after;
    return NULL;
}
