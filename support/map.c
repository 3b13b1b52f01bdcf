#include "support/map.h"

#include <string.h>

static void place(rw_map *map, rw_map_slot slot) {
    size_t at = rw_map_home(map, slot.hash);
    while (map->slots[at].item)
        at = rw_map_after(map, at);
    map->slots[at] = slot;
    map->count++;
}

void rw_map_reserve(rw_map *map, rw_arena *arena, size_t count) {
    if (count <= map->capacity / 4 * 3)
        return;
    rw_map grown = {.capacity = 16};
    while (count > grown.capacity / 4 * 3)
        grown.capacity *= 2;
    grown.slots = RW_ARRAY(arena, rw_map_slot, grown.capacity);
    for (size_t at = 0; at < map->capacity; at++)
        if (map->slots[at].item)
            place(&grown, map->slots[at]);
    *map = grown;
}

void rw_map_add(rw_map *map, rw_arena *arena, uint64_t hash, void *item) {
    rw_map_reserve(map, arena, map->count + 1);
    place(map, (rw_map_slot){hash, item});
}

void rw_map_remove(rw_map *map, uint64_t hash, const void *item) {
    if (!map->count)
        return;
    size_t at = rw_map_home(map, hash);
    for (; map->slots[at].item != item; at = rw_map_after(map, at))
        if (!map->slots[at].item)
            return;
    map->slots[at].item = NULL;
    map->count--;
    // Items further along the run may have probed past the new gap.
    for (at = rw_map_after(map, at); map->slots[at].item; at = rw_map_after(map, at)) {
        rw_map_slot moved = map->slots[at];
        map->slots[at].item = NULL;
        map->count--;
        place(map, moved);
    }
}

static bool has_name(const void *item, const void *name) {
    return strcmp(*(const char *const *)item, name) == 0;
}

void *rw_map_find_named(const rw_map *map, const char *name) {
    return rw_map_find(map, rw_hash_string(name), has_name, name);
}

void rw_map_add_named(rw_map *map, rw_arena *arena, void *item) {
    rw_map_add(map, arena, rw_hash_string(*(const char **)item), item);
}

uint64_t rw_hash_bytes(uint64_t hash, const void *bytes, size_t size) {
    const unsigned char *next = bytes;
    uint64_t word = 0;
    for (; size >= sizeof word; size -= sizeof word, next += sizeof word) {
        memcpy(&word, next, sizeof word);
        hash = rw_hash_mix(hash, word);
    }
    for (word = size; size; size--)
        word = word << 8 | *next++;
    return rw_hash_mix(hash, word);
}

uint64_t rw_hash_string(const char *text) {
    return rw_hash_bytes(0, text, strlen(text));
}
