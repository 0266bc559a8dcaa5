/* What the examples' fragments of C take for granted. */
#pragma once

#include <nanolap.h>

struct packet {
    int type;
};

static struct order {
    int id, type;
} the_order, *order = &the_order;

static inline struct order *decode(const struct packet *packet)
{
    *order = (struct order){.id = order->id + 1, .type = packet->type};
    return order;
}

#define check_risk(order) ((void)(order))
#define queue_push(order) ((void)(order))
#define queue_pop() (&the_order)
#define send(order) ((void)(order))
