#include "runtime/host/rules.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/choice.h"
#include "runtime/macros.h"

enum { RULES_MAX = 1024 /* after which the oldest is forgotten */ };

struct rule {
    char *patterns;
    size_t bytes;
    bool enable;
};

static struct rules {
    struct rule items[RULES_MAX];
    size_t count;
} groups[2];

static void rule_remove(struct rules *rules, size_t at)
{
    free(rules->items[at].patterns);
    memmove(&rules->items[at], &rules->items[at + 1], (--rules->count - at) * sizeof(struct rule));
}

int rules_add(const char *patterns, size_t bytes, bool enable, bool in_recording)
{
    struct rules *rules = &groups[in_recording];
    char *copy = malloc(bytes + 1);
    if (!copy)
        return -ENOMEM;
    for (size_t i = rules->count; i--;)
        if (rules->items[i].bytes == bytes && !memcmp(rules->items[i].patterns, patterns, bytes))
            rule_remove(rules, i);
    if (rules->count == RULES_MAX)
        rule_remove(rules, 0);
    rules->items[rules->count++] = (struct rule){memcpy(copy, patterns, bytes), bytes, enable};
    return 0;
}

bool rules_decide(const struct probe *probe, bool wanted, bool in_recording)
{
    const struct rules *rules = &groups[in_recording];
    for (size_t i = rules->count; i--;)
        if (probe_matches_any(probe, rules->items[i].patterns, rules->items[i].bytes))
            return rules->items[i].enable;
    return wanted;
}

void rules_end_recording(void)
{
    for (struct rules *rules = &groups[true]; rules->count;)
        free(rules->items[--rules->count].patterns);
}

bool rules_select(const struct pool *pool, const struct probe *probe, bool wanted)
{
    const struct pool_header *header = pool->header;
    if (header->selection == SELECT_CHOICES)
        return choices_want(pool->probes->choices, MIN(header->choice_count, POOL_CHOICES), probe);
    return wanted || header->selection == SELECT_ALL ||
           probe_matches_any(probe, pool->probes->patterns,
                             MIN(header->pattern_bytes, POOL_PATTERN_BYTES));
}
