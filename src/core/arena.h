// Memory that is freed all at once.
#pragma once

#include "core/error.h"

// Start from {0}. A failure is remembered, so a run of allocations needs only one arena_status.
typedef struct {
    struct Allocation *last;
    bool exhausted;
} Arena;

// Zeroed and aligned for any vector, or NULL.
void *arena_allocate(Arena *arena, size_t count, size_t size);
#define ALLOCATE(arena, type, count) ((type *)arena_allocate(arena, count, sizeof(type)))

void *arena_copy(Arena *arena, const void *items, size_t count, size_t size);
char *arena_format(Arena *arena, const char *format, ...) __attribute__((format(printf, 2, 3)));
void arena_free(Arena *arena);

// Takes over all of `other`'s memory, and leaves it empty.
void arena_adopt(Arena *arena, Arena *other);

static inline prudent_status arena_status(const Arena *arena, prudent_error *error) {
    return arena->exhausted ? FAIL_MEMORY(error) : PRUDENT_OK;
}
