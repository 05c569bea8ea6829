#include "core/arena.h"

#include "core/memory.h"
#include "core/text.h"

#include <stdlib.h>
#include <string.h>

// The header's size, which is also the alignment.
enum { CACHE_LINE = 64 };

struct Allocation {
    struct Allocation *previous;
};

void *arena_allocate(Arena *arena, size_t count, size_t size) {
    void *block = NULL;
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX - CACHE_LINE ||
        !memory_allows(bytes) || posix_memalign(&block, CACHE_LINE, CACHE_LINE + bytes) != 0) {
        arena->exhausted = true;
        return NULL;
    }
    memory_will_fill(block, bytes);
    struct Allocation *allocation = block;
    allocation->previous = arena->last;
    arena->last = allocation;
    return memset((char *)block + CACHE_LINE, 0, bytes);
}

void *arena_copy(Arena *arena, const void *items, size_t count, size_t size) {
    void *copy = arena_allocate(arena, count, size);
    return copy && count ? memcpy(copy, items, count * size) : copy;
}

char *arena_format(Arena *arena, const char *format, ...) {
    va_list arguments, again;
    va_start(arguments, format);
    va_copy(again, arguments);
    size_t size = (size_t)text_vformat(NULL, 0, format, arguments) + 1;
    char *text = ALLOCATE(arena, char, size);
    if (text)
        text_vformat(text, size, format, again);
    va_end(again);
    va_end(arguments);
    return text;
}

void arena_free(Arena *arena) {
    while (arena->last) {
        struct Allocation *previous = arena->last->previous;
        free(arena->last);
        arena->last = previous;
    }
    arena->exhausted = false;
}

void arena_adopt(Arena *arena, Arena *other) {
    struct Allocation **first = &arena->last;
    while (*first)
        first = &(*first)->previous;
    *first = other->last;
    arena->exhausted |= other->exhausted;
    *other = (Arena){0};
}
