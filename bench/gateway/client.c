#include "client.h"

enum {
    HEARTBEAT_PERCENT = 2,
    CANCEL_PERCENT = 25,
    TAKER_PERCENT = 30,  /* of new orders */
    MISTAKE_PERCENT = 2, /* likewise */
    LOT = 100,
};

void client_init(struct client *client)
{
    *client = (struct client){.session = {"TRADER", "GATEWAY", 0}, .random = 1};
}

static uint32_t draw(struct client *client, uint32_t below)
{
    client->random = client->random * 6364136223846793005 + 1442695040888963407;
    return (uint32_t)((client->random >> 32) * below >> 32);
}

/* Most orders wait a little behind the market; takers reach through it. */
static uint32_t price_choose(struct client *client, uint32_t instrument, enum side side)
{
    int32_t *drift = &client->drift_cents[instrument];
    if (draw(client, 64) == 0)
        *drift += (int32_t)draw(client, COLLAR_CENTS) - COLLAR_CENTS / 2 >= *drift ? 1 : -1;
    const int32_t keenness = draw(client, 100) < TAKER_PERCENT ? 1 + (int32_t)draw(client, 8)
                                                               : -1 - (int32_t)draw(client, 12);
    return instruments[instrument].reference_cents +
           (uint32_t)(*drift + (side == SIDE_BUY ? keenness : -keenness));
}

static void order_put(struct client *client, struct fix_writer *writer)
{
    const uint32_t instrument = draw(client, 1 + draw(client, INSTRUMENT_COUNT));
    const enum side side = draw(client, 2) ? SIDE_BUY : SIDE_SELL;
    uint32_t lots = 1 + draw(client, draw(client, 50) ? 5 : 100);
    if (draw(client, 100) < MISTAKE_PERCENT)
        lots *= 1000;
    fix_put_number(writer, TAG_ACCOUNT, draw(client, ACCOUNT_COUNT));
    fix_put_text(writer, TAG_SYMBOL, instruments[instrument].symbol);
    fix_put_number(writer, TAG_SIDE, side);
    fix_put_number(writer, TAG_QUANTITY, (uint64_t)lots * LOT);
    fix_put_text(writer, TAG_ORDER_TYPE, "2");
    fix_put_price(writer, TAG_PRICE, price_choose(client, instrument, side));
}

size_t client_next(struct client *client, char *out)
{
    const uint32_t choice = draw(client, 100);
    const enum fix_type type = choice < HEARTBEAT_PERCENT                    ? FIX_HEARTBEAT
                               : choice < HEARTBEAT_PERCENT + CANCEL_PERCENT ? FIX_CANCEL
                                                                             : FIX_NEW_ORDER;
    struct fix_writer writer = fix_begin(out, &client->session, type);
    uint64_t *recent = &client->recent_ids[draw(client, CLIENT_REMEMBERS)];
    if (type != FIX_HEARTBEAT)
        fix_put_number(&writer, TAG_CLIENT_ORDER_ID, client->session.sequence);
    if (type == FIX_CANCEL)
        fix_put_number(&writer, TAG_ORIGINAL_ORDER_ID, *recent);
    if (type == FIX_NEW_ORDER) {
        order_put(client, &writer);
        *recent = client->session.sequence;
    }
    return fix_end(&writer);
}
