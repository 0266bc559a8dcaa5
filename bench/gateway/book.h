/* Limit order books with price-time priority, one for each instrument. */
#pragma once

#include "risk.h"

struct books;

struct books *books_new(void);
void books_free(struct books *books);

/* True if the order can trade at once. It has passed the risk check. */
bool books_cross(const struct books *books, const struct request *order);
/* Trades as much of it as it can, and returns that quantity. */
uint32_t books_match(struct books *books, const struct request *order);
/* Leaves `quantity` of it in its book. */
void books_rest(struct books *books, const struct request *order, uint32_t quantity);
/* False if no such order rests, as when it has traded. */
bool books_cancel(struct books *books, uint64_t id);
