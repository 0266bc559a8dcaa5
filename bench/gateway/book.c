#include "book.h"

#include <stdlib.h>
#include <sys/queue.h>

enum { LEVEL_COUNT = 2 * COLLAR_CENTS + 1, FIRST_BUCKETS = 1024 };

struct order {
    TAILQ_ENTRY(order) in_level;
    LIST_ENTRY(order) in_bucket;
    struct ladder *ladder;
    uint64_t id;
    uint32_t level, quantity;
};

/* One side of a book. Level 0 is the keenest price that the collar allows, so a buyer's level n is
 * a seller's LEVEL_COUNT - 1 - n. */
struct ladder {
    TAILQ_HEAD(, order) levels[LEVEL_COUNT];
    uint32_t best; /* LEVEL_COUNT if it is empty */
};

LIST_HEAD(bucket, order);

struct books {
    struct ladder ladders[INSTRUMENT_COUNT][2];
    struct bucket *buckets; /* the resting orders, by id */
    size_t bucket_count, order_count;
};

static void *allocate(size_t count, size_t bytes)
{
    void *memory = calloc(count, bytes);
    if (!memory)
        abort();
    return memory;
}

static struct bucket *bucket_of(const struct books *books, uint64_t id)
{
    return &books->buckets[(id * 0x9e3779b97f4a7c15 >> 32) & (books->bucket_count - 1)];
}

/* All at once, as most hash tables do. The order that sets it off pays for it. */
static void buckets_grow(struct books *books)
{
    struct bucket *old = books->buckets;
    const size_t old_count = books->bucket_count;
    books->bucket_count = old_count ? 2 * old_count : FIRST_BUCKETS;
    books->buckets = allocate(books->bucket_count, sizeof(*books->buckets));
    for (size_t i = 0; i < old_count; i++) {
        for (struct order *order = LIST_FIRST(&old[i]), *next; order; order = next) {
            next = LIST_NEXT(order, in_bucket);
            struct bucket *bucket = bucket_of(books, order->id);
            LIST_INSERT_HEAD(bucket, order, in_bucket);
        }
    }
    free(old);
}

struct books *books_new(void)
{
    struct books *books = allocate(1, sizeof(*books));
    for (int i = 0; i < 2 * INSTRUMENT_COUNT; i++) {
        struct ladder *ladder = &books->ladders[i / 2][i % 2];
        ladder->best = LEVEL_COUNT;
        for (int level = 0; level < LEVEL_COUNT; level++)
            TAILQ_INIT(&ladder->levels[level]);
    }
    buckets_grow(books);
    return books;
}

void books_free(struct books *books)
{
    for (size_t i = 0; i < books->bucket_count; i++) {
        for (struct order *order = LIST_FIRST(&books->buckets[i]), *next; order; order = next) {
            next = LIST_NEXT(order, in_bucket);
            free(order);
        }
    }
    free(books->buckets);
    free(books);
}

static uint32_t level_of(const struct request *order)
{
    const uint32_t reference = instruments[order->instrument].reference_cents;
    return order->side == SIDE_BUY ? reference + COLLAR_CENTS - order->price_cents
                                   : order->price_cents + COLLAR_CENTS - reference;
}

static void order_remove(struct books *books, struct order *order)
{
    struct ladder *ladder = order->ladder;
    TAILQ_REMOVE(&ladder->levels[order->level], order, in_level);
    LIST_REMOVE(order, in_bucket);
    free(order);
    books->order_count--;
    while (ladder->best < LEVEL_COUNT && TAILQ_EMPTY(&ladder->levels[ladder->best]))
        ladder->best++;
}

bool books_cross(const struct books *books, const struct request *order)
{
    const struct ladder *opposite = &books->ladders[order->instrument][order->side == SIDE_BUY];
    return opposite->best + level_of(order) < LEVEL_COUNT;
}

uint32_t books_match(struct books *books, const struct request *order)
{
    struct ladder *opposite = &books->ladders[order->instrument][order->side == SIDE_BUY];
    uint32_t left = order->quantity;
    while (left && books_cross(books, order)) {
        struct order *oldest = TAILQ_FIRST(&opposite->levels[opposite->best]);
        const uint32_t traded = oldest->quantity < left ? oldest->quantity : left;
        left -= traded;
        oldest->quantity -= traded;
        if (!oldest->quantity)
            order_remove(books, oldest);
    }
    return order->quantity - left;
}

void books_rest(struct books *books, const struct request *order, uint32_t quantity)
{
    if (++books->order_count > books->bucket_count)
        buckets_grow(books);
    struct ladder *ladder = &books->ladders[order->instrument][order->side == SIDE_SELL];
    struct order *resting = allocate(1, sizeof(*resting));
    *resting = (struct order){
        .ladder = ladder, .id = order->id, .level = level_of(order), .quantity = quantity};
    struct bucket *bucket = bucket_of(books, order->id);
    LIST_INSERT_HEAD(bucket, resting, in_bucket);
    TAILQ_INSERT_TAIL(&ladder->levels[resting->level], resting, in_level);
    if (resting->level < ladder->best)
        ladder->best = resting->level;
}

bool books_cancel(struct books *books, uint64_t id)
{
    struct order *order = LIST_FIRST(bucket_of(books, id));
    while (order && order->id != id)
        order = LIST_NEXT(order, in_bucket);
    if (!order)
        return false;
    order_remove(books, order);
    return true;
}
