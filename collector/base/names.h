/* Interned strings, numbered from 0 in the order first seen. All zeros is an empty table. */
#pragma once

#include "base/array.h"
#include "base/map.h"

struct names {
    ARRAY(char *) texts;
    struct map by_hash;
};

/* The number of the first `length` bytes of `text`, added if new; or -ENOMEM. */
int32_t names_add(struct names *names, const char *text, size_t length);
/* The number of `text`, or -ENOENT. */
int32_t names_find(const struct names *names, const char *text);
void names_free(struct names *names);

/* Valid until names_free(). */
static inline const char *names_text(const struct names *names, uint32_t name)
{
    return names->texts.items[name];
}

/* Writes " Did you mean 'a' or 'b'?" for the candidates that are near `wrong`, or "". */
void names_suggest(const char *wrong, const char *const *candidates, size_t count, char *out,
                   size_t out_bytes);
