#include "formats/probe_match.h"

#include <string.h>

#include "base/must.h"
#include "runtime/hash.h"

enum { BY_KIND = 1, BY_FILE = 2, BY_LINE = 4, BY_FUNCTION = 8, BY_MODULE = 16 };

/* What must agree besides the name, closest first. */
static const uint8_t likenesses[] = {
    BY_KIND | BY_FILE | BY_FUNCTION | BY_LINE | BY_MODULE,
    BY_KIND | BY_FILE | BY_FUNCTION | BY_LINE,
    BY_KIND | BY_FILE | BY_FUNCTION,
    BY_FILE | BY_LINE,
    BY_KIND | BY_FUNCTION,
    BY_FUNCTION,
    BY_KIND | BY_FILE,
    BY_KIND,
    0,
};

static uint64_t likeness_key(const struct probe *probe, uint8_t likeness)
{
    const struct probe part = {.name = probe->name,
                               .kind = likeness & BY_KIND ? probe->kind : KIND_UNKNOWN,
                               .file = likeness & BY_FILE ? probe->file : "",
                               .line = likeness & BY_LINE ? probe->line : 0,
                               .function = likeness & BY_FUNCTION ? probe->function : "",
                               .module = likeness & BY_MODULE ? probe->module : ""};
    return hash_bytes(&likeness, sizeof(likeness), probe_identity(&part));
}

/* Places count from 1, so that 0 is none. */
struct pairing {
    const struct probe_list *before, *now;
    size_t *partner_of_now;
    bool *before_is_paired;
};

/* Those that are equally alike are paired in order. */
static void pair_alike(struct pairing *pairing, uint8_t likeness)
{
    struct map first = {0};
    size_t *next = NEW_ARRAY(size_t, pairing->before->probes.count);
    for (size_t place = pairing->before->probes.count; place > 0; place--) {
        if (pairing->before_is_paired[place])
            continue;
        const uint64_t key =
            likeness_key(&pairing->before->probes.items[place - 1].source, likeness);
        next[place] = map_get(&first, key);
        MUST(map_put(&first, key, place));
    }
    for (size_t i = 0; first.count && i < pairing->now->probes.count; i++) {
        const uint64_t key = likeness_key(&pairing->now->probes.items[i].source, likeness);
        const size_t place = pairing->partner_of_now[i] ? 0 : map_get(&first, key);
        if (!place)
            continue;
        pairing->partner_of_now[i] = place;
        pairing->before_is_paired[place] = true;
        if (next[place])
            MUST(map_put(&first, key, next[place]));
        else
            map_remove(&first, key);
    }
    map_free(&first);
    free(next);
}

/* What a baseline leaves out is not compared. */
static uint32_t differences(const struct listed_probe *before, const struct listed_probe *now)
{
    const struct probe *a = &before->source, *b = &now->source;
    const bool moved = (a->line && a->line != b->line) ||
                       (*a->file && strcmp(basename(a->file), basename(b->file)) != 0) ||
                       (*a->function && strcmp(a->function, b->function) != 0);
    return (a->kind && a->kind != b->kind ? CHANGE_KIND : 0) |
           (before->state && now->state && before->state != now->state ? CHANGE_STATE : 0) |
           (moved ? CHANGE_MOVED : 0);
}

static int change_order(const void *left, const void *right)
{
    const struct probe_change *a = left, *b = right;
    const struct probe *first = probe_change_subject(a), *second = probe_change_subject(b);
    const int by_name = strcmp(first->name, second->name);
    const int removed_first = !b->now - !a->now;
    return by_name ? by_name : removed_first ? removed_first : (first > second) - (first < second);
}

struct probe_changes probe_changes_find(const struct probe_list *before,
                                        const struct probe_list *now)
{
    struct pairing pairing = {before, now, NEW_ARRAY(size_t, now->probes.count),
                              NEW_ARRAY(bool, before->probes.count)};
    for (size_t i = 0; i < COUNT_OF(likenesses); i++)
        pair_alike(&pairing, likenesses[i]);
    struct probe_changes changes = {0};
    for (size_t i = 0; i < now->probes.count; i++) {
        struct probe_change change = {.flags = CHANGE_ADDED, .now = &now->probes.items[i]};
        if (pairing.partner_of_now[i]) {
            change.before = &before->probes.items[pairing.partner_of_now[i] - 1];
            change.flags = differences(change.before, change.now);
        }
        if (change.flags)
            MUST(ARRAY_PUSH(changes.list, change));
    }
    for (size_t i = 0; i < before->probes.count; i++)
        if (!pairing.before_is_paired[i + 1])
            MUST(ARRAY_PUSH(changes.list,
                            (struct probe_change){CHANGE_REMOVED, &before->probes.items[i], NULL}));
    if (changes.list.count)
        qsort(changes.list.items, changes.list.count, sizeof(*changes.list.items), change_order);
    free(pairing.partner_of_now);
    free(pairing.before_is_paired);
    return changes;
}
