#include "runtime/choice.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/hash.h"

static uint64_t choice(uint64_t key, bool enabled)
{
    return key << 1 | enabled;
}

static uint64_t name_key(const struct probe *probe)
{
    return hash_bytes(probe->name, strlen(probe->name), 0);
}

static int compare(const void *a, const void *b)
{
    const uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;
    return (first > second) - (first < second);
}

size_t choices_make(const struct probe *probes, size_t count, uint64_t *choices)
{
    for (size_t i = 0; i < count; i++) {
        choices[2 * i] = choice(probe_identity(&probes[i]), probes[i].enabled);
        choices[2 * i + 1] = choice(name_key(&probes[i]), probes[i].enabled);
    }
    qsort(choices, count * CHOICES_PER_PROBE, sizeof(*choices), compare);
    return count * CHOICES_PER_PROBE;
}

static bool has(const uint64_t *choices, size_t count, uint64_t key, bool enabled)
{
    const uint64_t sought = choice(key, enabled);
    return count && bsearch(&sought, choices, count, sizeof(*choices), compare);
}

bool choices_want(const uint64_t *choices, size_t count, const struct probe *probe)
{
    const uint64_t identity = probe_identity(probe);
    return has(choices, count, identity, true) ||
           (!has(choices, count, identity, false) && has(choices, count, name_key(probe), true));
}
