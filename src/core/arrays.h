// Named arrays: the form in which everything that was learnt is kept, in memory and in files. A
// fit writes them and a model or controller is opened from them, so a loaded controller is the
// same as a new one by construction.
#pragma once

#include "core/arena.h"

typedef enum { ARRAY_DOUBLE, ARRAY_FLOAT, ARRAY_INTEGER /* int64_t */, ARRAY_BYTE } ArrayType;

enum { MAX_RANK = 3 };

typedef struct {
    size_t rank, size[MAX_RANK];
} Shape;

#define SHAPE(...) ((Shape){sizeof((size_t[]){__VA_ARGS__}) / sizeof(size_t), {__VA_ARGS__}})
#define SCALAR_SHAPE ((Shape){0})

// In a shape that is asked for, this size matches any.
#define ANY_SIZE SIZE_MAX

typedef struct Array {
    struct Array *next;
    const char *name;
    ArrayType type;
    Shape shape;
    void *data; // row-major
} Array;

// Start from {0}, and end with arena_free(&arrays.arena).
typedef struct {
    Arena arena;
    Array *first;
    const char *file; // where they were read from, if anywhere
} Arrays;

typedef struct {
    char text[64];
} ArrayName;

// "STEM_INDEX", for one of a series of arrays.
ArrayName array_name(const char *stem, size_t index);

size_t array_bytes(ArrayType type, Shape shape);

// Adds a zeroed array in place of any of that name. On failure it returns NULL, and the arena
// remembers.
void *arrays_add(Arrays *arrays, const char *name, ArrayType type, Shape shape);

// The same, filled from `data`.
void arrays_put(Arrays *arrays, const char *name, ArrayType type, Shape shape, const void *data);

// Adds a copy of each array in `from` whose name starts with `prefix`.
prudent_status arrays_copy(Arrays *arrays, const Arrays *from, const char *prefix,
                           prudent_error *error);

// Those whose names start with `prefix`, with `renamed` in its place. The view shares their data,
// lives in `arena`, which may fail, and must not be added to.
Arrays arrays_view(const Arrays *arrays, const char *prefix, const char *renamed, Arena *arena);

void arrays_remove(Arrays *arrays, const char *name);

// NULL if there is none.
const Array *arrays_find(const Arrays *arrays, const char *name);

// Finds an array, and checks its type, its shape and that its numbers are finite.
prudent_status arrays_get(const Arrays *arrays, const char *name, ArrayType type, Shape shape,
                          const Array **array, prudent_error *error);

// As arrays_get, for the numbers of an array of doubles.
prudent_status arrays_doubles(const Arrays *arrays, const char *name, Shape shape,
                              const double **values, prudent_error *error);
