// A hash table of pointers. It has no iteration, so its order can never reach any output.
#pragma once

#include <stdbool.h>

#include "support/arena.h"

typedef struct rw_map_slot {
    uint64_t hash;
    void *item;
} rw_map_slot;

// All zeros is an empty map.
typedef struct rw_map {
    rw_map_slot *slots;
    size_t count, capacity;
} rw_map;

typedef bool rw_map_matches(const void *item, const void *key);

static inline size_t rw_map_home(const rw_map *map, uint64_t hash) {
    return hash & (map->capacity - 1);
}

static inline size_t rw_map_after(const rw_map *map, size_t at) {
    return (at + 1) & (map->capacity - 1);
}

// It is inline so that `matches` can be.
static inline void *rw_map_find(const rw_map *map, uint64_t hash, rw_map_matches *matches,
                                const void *key) {
    if (!map->count)
        return NULL;
    for (size_t at = rw_map_home(map, hash); map->slots[at].item; at = rw_map_after(map, at))
        if (map->slots[at].hash == hash && matches(map->slots[at].item, key))
            return map->slots[at].item;
    return NULL;
}

void rw_map_add(rw_map *map, rw_arena *arena, uint64_t hash, void *item);
void rw_map_remove(rw_map *map, uint64_t hash, const void *item);

// Makes room for `count` items at once.
void rw_map_reserve(rw_map *map, rw_arena *arena, size_t count);

// For items whose first member is `const char *name`.
void *rw_map_find_named(const rw_map *map, const char *name);
void rw_map_add_named(rw_map *map, rw_arena *arena, void *item);

static inline uint64_t rw_hash_mix(uint64_t hash, uint64_t word) {
    hash = (hash ^ word ^ (word >> 32)) * 0x9e3779b97f4a7c15U + 1;
    return hash ^ (hash >> 32);
}

uint64_t rw_hash_bytes(uint64_t hash, const void *bytes, size_t size);
uint64_t rw_hash_string(const char *text);
