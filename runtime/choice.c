#include "runtime/choice.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/hash.h"

static uint64_t choice(uint64_t key, bool enabled)
{
    return key << 1 | enabled;
}

/* From the most exact to the least. */
static void keys_make(const struct probe *probe, uint64_t keys[CHOICES_PER_PROBE])
{
    const char *file = basename(probe->file);
    keys[2] = hash_bytes(probe->name, strlen(probe->name), 0);
    keys[1] = hash_bytes(probe->function, strlen(probe->function), keys[2]);
    keys[0] = hash_bytes(file, strlen(file), keys[1] + probe->line);
}

static int compare(const void *a, const void *b)
{
    const uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;
    return (first > second) - (first < second);
}

void choices_make(const struct probe *probe, uint64_t choices[CHOICES_PER_PROBE])
{
    keys_make(probe, choices);
    for (size_t i = 0; i < CHOICES_PER_PROBE; i++)
        choices[i] = choice(choices[i], probe->enabled);
}

void choices_sort(uint64_t *choices, size_t count)
{
    if (count)
        qsort(choices, count, sizeof(*choices), compare);
}

static bool has(const uint64_t *choices, size_t count, uint64_t key, bool enabled)
{
    const uint64_t sought = choice(key, enabled);
    return count && bsearch(&sought, choices, count, sizeof(*choices), compare);
}

bool choices_want(const uint64_t *choices, size_t count, const struct probe *probe)
{
    uint64_t keys[CHOICES_PER_PROBE];
    keys_make(probe, keys);
    for (size_t i = 0; i < CHOICES_PER_PROBE; i++) {
        if (has(choices, count, keys[i], true))
            return true;
        if (has(choices, count, keys[i], false))
            return false;
    }
    return false;
}
