#include "support/arena.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/os.h"

// A test sets this to 0, which makes every request a call of malloc that it can fail.
#ifndef RW_LARGEST_BLOCK
#define RW_LARGEST_BLOCK (16 << 20)
#endif

// A poisoned gap after each request lets AddressSanitizer see an overrun into the next.
#if RW_ARENA_POISONS
#include <sanitizer/asan_interface.h>
enum { GAP = 16 };
#else
#define ASAN_POISON_MEMORY_REGION(start, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(start, size) ((void)0)
enum { GAP = 0 };
#endif

enum { FIRST_BLOCK = 32 << 10, GROWTH = 8 };

struct rw_arena_block {
    rw_arena_block *older;
    size_t size;
    char bytes[];
};

static void add_block(rw_arena *arena, size_t needed) {
    size_t size = arena->newest ? arena->newest->size * GROWTH : FIRST_BLOCK;
    if (size > RW_LARGEST_BLOCK)
        size = RW_LARGEST_BLOCK;
    if (size <= needed)
        size = needed;
    rw_arena_block *block = rw_os_allocate(size);
    if (!block)
        rw_fail_memory(arena->trap);
    *block = (rw_arena_block){.older = arena->newest, .size = size};
    arena->newest = block;
    arena->next = block->bytes;
    arena->end = (char *)block + size;
    ASAN_POISON_MEMORY_REGION(arena->next, (size_t)(arena->end - arena->next));
}

void *rw_arena_take_checked(rw_arena *arena, size_t count, size_t size) {
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2)
        rw_fail_memory(arena->trap);
    size_t padded = rw_arena_padded(bytes) + GAP;
    if (!arena->newest || padded > (size_t)(arena->end - arena->next))
        add_block(arena, sizeof(rw_arena_block) + padded);
    void *memory = arena->next;
    arena->next += padded;
    ASAN_UNPOISON_MEMORY_REGION(memory, bytes);
    return memory;
}

void *rw_arena_copy(rw_arena *arena, const void *items, size_t count, size_t size) {
    void *memory = rw_arena_take(arena, count, size);
    return count ? memcpy(memory, items, count * size) : memory;
}

char *rw_arena_string(rw_arena *arena, const char *text, size_t length) {
    char *copy = rw_arena_take(arena, length + 1, 1);
    if (length)
        memcpy(copy, text, length);
    copy[length] = '\0';
    return copy;
}

char *rw_arena_format(rw_arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = rw_arena_take(arena, size, 1);
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

void *rw_arena_grow(rw_arena *arena, const void *items, size_t *capacity, size_t size) {
    size_t grown = *capacity ? *capacity * 2 : 8;
    void *moved = rw_arena_take(arena, grown, size);
    if (*capacity)
        memcpy(moved, items, *capacity * size);
    *capacity = grown;
    return moved;
}

void rw_arena_rewind(rw_arena *arena, rw_arena_mark mark) {
    while (arena->newest != mark.newest) {
        rw_arena_block *block = arena->newest;
        arena->newest = block->older;
        free(block);
    }
    *arena = mark;
    if (mark.newest)
        ASAN_POISON_MEMORY_REGION(mark.next, (size_t)(mark.end - mark.next));
}

void rw_arena_free(rw_arena *arena) {
    rw_arena_rewind(arena, (rw_arena_mark){.trap = arena->trap});
}
