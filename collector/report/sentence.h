/* Text that is put together piece by piece, for free(). */
#pragma once

#include <stddef.h>

#include "base/units.h"

__attribute__((format(printf, 1, 2))) char *sentence(const char *format, ...);
/* Appends to `*text`, which may be NULL. `separator` goes first unless it is. */
__attribute__((format(printf, 3, 4))) void sentence_add(char **text, const char *separator,
                                                        const char *format, ...);

/* "GET: a -> b -> c", with the middle of a long route left out. `category` may be NULL. */
char *sentence_route(const char *category, const char *const *probes, size_t count);

/* "94%" for 0.94, with a decimal only where it would otherwise round to none. */
struct label sentence_percent(double fraction);
