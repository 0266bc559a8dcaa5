#include "base/map.h"

#include <stdlib.h>

static bool map_grow(struct map *map)
{
    struct map grown = {.capacity = map->capacity ? map->capacity * 2 : 16, .count = map->count};
    grown.entries = calloc(grown.capacity, sizeof(*grown.entries));
    if (!grown.entries)
        return false;
    for (size_t i = 0; i < map->capacity; i++)
        if (map->entries[i].value)
            *map_seek(&grown, map->entries[i].key) = map->entries[i];
    free(map->entries);
    *map = grown;
    return true;
}

bool map_put(struct map *map, uint64_t key, uint64_t value)
{
    if (map->count * 2 >= map->capacity && !map_grow(map))
        return false;
    struct map_entry *entry = map_seek(map, key);
    map->count += !entry->value;
    *entry = (struct map_entry){.key = key, .value = value};
    return true;
}

void map_remove(struct map *map, uint64_t key)
{
    const struct map_entry *entry = map->count ? map_seek(map, key) : NULL;
    if (!entry || !entry->value)
        return;
    /* Later entries of the same run move up, so that no search stops at the hole. */
    const size_t mask = map->capacity - 1;
    size_t hole = (size_t)(entry - map->entries);
    for (size_t at = (hole + 1) & mask; map->entries[at].value; at = (at + 1) & mask) {
        if (((at - map_home(map, map->entries[at].key)) & mask) >= ((at - hole) & mask)) {
            map->entries[hole] = map->entries[at];
            hole = at;
        }
    }
    map->entries[hole].value = 0;
    map->count--;
}

void map_free(struct map *map)
{
    free(map->entries);
    *map = (struct map){0};
}

void map_free_all(struct map *map)
{
    for (size_t i = 0; i < map->capacity; i++)
        if (map->entries[i].value)
            free(map->entries[i].pointer);
    map_free(map);
}
