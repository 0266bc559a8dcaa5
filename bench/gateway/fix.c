#include "fix.h"

#include <string.h>

enum { SOH = 1, LENGTH_DIGITS = 3, TRAILER_BYTES = 7 /* 10=NNN and its SOH */ };

static const char header[] = "8=FIX.4.4\0019=";

static uint8_t checksum(const char *from, const char *to)
{
    uint8_t sum = 0;
    while (from < to)
        sum += (uint8_t)*from++;
    return sum;
}

/* Skips a decimal point, so that a price with two decimals comes out in cents. */
static uint64_t number_read(const char *from, const char *to)
{
    uint64_t number = 0;
    for (; from < to; from++)
        number = *from == '.' ? number : 10 * number + (uint64_t)(*from - '0');
    return number;
}

static void field_read(struct request *request, uint64_t tag, const char *value, const char *end)
{
    switch (tag) {
    case TAG_MESSAGE_TYPE:
        request->type = (enum fix_type)value[0];
        break;
    case TAG_ACCOUNT:
        request->account = (uint32_t)number_read(value, end);
        break;
    case TAG_CLIENT_ORDER_ID:
        request->id = number_read(value, end);
        break;
    case TAG_ORIGINAL_ORDER_ID:
        request->original_id = number_read(value, end);
        break;
    case TAG_QUANTITY:
        request->quantity = (uint32_t)number_read(value, end);
        break;
    case TAG_PRICE:
        request->price_cents = (uint32_t)number_read(value, end);
        break;
    case TAG_SIDE:
        request->side = *value == '1' ? SIDE_BUY : SIDE_SELL;
        break;
    case TAG_SYMBOL:
        memcpy(request->symbol, value, end - value < SYMBOL_BYTES ? (size_t)(end - value) : 0);
        break;
    default:
        break;
    }
}

bool fix_parse(const char *message, size_t bytes, struct request *request)
{
    *request = (struct request){0};
    if (bytes < sizeof(header) + TRAILER_BYTES || memcmp(message, header, strlen(header)) != 0)
        return false;
    const char *trailer = message + bytes - TRAILER_BYTES;
    for (const char *at = message; at < trailer;) {
        const char *end = memchr(at, SOH, (size_t)(trailer - at));
        const char *equals = end ? memchr(at, '=', (size_t)(end - at)) : NULL;
        if (!equals)
            return false;
        field_read(request, number_read(at, equals), equals + 1, end);
        at = end + 1;
    }
    return number_read(trailer + 3, trailer + 6) == checksum(message, trailer);
}

static char *digits_write(char *out, uint64_t number, int count)
{
    for (int i = count; i-- > 0; number /= 10)
        out[i] = (char)('0' + number % 10);
    return out + count;
}

static char *number_write(char *out, uint64_t number)
{
    int count = 1;
    for (uint64_t rest = number; rest >= 10; rest /= 10)
        count++;
    return digits_write(out, number, count);
}

static char *field_begin(const struct fix_writer *writer, enum fix_tag tag)
{
    char *out = number_write(writer->at, tag);
    *out = '=';
    return out + 1;
}

static void field_end(struct fix_writer *writer, char *end)
{
    *end = SOH;
    writer->at = end + 1;
}

void fix_put_text(struct fix_writer *writer, enum fix_tag tag, const char *text)
{
    field_end(writer, stpcpy(field_begin(writer, tag), text));
}

void fix_put_number(struct fix_writer *writer, enum fix_tag tag, uint64_t number)
{
    field_end(writer, number_write(field_begin(writer, tag), number));
}

void fix_put_price(struct fix_writer *writer, enum fix_tag tag, uint32_t cents)
{
    char *point = number_write(field_begin(writer, tag), cents / 100);
    *point = '.';
    field_end(writer, digits_write(point + 1, cents % 100, 2));
}

struct fix_writer fix_begin(char *out, struct fix_session *session, enum fix_type type)
{
    struct fix_writer writer = {.start = out};
    field_end(&writer, stpcpy(out, header) + LENGTH_DIGITS);
    fix_put_text(&writer, TAG_MESSAGE_TYPE, (char[]){(char)type, '\0'});
    fix_put_text(&writer, TAG_SENDER, session->sender);
    fix_put_text(&writer, TAG_TARGET, session->target);
    fix_put_number(&writer, TAG_SEQUENCE, ++session->sequence);
    return writer;
}

size_t fix_end(struct fix_writer *writer)
{
    char *length = writer->start + strlen(header);
    digits_write(length, (uint64_t)(writer->at - (length + LENGTH_DIGITS + 1)), LENGTH_DIGITS);
    const uint8_t sum = checksum(writer->start, writer->at);
    field_end(writer, digits_write(field_begin(writer, TAG_CHECKSUM), sum, 3));
    return (size_t)(writer->at - writer->start);
}
