/* A hash table from 64-bit keys to values that are not 0. All zeros is an empty one. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct map_entry {
    uint64_t key;
    union {
        uint64_t value; /* 0 in a free entry */
        void *pointer;
    };
};

struct map {
    struct map_entry *entries;
    size_t capacity; /* 0 or a power of two */
    size_t count;
};

static inline size_t map_home(const struct map *map, uint64_t key)
{
    key = (key ^ key >> 29) * 0x9e3779b97f4a7c15;
    return (key >> 32) & (map->capacity - 1);
}

/* The entry that holds `key`, or the free one where it belongs. The map must have a capacity. */
static inline struct map_entry *map_seek(const struct map *map, uint64_t key)
{
    size_t at = map_home(map, key);
    while (map->entries[at].value && map->entries[at].key != key)
        at = (at + 1) & (map->capacity - 1);
    return &map->entries[at];
}

/* 0 if absent. */
static inline uint64_t map_get(const struct map *map, uint64_t key)
{
    return map->count ? map_seek(map, key)->value : 0;
}

static inline void *map_pointer(const struct map *map, uint64_t key)
{
    return map->count ? map_seek(map, key)->pointer : NULL;
}

/* Adds or replaces. False when memory is short. */
bool map_put(struct map *map, uint64_t key, uint64_t value);
void map_remove(struct map *map, uint64_t key);
void map_free(struct map *map);
/* For a map whose values came from malloc(). */
void map_free_all(struct map *map);
