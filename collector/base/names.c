#include "base/names.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "runtime/hash.h"

enum { NEAR_LENGTH_MAX = 64, SUGGESTIONS_MAX = 3 };

/* Texts whose hashes collide take the following keys. Leaves `key` at the first free one. */
static int32_t names_seek(const struct names *names, const char *text, size_t length, uint64_t *key)
{
    uint64_t found;
    for (*key = hash_bytes(text, length, 0); (found = map_get(&names->by_hash, *key)); ++*key) {
        const char *known = names->texts.items[found - 1];
        if (strncmp(known, text, length) == 0 && known[length] == '\0')
            return (int32_t)(found - 1);
    }
    return -ENOENT;
}

int32_t names_find(const struct names *names, const char *text)
{
    uint64_t key;
    return names_seek(names, text, strlen(text), &key);
}

int32_t names_add(struct names *names, const char *text, size_t length)
{
    uint64_t key;
    length = strnlen(text, length);
    const int32_t found = names_seek(names, text, length, &key);
    if (found >= 0)
        return found;
    char *copy = strndup(text, length);
    if (!copy || !ARRAY_RESERVE(names->texts, names->texts.count + 1) ||
        !map_put(&names->by_hash, key, names->texts.count + 1)) {
        free(copy);
        return -ENOMEM;
    }
    names->texts.items[names->texts.count] = copy;
    return (int32_t)names->texts.count++;
}

void names_free(struct names *names)
{
    ARRAY_EACH (text, names->texts)
        free(*text);
    free(names->texts.items);
    map_free(&names->by_hash);
    *names = (struct names){0};
}

static size_t edit_distance(const char *a, const char *b)
{
    const size_t a_length = strnlen(a, NEAR_LENGTH_MAX), b_length = strnlen(b, NEAR_LENGTH_MAX);
    size_t row[NEAR_LENGTH_MAX + 1];
    for (size_t j = 0; j <= b_length; j++)
        row[j] = j;
    for (size_t i = 0; i < a_length; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 0; j < b_length; j++) {
            const bool differ = tolower((unsigned char)a[i]) != tolower((unsigned char)b[j]);
            const size_t best = MIN(diagonal + differ, MIN(row[j], row[j + 1]) + 1);
            diagonal = row[j + 1];
            row[j + 1] = best;
        }
    }
    return row[b_length];
}

void names_suggest(const char *wrong, const char *const *candidates, size_t count, char *out,
                   size_t out_bytes)
{
    const char *near[SUGGESTIONS_MAX] = {0};
    size_t found = 0, best = MAX(2, strlen(wrong) / 3);
    for (size_t i = 0; i < count; i++) {
        size_t distance = edit_distance(wrong, candidates[i]);
        if (strlen(wrong) > 2 && strcasestr(candidates[i], wrong))
            distance = MIN(distance, 2);
        if (distance < best) {
            best = distance;
            found = 0;
        }
        bool fresh = distance == best && found < SUGGESTIONS_MAX;
        for (size_t k = 0; k < found; k++)
            fresh = fresh && strcmp(near[k], candidates[i]) != 0;
        if (fresh)
            near[found++] = candidates[i];
    }
    size_t used = 0;
    out[0] = '\0';
    for (size_t k = 0; k < found && used < out_bytes; k++)
        used += (size_t)snprintf(out + used, out_bytes - used, "%s'%s'%s",
                                 k ? " or " : " Did you mean ", near[k], k + 1 == found ? "?" : "");
}
