// Memory that is freed all at once. Running out springs the arena's trap, so no call returns NULL.
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "support/failure.h"

#ifndef __has_feature
#define __has_feature(name) 0
#endif

#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
#define RW_ARENA_POISONS 1
#else
#define RW_ARENA_POISONS 0
#endif

typedef struct rw_arena_block rw_arena_block;

typedef struct rw_arena {
    rw_trap *trap;
    rw_arena_block *newest;
    char *next, *end;
} rw_arena;

typedef rw_arena rw_arena_mark;

static inline size_t rw_arena_padded(size_t bytes) {
    return (bytes + 7) / 8 * 8;
}

// What rw_arena_take does when it takes more than moving a pointer.
void *rw_arena_take_checked(rw_arena *arena, size_t count, size_t size);

// Room for `count` items, aligned for pointers and 64-bit numbers.
static inline void *rw_arena_take(rw_arena *arena, size_t count, size_t size) {
    size_t bytes = 0, room = (uintptr_t)arena->end - (uintptr_t)arena->next;
    if (RW_ARENA_POISONS || __builtin_mul_overflow(count, size, &bytes) || bytes >= room)
        return rw_arena_take_checked(arena, count, size);
    void *memory = arena->next;
    arena->next += rw_arena_padded(bytes);
    return memory;
}

static inline void *rw_arena_zeros(rw_arena *arena, size_t count, size_t size) {
    return memset(rw_arena_take(arena, count, size), 0, count * size);
}

void *rw_arena_copy(rw_arena *arena, const void *items, size_t count, size_t size);
char *rw_arena_string(rw_arena *arena, const char *text, size_t length);
char *rw_arena_format(rw_arena *arena, const char *format, ...) RW_PRINTF(2, 3);

// Frees what was taken since `mark = *arena` was saved.
void rw_arena_rewind(rw_arena *arena, rw_arena_mark mark);
void rw_arena_free(rw_arena *arena);

#define RW_NEW(arena, type) ((type *)rw_arena_zeros(arena, 1, sizeof(type)))
#define RW_ARRAY(arena, type, count) ((type *)rw_arena_zeros(arena, count, sizeof(type)))

// A growing array; all zeros is an empty one. Pushing may move the items.
#define RW_VECTOR(type)                                                                            \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

#define RW_PUSH(arena, vector, ...)                                                                \
    do {                                                                                           \
        if ((vector)->count == (vector)->capacity)                                                 \
            (vector)->items = rw_arena_grow(arena, (vector)->items, &(vector)->capacity,           \
                                            sizeof *(vector)->items);                              \
        (vector)->items[(vector)->count] = (__VA_ARGS__);                                          \
        (vector)->count++;                                                                         \
    } while (0)

void *rw_arena_grow(rw_arena *arena, const void *items, size_t *capacity, size_t size);
