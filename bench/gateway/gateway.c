#include "gateway.h"

#include <nanolap.h>
#include <string.h>

enum order_status {
    STATUS_NEW = 0,
    STATUS_PARTLY_FILLED = 1,
    STATUS_FILLED = 2,
    STATUS_CANCELLED = 4,
    STATUS_REJECTED = 8,
};

struct reply {
    enum order_status status;
    uint32_t filled, open;
    const char *reason; /* for a rejection */
};

void gateway_open(struct gateway *gateway, FILE *wire)
{
    memset(gateway, 0, sizeof(*gateway));
    gateway->rejects.session = (struct fix_session){"RISK", "TRADER", 0};
    gateway->reports.session = (struct fix_session){"BOOK", "TRADER", 0};
    gateway->books = books_new();
    gateway->wire = wire;
}

static void outbox_flush(struct outbox *outbox, FILE *wire)
{
    fwrite(outbox->bytes, 1, outbox->used, wire);
    outbox->used = 0;
}

void gateway_close(struct gateway *gateway)
{
    outbox_flush(&gateway->rejects, gateway->wire);
    outbox_flush(&gateway->reports, gateway->wire);
    books_free(gateway->books);
}

static void reply_send(struct outbox *outbox, FILE *wire, const struct request *request,
                       struct reply reply)
{
    const bool too_late = request->type == FIX_CANCEL && reply.status == STATUS_REJECTED;
    struct fix_writer writer = fix_begin(outbox->bytes + outbox->used, &outbox->session,
                                         too_late ? FIX_CANCEL_REJECT : FIX_EXECUTION_REPORT);
    fix_put_number(&writer, TAG_CLIENT_ORDER_ID, request->id);
    fix_put_number(&writer, TAG_ORDER_STATUS, reply.status);
    if (request->type == FIX_CANCEL) {
        fix_put_number(&writer, TAG_ORIGINAL_ORDER_ID, request->original_id);
    } else {
        fix_put_text(&writer, TAG_SYMBOL, request->symbol);
        fix_put_number(&writer, TAG_SIDE, request->side);
        fix_put_price(&writer, TAG_PRICE, request->price_cents);
        fix_put_number(&writer, TAG_FILLED_QUANTITY, reply.filled);
        fix_put_number(&writer, TAG_OPEN_QUANTITY, reply.open);
    }
    if (reply.reason)
        fix_put_text(&writer, TAG_TEXT, reply.reason);
    outbox->used += fix_end(&writer);
    outbox->traded_quantity += reply.filled;
    if (outbox->used + FIX_BYTES_MAX > sizeof(outbox->bytes))
        outbox_flush(outbox, wire);
}

void gateway_receive(struct gateway *gateway, const char *message, size_t bytes)
{
    NANOLAP_BEGIN(received);
    struct request request;
    if (!fix_parse(message, bytes, &request) || request.type == FIX_HEARTBEAT) {
        NANOLAP_CANCEL(no_order);
        return;
    }
    NANOLAP_DATA(parsed, request.quantity);
    if (request.type == FIX_NEW_ORDER) {
        const char *reason = risk_check(&gateway->risk, &request);
        NANOLAP_TAG(risk_checked, request.symbol, SYMBOL_BYTES);
        if (reason) {
            reply_send(&gateway->rejects, gateway->wire, &request,
                       (struct reply){.status = STATUS_REJECTED, .reason = reason});
            NANOLAP_END(rejected);
            return;
        }
    }
    NANOLAP_SUSPEND(queued, request.id);
    queue_push(&gateway->queue, &request);
}

static struct reply order_place(struct books *books, const struct request *order)
{
    uint32_t filled = 0;
    if (books_cross(books, order)) {
        filled = books_match(books, order);
        NANOLAP_DATA(matched, filled);
    }
    const uint32_t open = order->quantity - filled;
    if (open) {
        books_rest(books, order, open);
        NANOLAP_PROBE(booked);
    }
    const enum order_status status = !open    ? STATUS_FILLED
                                     : filled ? STATUS_PARTLY_FILLED
                                              : STATUS_NEW;
    return (struct reply){.status = status, .filled = filled, .open = open};
}

static struct reply order_cancel(struct books *books, const struct request *cancel)
{
    const bool found = books_cancel(books, cancel->original_id);
    NANOLAP_DATA(withdrawn, found);
    return found ? (struct reply){.status = STATUS_CANCELLED}
                 : (struct reply){.status = STATUS_REJECTED, .reason = "too late to cancel"};
}

bool gateway_serve(struct gateway *gateway)
{
    struct request request;
    if (!queue_pop(&gateway->queue, &request))
        return false;
    NANOLAP_RESUME(dequeued, request.id);
    const struct reply reply = request.type == FIX_CANCEL ? order_cancel(gateway->books, &request)
                                                          : order_place(gateway->books, &request);
    reply_send(&gateway->reports, gateway->wire, &request, reply);
    NANOLAP_END(replied);
    return true;
}
